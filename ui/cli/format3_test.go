package cli_test

import (
	"bytes"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

var releases = flag.String("releases", "", "the programs of formats 1 and 2, with a comma between, which write testdata/marked1.db.gz and marked2.db.gz")

// thinned is an account from which a lead is deleted and, since format 2 could tell, one is merged and one forgotten.
type thinned struct {
	*desk
	marketo                            *marketosim.Server
	format                             int
	deleted, merged, winner, forgotten int64
}

func newThinned(t *testing.T, format int) *thinned {
	a := &thinned{desk: newDesk(t), format: format}
	a.marketo = marketosim.New(marketosim.Options{Clock: a.clock}, marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -3), To: t0, ActivitiesPerDay: 10}))
	server := httptest.NewServer(a.marketo)
	t.Cleanup(server.Close)
	ids := a.marketo.LeadIDs()
	a.deleted, a.merged, a.winner, a.forgotten = ids[0], ids[3], ids[4], ids[7]
	a.configure(fmt.Sprintf(`sources:
  marketo: {endpoint: %q, client_id: %s, client_secret: %q, start_date: 2026-03-16, all_leads: false, attribution_window: 0s, poll_interval: 10ms, streams: [leads, activities, deleted_leads, programs]}`,
		server.URL, marketosim.ClientID, marketosim.ClientSecret))
	return a
}

func (a *thinned) thin() {
	a.clock.Advance(time.Hour)
	a.marketo.DeleteLead(a.deleted)
	if a.format > 1 {
		a.marketo.MergeLeads(a.winner, a.merged)
	}
	a.clock.Advance(3 * time.Hour)
}

func (a *thinned) fixture() string { return fmt.Sprintf("testdata/marked%d.db.gz", a.format) }

func (a *thinned) writeFixture(program string) {
	run := func(args ...string) {
		if out, err := exec.CommandContext(a.t.Context(), program, append(args, "--config", a.path("tapdeck.yaml"))...).CombinedOutput(); err != nil {
			a.t.Fatalf("%v: %s", err, out)
		}
	}
	run("sync")
	a.thin()
	run("sync")
	if a.format > 1 {
		run("forget", "--lead", fmt.Sprint(a.forgotten), "--yes")
	}
	a.pack(a.fixture())
}

