package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sync/enginetest"
)

// handEdit is SQL with %[1]s for the table, and a word that tapdeck then uses for it.
type handEdit struct{ sql, word string }

var handEdits = []handEdit{
	{"DELETE FROM %[1]s", "deleted"},
	{"DELETE FROM %[1]s WHERE _rowid_ %% 2 = 1", "deleted"},
	{"DROP TABLE %[1]s", "dropped"},
	{"ALTER TABLE %[1]s RENAME TO mine", "renamed"},
	{"ALTER TABLE %[1]s DROP COLUMN _as_of", "_as_of"},
	{"ALTER TABLE %[1]s DROP COLUMN {column}", "column"},
	{"ALTER TABLE %[1]s RENAME COLUMN {column} TO mine; UPDATE %[1]s SET mine = NULL", "column"},
	{"ALTER TABLE %[1]s RENAME COLUMN {key} TO mine", "column"},
	{"PRAGMA legacy_alter_table = ON; CREATE TABLE copy AS SELECT * FROM %[1]s; DROP TABLE %[1]s; ALTER TABLE copy RENAME TO %[1]s", "rebuilt"},
	{"ALTER TABLE %[1]s RENAME COLUMN {key} TO MINE", "column"},
}

// editedTable is a table with one column of its key, and one that no index or view names.
type editedTable struct{ name, key, column string }

var guideEvents = editedTable{"pendo_guide_events", "_key", "user_agent"}

func (d *desk) edit(table editedTable, e handEdit) {
	statements := strings.NewReplacer("{key}", table.key, "{column}", table.column).Replace(fmt.Sprintf(e.sql, table.name))
	enginetest.Exec(d.t, d.path("tapdeck.db"), "BEGIN IMMEDIATE; DROP INDEX IF EXISTS "+table.name+"__"+table.column+"; "+statements+"; COMMIT")
}

func (d *desk) wantRows(want []enginetest.Row) {
	d.t.Helper()
	if difference := enginetest.Difference(rowsOf(d.t, d.path("tapdeck.db")), want); difference != "" || len(want) == 0 {
		d.t.Errorf("of %d rows: %s", len(want), difference)
	}
}

func TestAnEditBetweenRunsIsShownAndRefilled(t *testing.T) {
	enginetest.Slow(t)
	tables := []editedTable{guideEvents, {"marketo_programs", "id", "description"}, {"tap_s", "id", "_as_of"}, {"marketo_leads", "id", "first_name"}}
	d, _ := fixtureDesk(t)
	d.run("sync").succeeds()
	want := rowsOf(t, d.path("tapdeck.db"))
	for i, e := range handEdits {
		for _, table := range []editedTable{tables[0], tables[1+i%3]} {
			d.edit(table, e)
			if status := d.run("status").succeeds().out; strings.Contains(status, table.name+": done") || !strings.Contains(status, "by hand") {
				t.Errorf("after %s on %s:\n%s", e.sql, table.name, status)
			}
			log := d.run("sync", "--stream", table.name).succeeds().errors
			enginetest.WantWords(t, log, table.name, e.word, "by hand")
			if strings.Contains(log, "left alone") {
				t.Errorf("after %s on %s, a view is taken for the user's:\n%s", e.sql, table.name, log)
			}
			d.wantRows(want)
			if status := d.run("status").succeeds().out; !strings.Contains(status, table.name+": done") || strings.Contains(status, "by hand") {
				t.Errorf("refilled after %s on %s:\n%s", e.sql, table.name, status)
			}
			if _, astray := enginetest.Query(t, d.path("tapdeck.db"), "SELECT name FROM sqlite_schema WHERE type = 'view' AND sql GLOB '*[^a-z]mine*'"); len(astray) > 0 {
				t.Errorf("after %s on %s, these views still read the user's copy: %v", e.sql, table.name, astray)
			}
			enginetest.Exec(t, d.path("tapdeck.db"), "DROP TABLE IF EXISTS mine")
			if _, mine := enginetest.Query(t, d.path("tapdeck.db"), "SELECT 1 FROM pragma_table_info(?) WHERE name = 'mine'", table.name); len(mine) > 0 {
				enginetest.Exec(t, d.path("tapdeck.db"), "ALTER TABLE "+table.name+" DROP COLUMN mine")
			}
		}
	}
}

