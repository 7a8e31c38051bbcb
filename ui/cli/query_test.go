package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tapdeck/internal/clock"
	"tapdeck/internal/recipes"
	"tapdeck/sources/marketo"
	"tapdeck/sources/pendo"
	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

func synced(t *testing.T) *desk {
	d := newDesk(t)
	d.run("sync").succeeds()
	return d
}

const awkwardRows = `SELECT column1 AS n, column2 AS "=t", column3 AS n FROM (VALUES
	(-9007199254740993, '=1+1', -0.5), (NULL, '', 2), (7, 'a,"b"' || char(13, 10, 27) || '請', NULL))`

func TestEachFormatKeepsTheValues(t *testing.T) {
	d := synced(t)
	for flags, want := range map[string]string{
		"--format=CSV":                 "n,'=t,n\n-9007199254740993,'=1+1,-0.5\n,\"\",2\n7,\"a,\"\"b\"\"\r\n\x1b請\",\n",
		"--format=csv --keep-formulas": "n,=t,n\n-9007199254740993,=1+1,-0.5\n,\"\",2\n7,\"a,\"\"b\"\"\r\n\x1b請\",\n",
		"--format=jsonl": `{"n":-9007199254740993,"=t":"=1+1","n_2":-0.5}` + "\n" + `{"n":null,"=t":"","n_2":2}` + "\n" +
			`{"n":7,"=t":"a,\"b\"\r\n\u001b請","n_2":null}` + "\n",
		"": "                n  =t             n\n-----------------  ----------  ----\n-9007199254740993  =1+1        -0.5\n" +
			"                                  2\n                7  a,\"b\"␍↵␛請\n",
	} {
		if got := d.run(append([]string{"query", awkwardRows}, strings.Fields(flags)...)...).succeeds().out; got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", flags, got, want)
		}
	}

	d.run("query", awkwardRows, "--output", d.path("out.parquet")).succeeds()
	type row struct {
		Integer *int64   `parquet:"n,optional"`
		Text    *string  `parquet:"=t,optional"`
		Real    *float64 `parquet:"n_2,optional"`
	}
	rows, err := parquet.ReadFile[row](d.path("out.parquet"))
	want := []row{{new(int64(-9007199254740993)), new("=1+1"), new(-0.5)}, {nil, new(""), new(2.0)}, {new(int64(7)), new("a,\"b\"\r\n\x1b請"), nil}}
	if err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("Parquet gave %+v, %v", rows, err)
	}
}

func TestOutputAppearsCompleteOrNotAtAll(t *testing.T) {
	d := synced(t)
	const failsLate = "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT json(iif(i < 99999, i, '{')) FROM n"
	d.write("out.csv", "earlier")
	d.run("query", failsLate, "--output", d.path("out.csv")).fails(2, "malformed JSON")
	d.run("query", failsLate, "--output", d.path("out.parquet")).fails(2, "malformed JSON")
	kept, _ := os.ReadFile(d.path("out.csv"))
	if files, _ := filepath.Glob(d.path("*out*")); string(kept) != "earlier" || len(files) != 1 {
		t.Errorf("left %v, with %q", files, kept)
	}
	d.run("query", "SELECT 1", "--format", "csv", "--output", d.path("tapdeck.db")).fails(2, "the database itself")
	d.run("query", "SELECT 1", "--format", "csv", "--output", d.path("tapdeck.db-wal")).fails(2, "the database itself")
	d.run("query", "SELECT 1", "--output", d.path("out.ods")).fails(2, "--format")
	d.run("query", "-- a = 1\nSELECT 1").succeeds()
	d.run("query", "DROP TABLE _logs").fails(2, "reads")
	d.run("query", "SELECT 1", "--format", "json").fails(2, "jsonl")
}

