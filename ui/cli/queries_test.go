package cli_test

import (
	"strings"
	"testing"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

func (r result) prints(want string) {
	r.t.Helper()
	if r.succeeds().out != want {
		r.t.Errorf("got\n%swant\n%s", r.out, want)
	}
}

func TestSQLComesFromAFileWithParameters(t *testing.T) {
	d := synced(t)
	d.write("q.sql", "\ufeff-- Mine; all mine\r\n-- :b = 007\r\nSELECT typeof(:a) AS a,\r\n :b AS b; -- done\r\n/* yes */\r\n")
	d.write("wide.sql", "\xff\xfeV\x00A\x00L\x00U\x00E\x00S\x00(\x00'\x00\xe9\x00'\x00)\x00")
	d.write("latin.sql", "SELECT '\xe9'")
	d.write("long.sql", "SELECT 1"+strings.Repeat(" ", query.MaxQueryBytes))
	q := d.path("q.sql")
	d.run("query", "-f", q, "--param", "a=1.5", "--format", "csv").prints("a,b\nreal,007\n")
	d.run("query", "-f", q, "--param", "a=42", "--param", "b=x=1,2", "--format", "csv").prints("a,b\ninteger,\"x=1,2\"\n")
	d.run("query", "-f", d.path("wide.sql"), "--format", "csv").prints("column1\né\n")
	d.run("query", "-f", q).fails(2, "--param a=")
	d.run("query", "-f", q, "--param", "a=1", "--param", "bb=1").fails(2, `no parameter "bb"`, "did you mean b?")
	d.run("query", "-f", q, "--param", "a").fails(2, "name=value")
	d.run("query", "-f", q, "--param", "a=1", "--param", "a=2").fails(2, "twice")
	d.run("query", "-f", q, "SELECT 1").fails(2, "once")
	d.run("query").fails(2, "-f FILE")
	d.run("query", "-f", d.path("none.sql")).fails(2, "none.sql")
	d.run("query", "-f", d.path("latin.sql")).fails(2, "UTF-8")
	d.run("query", "-f", d.path("long.sql")).fails(2, "1 MiB")

	var out, errors sharedBuffer
	code := cli.Run(t.Context(), []string{"rolling", "-f", "-", "--param", "n=3", "--window", "2", "--format", "csv", "--db", d.path("tapdeck.db")},
		cli.System{In: strings.NewReader("SELECT :n AS n;\n"), Out: &out, Err: &errors, Clock: d.clock})
	result{t, code, out.String(), errors.String()}.prints("n,rolling_min,rolling_max\n3,3,3\n")
}

func TestQueriesRunByNameWithOnlyTheFile(t *testing.T) {
	d := newDesk(t)
	d.configure(strings.NewReplacer("  pendo:\n", "  eu:\n    type: pendo\n", "[guide_events]", "[guide_events, guides]").Replace(d.pendoConfig()))
	d.run("sync").succeeds()
	d.configure("")
	db := d.path("tapdeck.db")
	for name, sql := range map[string]string{"Mine": "-- Twice over\nSELECT 2 * :n AS n", "pages": "SELECT 1 AS own"} {
		if err := query.SaveQuery(db, name, sql); err != nil {
			t.Fatal(err)
		}
	}
	run := func(args ...string) result { return d.run(append(args, "--db", db, "--format", "csv")...) }
	run("query", "@mine", "--param", "n=4").prints("n\n8\n")
	run("query", "@pages").prints("own\n1\n")
	if guides := run("query", "@guides").succeeds(); strings.Count(guides.out, "\n") < 2 || guides.errors != "" {
		t.Errorf("got %s%s", guides.out, guides.errors)
	}
	enginetest.WantWords(t, run("query", "--list").succeeds().out, "Mine,saved,Twice over", "funnel,ready-made")
	run("query", "@funel").fails(2, "did you mean @funnel?")
	run("query", "@emails").fails(2, "the file has nothing from marketo")
	run("query", "SELECT * FROM eu_nps").fails(2, "the model eu_nps needs", "list poll_events under sources.eu.streams")

	enginetest.Exec(t, db, "UPDATE _bookmarks SET state = json_set(state, '$.wanted.from', '2026-02-27T12:00:00Z') WHERE stream = 'eu_guide_events'")
	enginetest.WantWords(t, run("query", "@guides").succeeds().errors, "eu_guide_events lacks 17d")
	enginetest.WantWords(t, run("query", "SELECT count(*) FROM people_timeline").succeeds().errors, "eu_guide_events lacks 17d")

	enginetest.Exec(t, db, "DROP VIEW eu_guide_adoption; DROP TABLE _timezone")
	run("query", "@guides").fails(2, "the next sync makes")
}

func TestTheFunnelCountsPeopleWhoTookTheStepsInOrder(t *testing.T) {
	d := synced(t)
	enginetest.Exec(t, d.path("tapdeck.db"), `DROP VIEW IF EXISTS people_timeline;
		CREATE TABLE people_timeline (email, time, source, what, lead_id, visitor_id);
		INSERT INTO people_timeline VALUES
		('both@x', '2026-01-01T00:00:00Z', 'm', 'Send: A', 1, NULL), ('both@x', '2026-01-01T00:00:00Z', 'm', 'Open: A', 1, NULL),
		('both@x', '2026-01-01T00:00:00.500Z', 'p', 'Viewed page Home (2 times)', NULL, 'v'), ('both@x', '2026-01-03T00:00:00Z', 'm', 'Open: B', 1, NULL),
		(NULL, '2026-01-02T00:00:00Z', 'm', 'Send: A', 2, NULL), (NULL, '2026-01-01T00:00:00Z', 'm', 'Open: A', 2, NULL),
		(NULL, '2026-01-02T00:00:00Z', 'm', 'Send: A', 3, NULL), (NULL, '2026-03-02T00:00:00Z', 'm', 'Open: A', 3, NULL),
		(NULL, '2026-01-02T00:00:00Z', 'm', 'Send: A', 4, NULL), (NULL, '2026-01-03T00:00:00Z', 'm', 'Open: A', 4, NULL),
		(NULL, '2026-01-02T00:00:00Z', 'm', 'Send: A (skipped)', 5, NULL), (NULL, '2026-01-02T00:00:00Z', 'm', 'Sender: A', 6, NULL),
		(NULL, '2026-01-02T00:00:00Z', 'p', 'Send: A', NULL, '_PENDO_T_1')`)
	funnel := func(want string, params ...string) {
		t.Helper()
		args := []string{"query", "@funnel", "--format", "csv"}
		for _, param := range params {
			args = append(args, "--param", param)
		}
		d.run(args...).prints("step,what,people,of_previous,of_first\n" + want)
	}
	funnel("1,Send,4,1.0,1.0\n2,open,2,0.5,0.5\n3,Viewed page %,1,0.5,0.25\n", "steps=Send > open > Viewed page %")
	funnel("1,Send,3,1.0,1.0\n2,Open: A,2,0.6667,0.6667\n", "steps=Send > Open: A", "days=90", "since=2026-01-02")
	funnel("1,Open,4,1.0,1.0\n2,Open,1,0.25,0.25\n", "steps=Open > Open")
	d.run("query", "@funnel", "--param", "since=lately").fails(2, "lately")
}