// midRun has the desk do something once, while a call is waiting and the file has some rows but not all.
func (d *desk) midRun(do func()) {
	var done atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !done.Load() {
			if _, covered := enginetest.Query(d.t, d.path("tapdeck.db"), "SELECT 1 FROM _coverage, _tables WHERE row_count > 1"); len(covered) > 0 && !done.Swap(true) {
				do()
			}
		}
		d.pendo.ServeHTTP(w, r)
	}))
	d.t.Cleanup(server.Close)
	d.url = server.URL
	d.configure(d.pendoConfig() + "    concurrency: 1\n    page_limit: 20\n")
}

func TestAnEditDuringARunIsRefilledInThatRun(t *testing.T) {
	enginetest.Slow(t)
	fresh := newDesk(t)
	fresh.run("sync").succeeds()
	want := rowsOf(t, fresh.path("tapdeck.db"))
	for _, e := range handEdits {
		t.Run(e.sql, func(t *testing.T) {
			d := newDesk(t)
			d.midRun(func() { d.edit(guideEvents, e) })
			enginetest.WantWords(t, d.run("sync").succeeds().errors, e.word, "by hand")
			d.wantRows(want)
		})
	}

	const dropAll = "DROP TABLE _coverage; DROP TABLE _columns; DROP TABLE _bookmarks; DROP TABLE _memory; DROP TABLE _sources; DROP TABLE _logs; DROP TABLE _runs"
	d := newDesk(t)
	d.midRun(func() { enginetest.Exec(t, d.path("tapdeck.db"), dropAll) })
	enginetest.WantWords(t, d.run("sync").succeeds().errors, "_coverage was dropped")
	d.wantRows(want)
	enginetest.WantWords(t, d.run("status").succeeds().out, "pendo_guide_events: done")
}

func TestARunWhoseFileIsRemovedFails(t *testing.T) {
	d := newDesk(t)
	d.midRun(func() { _ = os.Remove(d.path("tapdeck.db")) })
	d.run("sync").fails(1, "removed or replaced")
	d.run("sync").succeeds()
}

func TestDroppedCoverageComesBackWithoutReadingAgain(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	d.run("sync").succeeds()
	const query = "SELECT from_time FROM _coverage"
	_, want := enginetest.Query(t, d.path("tapdeck.db"), query)
	enginetest.Exec(t, d.path("tapdeck.db"), "DROP TABLE _coverage")
	d.run("status").succeeds()
	log := d.run("sync").succeeds().errors
	enginetest.WantWords(t, log, "_coverage was dropped")
	if _, got := enginetest.Query(t, d.path("tapdeck.db"), query); len(got) != 1 || got[0][0] != want[0][0] || strings.Contains(log, "again to fill") {
		t.Errorf("coverage is %v, want %v:\n%s", got, want, log)
	}
}

func TestEditsToAFileOfFormat1AreRefilled(t *testing.T) {
	enginetest.Slow(t)
	fresh, _ := fixtureDesk(t)
	fresh.run("sync").succeeds()
	for _, e := range handEdits {
		t.Run(e.sql, func(t *testing.T) {
			d, _ := fixtureDesk(t)
			d.unpack(1)
			d.edit(editedTable{"pendo_page_events", "_key", "account_id"}, e)
			enginetest.WantWords(t, d.run("status").succeeds().out, e.word, "by hand")
			log := d.run("sync").succeeds().errors
			enginetest.WantWords(t, log, e.word, "by hand")
			if strings.Contains(log, "left alone") {
				t.Errorf("one of our views was taken for the user's:\n%s", log)
			}
			d.wantRows(rowsOf(t, fresh.path("tapdeck.db")))
		})
	}
}

func TestTwoStreamsNeverShareATable(t *testing.T) {
	d := newDesk(t)
	const messages = `{"type":"SCHEMA","stream":%[1]q,"key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}
{"type":"RECORD","stream":%[1]q,"record":{"id":%[2]d}}`
	d.write("first", fmt.Sprintf(messages, "b_c", 1))
	d.write("second", fmt.Sprintf(messages, "c", 2))
	d.configure("sources: {a: {type: singer, command: [sh, -c, cat first]}}")
	d.run("sync").succeeds()
	want := rowsOf(t, d.path("tapdeck.db"))
	d.configure("sources: {a_b: {type: singer, command: [sh, -c, cat second]}}")
	d.run("sync").fails(1, "a_b_c", "a_b another name")
	d.wantRows(want)
}