func (d *desk) wantAnswer(query, want string) {
	d.t.Helper()
	_, got, _ := strings.Cut(d.run("query", "--format", "csv", query).succeeds().out, "\n")
	if got = strings.Join(strings.Fields(got), " "); got != want {
		d.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func TestMarkedRowsOfOldFilesAreVersionsBeforeAndAfterTheMigration(t *testing.T) {
	enginetest.Slow(t)
	for i, program := range strings.FieldsFunc(*releases, func(r rune) bool { return r == ',' }) {
		newThinned(t, i+1).writeFixture(program)
	}
	for _, format := range []int{1, 2} {
		a := newThinned(t, format)
		a.thin()
		a.unpackFile(a.fixture())
		live, gone := len(a.marketo.LeadIDs()), fmt.Sprint(a.deleted)
		if format > 1 {
			live, gone = live-1, fmt.Sprint(a.deleted, " ", a.merged)
		}
		enginetest.Exec(t, a.path("tapdeck.db"), "CREATE VIEW mine AS SELECT id FROM marketo_leads")
		check := func() {
			t.Helper()
			a.wantAnswer("SELECT count(*) FROM marketo_leads", fmt.Sprint(live))
			a.wantAnswer("SELECT count(*) FROM marketo_leads WHERE _deleted_at IS NULL AND _since IS NULL", fmt.Sprint(live))
			a.wantAnswer("SELECT count(*) FROM mine", fmt.Sprint(live))
			a.wantAnswer("SELECT id FROM marketo_leads_versions WHERE _deleted_at IS NOT NULL AND _valid_from <= _valid_to ORDER BY 1", gone)
			a.wantAnswer("SELECT count(*) FROM marketo_leads_versions WHERE _deleted_at IS NULL", "0")
			if format > 1 {
				a.wantAnswer("SELECT id, _merged_into FROM marketo_leads_versions WHERE _merged_into", fmt.Sprint(a.merged, ",", a.winner))
				a.wantAnswer(fmt.Sprint("SELECT count(*) FROM marketo_leads WHERE id = ", a.forgotten), "0")
			}
			said := a.run("status").succeeds().out + a.run("query", "SELECT id FROM marketo_leads").succeeds().errors + a.run("export", a.path("lake")).succeeds().errors
			if !strings.Contains(said, fmt.Sprintf("marketo_leads: done, %d rows", live)) || strings.Contains(said, "by hand") {
				t.Errorf("format %d: %s", format, said)
			}
			if _, err := os.Stat(a.path("lake/marketo_leads_versions/data.parquet")); err != nil {
				t.Error(err)
			}
		}
		before, _ := os.ReadFile(a.path("tapdeck.db"))
		check()
		if after, _ := os.ReadFile(a.path("tapdeck.db")); !bytes.Equal(before, after) {
			t.Errorf("reading format %d changed the file", format)
		}

		if said := a.run("sync").succeeds().errors; strings.Contains(said, "by hand") {
			t.Errorf("format %d: %s", format, said)
		}
		for _, e := range a.marketo.Stats().Exports {
			if e.Columns != 1 && e.From.Before(t0) {
				t.Errorf("format %d was read again: %+v", format, e)
			}
		}
		a.wantAnswer("PRAGMA user_version", "3")
		check()
		a.run("sync", "--restart-backfill").succeeds()
		check()
	}
}

func TestAMigrationThatIsCutShortLeavesTheOldFile(t *testing.T) {
	enginetest.Slow(t)
	a := newThinned(t, 2)
	a.thin()
	a.unpackFile(a.fixture())
	path := a.path("tapdeck.db")
	// It fails at its last step for the leads, when their marked rows have been copied.
	enginetest.Exec(t, path, `CREATE TABLE _history AS SELECT 'mine' AS a; CREATE TABLE marketo_leads_versions AS SELECT 'mine' AS a;
		CREATE TRIGGER stop BEFORE DELETE ON marketo_leads BEGIN SELECT raise(FAIL, 'cut short'); END`)
	const state = "SELECT (SELECT count(*) FROM marketo_leads), (SELECT group_concat(sql) FROM sqlite_schema), * FROM pragma_user_version"
	_, before := enginetest.Query(t, path, state)
	a.run("sync").fails(2, "cut short")
	if _, after := enginetest.Query(t, path, state); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("the file changed: %v", after)
	}
	enginetest.Exec(t, path, "DROP TRIGGER stop")
	a.wantAnswer("SELECT count(*) FROM marketo_leads_versions_2", "2")
	a.marketo.SetCustomField(a.winner, "company", "Renamed")
	a.clock.Advance(2 * time.Hour)
	a.run("sync").succeeds()
	a.wantAnswer("SELECT a FROM marketo_leads_versions UNION ALL SELECT a FROM _history_set_aside", "mine mine")
	a.wantAnswer("SELECT count(*), count(_deleted_at) FROM marketo_leads_versions_2", "3,2")
	enginetest.WantWords(t, a.run("status").succeeds().out, "3 versions in marketo_leads_versions_2, about")
	enginetest.WantWords(t, a.run("status", "--json").succeeds().out, `"versions": 3`)
	a.run("backup", a.path("copy.db")).succeeds()
	if _, rows := enginetest.Query(t, a.path("copy.db"), "SELECT id FROM marketo_leads_versions_2"); len(rows) != 3 {
		t.Errorf("the backup has the versions %v", rows)
	}
	a.write("rows.csv", "a\n1\n")
	a.run("import", a.path("rows.csv"), "--table", "marketo_programs_versions", "--replace").fails(2, "kept for that source")
}

func TestMarkedRowsOfATableThatWasEditedMoveToo(t *testing.T) {
	enginetest.Slow(t)
	for _, edit := range []string{
		"DELETE FROM marketo_leads WHERE id = (SELECT max(id) FROM marketo_leads)",
		"PRAGMA legacy_alter_table = ON; CREATE TABLE copy AS SELECT * FROM marketo_leads; DROP TABLE marketo_leads; ALTER TABLE copy RENAME TO marketo_leads",
		"ALTER TABLE marketo_leads RENAME COLUMN company TO firm",
		"DROP TABLE _tables",
	} {
		a := newThinned(t, 2)
		a.thin()
		a.unpackFile(a.fixture())
		enginetest.Exec(t, a.path("tapdeck.db"), edit)
		enginetest.WantWords(t, a.run("sync").succeeds().errors, "by hand")
		a.wantAnswer("SELECT count(*), count(_deleted_at) FROM marketo_leads", fmt.Sprint(len(a.marketo.LeadIDs())-1, ",0"))
		a.wantAnswer("SELECT id FROM marketo_leads_versions ORDER BY 1", fmt.Sprint(a.deleted, " ", a.merged))
		if said := a.run("sync").succeeds().errors; strings.Contains(said, "by hand") {
			t.Errorf("after %s and its repair: %s", edit, said)
		}
	}
}

func TestTheConfigAndEditsBoundHowFarBackAQueryGoes(t *testing.T) {
	enginetest.Slow(t)
	a := newThinned(t, 3)
	config, _ := os.ReadFile(a.path("tapdeck.yaml"))
	keep := func(history string) {
		a.configure(strings.Replace(string(config), "all_leads:", "history: "+history+", all_leads:", 1))
		a.run("sync").succeeds()
	}
	asOf := func(hours time.Duration) result {
		return a.run("query", "--as-of", t0.Add(hours*time.Hour).Format(time.RFC3339), "SELECT count(*) FROM marketo_leads")
	}
	keep("{leads: 2d, programs: off}")
	a.thin()
	keep("{leads: 2d, programs: off}")
	a.wantAnswer("SELECT name FROM sqlite_schema WHERE name GLOB '*_versions'", "marketo_leads_versions")
	a.wantAnswer("SELECT count(*) FROM marketo_leads_versions", "2")
	asOf(2).succeeds()

	a.clock.Advance(72 * time.Hour)
	a.marketo.DeleteLead(a.winner)
	a.clock.Advance(3 * time.Hour)
	keep("2d")
	a.wantAnswer("SELECT id FROM marketo_leads_versions", fmt.Sprint(a.winner))
	asOf(2).fails(2, "earliest time")
	asOf(60).succeeds()

	enginetest.Exec(t, a.path("tapdeck.db"), "DELETE FROM marketo_leads_versions")
	asOf(60).fails(2, "no history")
}
