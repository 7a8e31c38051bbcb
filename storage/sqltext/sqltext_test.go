package sqltext_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"tapdeck/storage/sqltext"
)

func TestTokensEndWhereSQLiteEndsThem(t *testing.T) {
	for sql, want := range map[string]string{
		`a->>'it''s'||"x""y"<>[a"b]`: `a|->>|it's||||x"y|<>|a"b`,
		"1e-5-0x1e-.5 x'ff'é$1":      "1e-5|-|0x1e|-|.5|x'ff'|é$1",
		":a @b $c ?2 : -- 'x\n/* y":  ":a|@b|$c|?2|:|-- 'x|/* y",
		"\ufeffa\ufeff \v1e+1_0":     "a\ufeff|1e+1_0",
		"$a::b(') #c :: 'x'":         "$a::b(')|#c|:|:|x",
		"0e+a":                       "0e|+|a",
		"`a``b` 'open":               "a`b|open",
	} {
		var got []string
		for _, token := range sqltext.Tokens(sql) {
			got = append(got, token.Value())
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s gave %q", sql, got)
		}
	}
}

const everyClause = `WITH RECURSIVE c (a, b) AS NOT MATERIALIZED (VALUES (1, 2), (3, 4) UNION ALL SELECT ALL c.*, * FROM c)
	SELECT DISTINCT -a x, main.t.b 'y', count(DISTINCT a ORDER BY b) FILTER (WHERE a NOT NULL) OVER (w ORDER BY a ROWS BETWEEN (1) PRECEDING AND CURRENT ROW),
		CASE a WHEN 1 THEN CAST(b AS DECIMAL(1, 2)) ELSE NOT EXISTS (SELECT 1) END, a NOT LIKE 'x' ESCAPE '!' COLLATE nocase
	FROM (c NATURAL LEFT JOIN t NOT INDEXED) JOIN json_each(a) j USING (a), (SELECT 1) s JOIN main.u INDEXED BY i ON (a, b) IS NOT DISTINCT FROM (1, 2)
	WHERE a NOT BETWEEN 1 AND 2 AND a IN () OR a IN c GROUP BY 1 HAVING 1 WINDOW w AS (PARTITION BY a) ORDER BY 1 DESC NULLS LAST LIMIT 1 OFFSET 2;`

func TestParseReadsEveryClauseAndSurvivesAnyText(t *testing.T) {
	s := sqltext.Parse(everyClause)
	if s == nil || len(s.With[0].Select.Parts) != 3 || len(s.Parts[0].Columns) != 5 || len(s.Parts[0].From) != 5 {
		t.Fatalf("got %+v", s)
	}
	if where := s.Parts[0].Clauses[2]; everyClause[where.Args[0].Start:where.Args[0].End] != "a NOT BETWEEN 1 AND 2 AND a IN ()" {
		t.Errorf("got %+v", where)
	}
	if sqltext.Parse("PRAGMA page_size") != nil {
		t.Error("a pragma is a SELECT")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		cut := everyClause[:random.IntN(len(everyClause))] + everyClause[random.IntN(len(everyClause)):]
		if s := sqltext.Parse(cut); s != nil && len(s.Parts) == 0 {
			t.Fatalf("%s has no SELECT", cut)
		}
	}
}