func TestRollingAgreesWithSQLite(t *testing.T) {
	d := synced(t)
	const rows = "SELECT guide_timestamp AS t, iif(load_time % 3, load_time, load_time / 7.0) AS v FROM pendo_guide_events ORDER BY 1"
	got := d.run("rolling", rows, "--window", "4").succeeds().out
	want := d.run("query", fmt.Sprintf("SELECT *, min(v) OVER w AS rolling_min, max(v) OVER w AS rolling_max FROM (%s) WINDOW w AS (ROWS 3 PRECEDING)", rows)).succeeds().out
	if got != want || strings.Count(got, "\n") < 50 {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	got = d.run("rolling", "VALUES ('2026-01-01', 5), ('2026-01-01T22:00Z', 6), ('2026-01-01 23:00:00', 9), ('2026-01-03T05:00:00+02:00', 1)", "--every", "1d", "--period", "1d", "--format", "csv").succeeds().out
	if want := `window_start,window_end,rolling_min,rolling_max
2026-01-01T00:00:00Z,2026-01-02T00:00:00Z,5,9
2026-01-02T00:00:00Z,2026-01-03T00:00:00Z,,
2026-01-03T00:00:00Z,2026-01-04T00:00:00Z,1,1
`; got != want {
		t.Errorf("got\n%s", got)
	}
	for query, words := range map[string]string{
		"VALUES ('2026-01-02', 1), ('2026-01-01', 1)": "ORDER BY", "VALUES ('2026-01-01', '7')": "must hold numbers", "VALUES (17, 1)": "must hold times",
		"VALUES (1)": "two columns", "VALUES ('2026-01-01', 1), ('2126-01-01', 1)": "past the limit",
	} {
		d.run("rolling", query, "--every", "1s", "--period", "1s").fails(2, words)
	}
	d.run("rolling", "VALUES (1), ('x')", "--window", "2").fails(2, "row 2")
	d.run("rolling", "VALUES (1)", "--window", "0").fails(2, "--window")
	d.run("rolling", "VALUES (1)", "--every", "1h").fails(2, "--period")
}

func TestEveryRecipeFindsRowsInTheDemo(t *testing.T) {
	enginetest.Slow(t)
	dir := t.TempDir()
	run := func(args ...string) string {
		var out, errors sharedBuffer
		code := cli.Run(t.Context(), append(args, "--db", filepath.Join(dir, "demo.db")), cli.System{In: strings.NewReader(""), Out: &out, Err: &errors, Clock: clock.Real{}})
		return result{t: t, code: code, out: out.String(), errors: errors.String()}.succeeds().out
	}
	run("demo")
	named := func(marketoName, pendoName string) []recipes.Recipe {
		return recipes.For([]recipes.Source{{Type: "marketo", Name: marketoName, Book: marketo.Connector.Recipes}, {Type: "pendo", Name: pendoName, Book: pendo.Connector.Recipes}})
	}
	all := named("marketo", "pendo")
	for _, recipe := range all {
		args := []string{"query", "@" + recipe.Name, "--format", "jsonl"}
		if recipe.Name == "lead_values" {
			args = append(args, "--param", "field=Lead Status", "--param", "on=20d")
		}
		// Some programs cost nothing, and some pipeline is no program's. An account has no trend without a period, and may have no ratings.
		known := strings.NewReplacer(`"cost_per_success":null`, "", `"program_id":null`, "", `"trend":null`, "", `"nps":null,"responses":null`, "")
		if out := run(args...); out == "" || strings.Contains(known.Replace(out), "null") {
			t.Errorf("%s gave %q", recipe.Title, out)
		}
	}
	enginetest.WantWords(t, run("changes", "marketo_leads", "--since", "7d", "--format", "csv"), ",added,", ",changed,lead_status,New,Engaged,", ",deleted,", ",merged,")
	if run("query", "@funnel", "--as-of", "3d") == run("query", "@funnel") {
		t.Error("the funnel was the same three days ago")
	}
	t.Run("totals spare the scan", func(t *testing.T) { checkTotalsSpareTheScan(t, filepath.Join(dir, "demo.db")) })
	checkQueriesOnTheDemo(t, filepath.Join(dir, "demo.db"))
	if alone := named("", "eu"); len(all) != 16 || len(alone) != 8 || !strings.Contains(alone[0].SQL, "FROM during('eu_visits')") {
		t.Errorf("%d recipes, and for Pendo alone %v", len(all), alone)
	}
}

func TestAnAnswerFromAnIncompleteTableComesWithAWarning(t *testing.T) {
	d := synced(t)
	const count = "SELECT count(*) FROM seen"
	enginetest.Query(t, d.path("tapdeck.db"), "CREATE VIEW seen AS SELECT * FROM pendo_guide_events")
	whole := d.run("query", count).succeeds()
	if whole.errors != "" {
		t.Errorf("a complete table gave %s", whole.errors)
	}
	d.run("query", count+` WHERE type = "guideSeen"`).fails(2, "write 'guideSeen'")
	d.run("rolling", count+" WHERE guide_timestamp = '2026-03-19'", "--window", "2").fails(2, "write local_day(guide_timestamp) = '2026-03-19'")

	enginetest.Query(t, d.path("tapdeck.db"), "UPDATE _bookmarks SET state = json_set(state, '$.wanted.from', '2026-02-27T12:00:00Z')")
	partial := d.run("query", count).succeeds()
	enginetest.WantWords(t, partial.errors, "WARN", "pendo_guide_events lacks 17d of 21d")
	enginetest.WantWords(t, d.run("rolling", count, "--window", "2").succeeds().errors, "pendo_guide_events lacks 17d of 21d")
	if other := d.run("query", "SELECT count(*) FROM _runs").succeeds(); partial.out != whole.out || other.errors != "" {
		t.Errorf("got %s, and for another table %s", partial.out, other.errors)
	}

	enginetest.Query(t, d.path("tapdeck.db"), "DELETE FROM _bookmarks")
	enginetest.WantWords(t, d.run("query", count).succeeds().errors, "pendo_guide_events is not read to the end")
}

func TestAMistakeGetsASentence(t *testing.T) {
	d := newDesk(t)
	d.configure(strings.Replace(d.pendoConfig(), "  pendo:\n", "  eu:\n    type: pendo\n", 1))
	d.run("sync").succeeds()
	enginetest.WantWords(t, d.run("streams", "--offline", "guide_events").succeeds().out, "visitorId:text", " visitor_id")
	d.configure("")
	for query, words := range map[string]string{
		"SELECT * FROM eu_visitors":                           "that stream is off, or not read yet; list visitors under sources.eu.streams",
		"SELECT * FROM eu_visitor":                            "if it is for visitors of eu, that stream is off",
		"SELECT * FROM eu_guide_event":                        "did you mean eu_guide_events?",
		"SELECT * FROM marketo_activities_click_email":        "list activities under sources.marketo.streams",
		`SELECT 1 FROM eu_guide_events WHERE "visitorId" > 1`: "visitor_id",
		"SELECT :since":                                       ":since",
	} {
		d.run("query", query, "--db", d.path("tapdeck.db")).fails(2, words)
	}
	d.run("rolling", "VALUES (1)", "--window", "7d").fails(2, `--window takes a whole number, not "7d"`, "--every and --period")
	d.run("rolling", "VALUES (1)", "--window", "99999999999999999999").fails(2, "is out of range")
	d.run("query", "VALUES (1)", "--keep-formulas=maybe").fails(2, "takes true, false")
}

func TestAnAnswerFromAnEditedTableComesWithAWarning(t *testing.T) {
	d := synced(t)
	enginetest.Query(t, d.path("tapdeck.db"), "DELETE FROM pendo_guide_events WHERE _rowid_ IN (3, 4)")
	enginetest.WantWords(t, d.run("query", "SELECT count(*) FROM pendo_guide_events").succeeds().errors, "2 rows were deleted")
}
