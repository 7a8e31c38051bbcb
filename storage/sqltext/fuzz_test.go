package sqltext_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"tapdeck/storage/sqltext"
)

func FuzzTokens(f *testing.F) {
	for _, seed := range []string{`a->>'it''s'||"x""y"<>[a"b]`, "1e-5-0x1e-.5 x'ff'é$1", ":a @b $c ?2 : -- 'x\n/* y", "`a``b` 'open"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, token := range append(sqltext.Tokens(text), sqltext.Token{Start: len(text), End: len(text)}) {
			if strings.Trim(text[end:token.Start], " \t\n\v\f\r\ufeff") != "" || token.Source != text[token.Start:token.End] {
				t.Fatalf("%+v does not follow offset %d", token, end)
			}
			if alone := sqltext.Tokens(token.Source); token.Source != "" && (len(alone) != 1 || alone[0].Kind != token.Kind) {
				t.Fatalf("%+v alone is %+v", token, alone)
			}
			_, end = token.Value(), token.End
		}
		for kind, spelled := range map[sqltext.Kind]string{sqltext.Text: sqltext.Literal(text), sqltext.Quoted: sqltext.Quote(text)} {
			if got := sqltext.Tokens(spelled + ";"); len(got) != 2 || got[0].Kind != kind || got[0].Value() != text {
				t.Fatalf("%s is read as %+v", spelled, got)
			}
		}
	})
}

// FuzzParse has SQLite as its judge: a SELECT that it accepts must be parsed, into as many columns.
func FuzzParse(f *testing.F) {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("CREATE TABLE t (a, b); CREATE TABLE u (a, c); CREATE INDEX i ON u (a)"); err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		"-a x, main.t.b 'y', t.* FROM t WHERE a NOT BETWEEN 1 AND 2 AND a IN () OR (a, b) IN u",
		"count(DISTINCT a) FILTER (WHERE a NOT NULL), sum(a) OVER (w ROWS 1 PRECEDING) FROM t GROUP BY b HAVING 1 WINDOW w AS (ORDER BY a)",
		"CASE 1 WHEN 1 THEN CAST(2 AS DECIMAL(1, 2)) ELSE NOT EXISTS (SELECT 1) END, 'a' NOT LIKE 'x' ESCAPE '!' COLLATE nocase",
		"1 FROM (t NATURAL LEFT JOIN u INDEXED BY i) JOIN json_each(b) j ON b IS NOT DISTINCT FROM 1 ORDER BY 1 DESC NULLS LAST LIMIT 1 OFFSET 2",
		"(WITH RECURSIVE c (a) AS NOT MATERIALIZED (VALUES (1), (x'ff') UNION ALL SELECT .5e1) SELECT a FROM c) -- x",
		"[a]->>'$', \"b\" AS `c`, 1_000, 0x1f /* x */ FROM t JOIN u USING (a)",
		"\v0", "\ufeff(1)", "1e+1_0, 2", "1 window FROM t window", "count(*) over FROM t", "1 aſ", "1 WHERE #a",
	} {
		if _, accepted := columnsOf(f.Context(), db, "SELECT "+seed); !accepted {
			f.Fatalf("SQLite refuses the seed %q", seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		sqltext.Parse(rest)
		query := "SELECT " + rest
		s := sqltext.Parse(query)
		// SQLite would stop reading at either.
		if strings.ContainsAny(query, ";\x00") {
			return
		}
		want, accepted := columnsOf(t.Context(), db, query)
		if !accepted {
			return
		} else if s == nil {
			t.Fatalf("SQLite accepts %q", query)
		}
		star := false
		for _, c := range s.Parts[0].Columns {
			if c.Expr == nil {
				star = true
			} else if alone := sqltext.Parse("SELECT " + query[c.Expr.Start:c.Expr.End]); alone == nil || len(alone.Parts[0].Columns) != 1 {
				t.Fatalf("%q is no expression of %q", query[c.Expr.Start:c.Expr.End], query)
			}
		}
		if got := len(s.Parts[0].Columns); !star && got != want {
			t.Fatalf("%q has %d columns, not %d", query, want, got)
		}
	})
}

// columnsOf asks for no row, so the query never runs.
func columnsOf(ctx context.Context, db *sql.DB, query string) (n int, accepted bool) {
	rows, err := db.QueryContext(ctx, query, make([]any, 9)...)
	if err != nil {
		return 0, false
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	return len(columns), err == nil && rows.Err() == nil
}
