package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tapdeck/internal/clock"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/cli"
)

var documentedSQL = regexp.MustCompile("(?s)```sql\n(.*?)```|tapdeck (?:query|rolling) \"(SELECT[^\"]*)\"")

// checkQueriesOnTheDemo shares the demo's file, which is slow to make.
func checkQueriesOnTheDemo(t *testing.T, path string) {
	run := func(args ...string) result {
		var out, errors sharedBuffer
		code := cli.Run(t.Context(), append(args, "--db", path), cli.System{In: strings.NewReader(""), Out: &out, Err: &errors, Clock: clock.Real{}})
		return result{t: t, code: code, out: out.String(), errors: errors.String()}
	}
	for sql, words := range map[string]string{
		"SELECT * FROM leads": "did you mean marketo_leads?",
		"SELECT * FROM forms": "forms of marketo",
		"SELECT 1 FROM people_timeline WHERE time = '2026-12-15'":                   "write local_day(time) = '2026-12-15'",
		"SELECT 1 FROM marketo_activities_new_lead WHERE created_date > 2026-12-15": "write created_date > '2026-12-15'",
	} {
		run("query", sql).fails(2, words)
	}
	run("query", "@funnel", "--param", "steps=Send Email > Opened Email").fails(2, "write Open Email")
	run("query", "@funnel", "--param", "since=1m").fails(2, "since=1mo")
	if said := run("query", "SELECT 1 FROM pendo_active_visitors WHERE day > '2020-01-01' LIMIT 0").succeeds().errors; !strings.Contains(said, "not fetched for pendo_events") {
		t.Errorf("days before the first gave %q", said)
	}

	// Neither a query of the manual is refused, nor a view of ours if a user runs its SQL.
	var queries []string
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range documentedSQL.FindAllStringSubmatch(string(text), -1) {
			queries = append(queries, strings.Split(strings.TrimSpace(found[1]+found[2]), ";\n")...)
		}
	}
	err := query.Read(t.Context(), path, query.Request{SQL: "SELECT substr(sql, instr(sql, ' AS') + 3) FROM sqlite_schema WHERE type = 'view'"}, func(r *query.Result) error {
		return query.EachRow(r, func(row []query.Value) error {
			queries = append(queries, row[0].String())
			if sqltext.Parse(row[0].String()) == nil {
				t.Errorf("cannot parse %s", row[0])
			}
			return nil
		})
	})
	if err != nil || len(queries) < 30 {
		t.Fatal(len(queries), err)
	}
	for _, sql := range queries {
		if err := query.Read(t.Context(), path, query.Request{SQL: sql}, func(*query.Result) error { return nil }); err != nil && strings.Contains(err.Error(), " write ") {
			t.Errorf("%s\n%v", sql, err)
		}
	}
}
