package storage_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

var (
	threeRows = []string{`{"id":1,"count":1,"Lead ID":1,"leadId":2}`, `{"id":2,"count":2}`, `{"id":3,"count":3}`}
	oneDay    = storage.Bookmark{Stream: "s_things", Source: "s", State: []byte("{}"), Held: span.Ranges{{From: t0, To: t0.AddDate(0, 0, 1)}}}
)

const (
	rebuild   = "CREATE TABLE copy AS SELECT %s; DROP TABLE s_things; PRAGMA legacy_alter_table = ON; ALTER TABLE copy RENAME TO s_things"
	toFormat1 = "DROP TABLE _history; DROP TABLE _syncs; DROP TABLE _tables; DROP TABLE _views; ALTER TABLE _coverage DROP COLUMN selection; PRAGMA user_version = 1"
)

// filled has three entities, an index, a view and a day's coverage.
func filled(t *testing.T) *file {
	entities := things
	entities.Entity = true
	f := newFile(t, entities)
	f.Table.Columns = []row.Column{{Name: "more", Type: row.JSON}}
	f.Table.Views = []sources.View{{Name: "view", KeyAs: "thing", Keep: []string{"at"}, JSON: "more", Fields: []row.Column{{Name: "it's", Type: row.Time}, {Name: "a"}}}}
	f.fill()
	return f
}

func (f *file) fill() {
	f.T.Helper()
	f.Use(f.Table)
	must(f.T, errors.Join(f.Index(f.T.Context(), "s_things"), f.Save(oneDay)))
	f.Put(1, threeRows...)
}

func (f *file) byHand(statements string) { enginetest.Exec(f.T, f.Path(), statements) }

func (f *file) reopen() {
	f.T.Helper()
	must(f.T, f.Close())
	var err error
	f.DB, err = storage.Open(f.Path())
	must(f.T, err)
}

func (f *file) wantEdited(tables ...string) {
	f.T.Helper()
	if got, err := f.Edits.Edited(); err != nil || !slices.Equal(got, tables) {
		f.T.Fatalf("edited: %q, %v; want %q", got, err, tables)
	}
}

func (f *file) repair(words ...string) {
	f.T.Helper()
	what, err := f.Edits.Repair(f.Table.Name())
	must(f.T, errors.Join(err, f.Commit()))
	enginetest.WantWords(f.T, what, words...)
}

func TestEveryEditIsNoticedUntilItIsRepaired(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range []struct {
		edit, words string
		inFormat1   bool
		kept, want  string
	}{
		{edit: "DELETE FROM s_things WHERE id = 2", words: "1 row was deleted from s_things"},
		{edit: "DELETE FROM s_things", words: "3 rows were deleted"},
		{edit: "INSERT INTO s_things (id) VALUES (9)", words: "1 row was added", kept: "SELECT max(id) FROM s_things", want: "[[9]]"},
		{edit: "DELETE FROM s_things WHERE id = 2; INSERT INTO s_things (id) VALUES (9)", words: "were replaced"},
		{edit: "DELETE FROM _tables", words: "_tables"},
		{edit: "ALTER TABLE s_things DROP COLUMN count; ALTER TABLE s_things ADD COLUMN count INTEGER", words: "columns of s_things"},
		{edit: "ALTER TABLE s_things RENAME COLUMN _deleted_at TO gone", words: "_deleted_at"},
		{"DROP TABLE s_things", "dropped", true, "", ""},
		{"ALTER TABLE s_things RENAME TO mine", "renamed", true, "SELECT count(*) FROM mine", "[[3]]"},
		{"ALTER TABLE s_things DROP COLUMN count", "column count", true, "", ""},
		{"ALTER TABLE s_things DROP COLUMN _as_of", "_as_of", true, "", ""},
		{`ALTER TABLE s_things RENAME COLUMN count TO n`, "column count", true, "SELECT sum(n) FROM s_things", "[[6]]"},
		{`ALTER TABLE s_things RENAME COLUMN at TO "when"`, "column at", true, "", ""},
		{"ALTER TABLE s_things RENAME COLUMN id TO thing; CREATE VIEW broken AS SELECT * FROM absent", "column id", true, "", ""},
		{fmt.Sprintf(rebuild, "*, 7 AS mine FROM s_things"), "rebuilt", true, "SELECT sum(mine) FROM s_things", "[[21]]"},
		{fmt.Sprintf(rebuild, "* FROM s_things UNION ALL SELECT * FROM s_things"), "rebuilt", true, "SELECT count(*) FROM s_things_set_aside", "[[3]]"},
		{fmt.Sprintf(rebuild, "count, _as_of FROM s_things"), "columns", true, "SELECT sum(count) FROM s_things_set_aside", "[[6]]"},
		{edit: "DROP TABLE s_things; CREATE TABLE s_things (id PRIMARY KEY, _as_of) WITHOUT ROWID; INSERT INTO s_things VALUES (8, 8)",
			words: "s_things_set_aside", kept: "SELECT id FROM s_things_set_aside", want: "[[8]]"},
	} {
		for _, when := range []string{"open", "closed", "format 1"} {
			if when == "format 1" && !c.inFormat1 {
				continue
			}
			t.Run(when+" "+c.edit, func(t *testing.T) {
				f := filled(t)
				if when != "open" {
					must(t, f.Close())
				}
				if when == "format 1" {
					f.byHand(toFormat1)
				}
				f.byHand(c.edit)
				if saved, err := storage.Inspect(f.Path()); err != nil || saved.Edited["s_things"] == "" {
					t.Fatalf("inspected: %v, %v", saved.Edited, err)
				}
				if when != "open" {
					var err error
					f.DB, err = storage.Open(f.Path())
					must(t, err)
				}
				f.wantEdited("s_things")
				_, defineErr := f.Define(f.Table)
				_, removeErr := f.RemoveAbsent("s_things", row.Scope{}, t0, nil)
				for _, err := range []error{defineErr, removeErr, f.Try(1, false, threeRows...), f.Index(t.Context(), "s_things")} {
					if !errors.Is(err, storage.ErrEdited) {
						t.Errorf("not refused: %v", err)
					}
				}
				_, err := f.Edits.Repair("s_things")
				must(t, errors.Join(err, f.Rollback()))
				f.want("SELECT count(*) FROM _coverage", "[[0]]")
				f.wantEdited("s_things")
				must(t, errors.Join(f.Save(oneDay), f.Commit()))
				f.want("SELECT count(*) FROM _coverage", "[[0]]")
				if when != "open" {
					f.reopen()
				}

				f.repair(c.words)
				f.fill()
				f.fill()
				if len(f.Change.Warnings) > 0 {
					t.Error(f.Change.Warnings)
				}
				f.want("SELECT id, count, lead_id, lead_id_2, _deleted_at FROM s_things WHERE id < 9 ORDER BY 1", "[[1 1 1 2 <nil>] [2 2 <nil> <nil> <nil>] [3 3 <nil> <nil> <nil>]]")
				f.want("SELECT count(*) FROM s_things", fmt.Sprintf("[[%d]]", f.Change.Rows))
				f.want(`SELECT count(*), (SELECT count(*) FROM _coverage) FROM sqlite_schema
					WHERE sql LIKE '%INDEX%ON "s_things" ("at")' OR sql LIKE '%t."id"%t."at"%t._deleted_at%FROM "s_things" t'`, "[[2 1]]")
				if c.kept != "" {
					f.want(c.kept, c.want)
				}
				f.reopen()
				f.wantEdited()
			})
		}
	}
}

func TestWhatIsTheUsersOwnIsNoEdit(t *testing.T) {
	f := filled(t)
	f.byHand(`CREATE TABLE mine AS SELECT * FROM s_things; CREATE INDEX own ON s_things (count); CREATE VIEW v AS SELECT 1;
		ALTER TABLE s_things ADD COLUMN note; UPDATE s_things SET note = 'mine'; ALTER TABLE _logs ADD COLUMN seen; ALTER TABLE _coverage ADD COLUMN seen;
		DROP INDEX s_things__at; ANALYZE; VACUUM`)
	f.wantEdited()
	f.fill()
	f.Put(2, `{"id":3,"note":"theirs"}`)
	f.want("SELECT note, note_2 FROM s_things WHERE id = 3", "[[mine theirs]]")
	if what, err := f.Edits.Repair("s_things"); what != "" || err != nil {
		t.Errorf("repaired %q, %v", what, err)
	}
	f.reopen()
	f.wantEdited()
}

func TestATableWithoutAKeyIsNotDoubledByItsRefill(t *testing.T) {
	f := newFile(t, sources.Stream{Name: "things", Columns: things.Columns})
	f.fill()
	f.byHand("DELETE FROM s_things WHERE id = 2")
	f.repair("1 row was deleted", "s_things_set_aside")
	f.fill()
	f.want("SELECT count(*), (SELECT count(*) FROM s_things_set_aside) FROM s_things", "[[3 2]]")
}

func TestOurOwnTablesAreMadeAgain(t *testing.T) {
	for _, table := range strings.Fields("_sources _memory _bookmarks _coverage _columns _runs _requests _logs _views _history _syncs") {
		for _, edit := range []string{"DROP TABLE %s", "DELETE FROM %s", "CREATE TABLE c AS SELECT * FROM %s; DROP TABLE %[1]s; PRAGMA legacy_alter_table = ON; ALTER TABLE c RENAME TO %[1]s"} {
			t.Run(fmt.Sprintf(edit, table), func(t *testing.T) {
				f := filled(t)
				must(t, f.Hosts.Bind("s", "one.example"))
				f.byHand(fmt.Sprintf(edit, table))
				if saved, err := storage.Inspect(f.Path()); err != nil || len(saved.Edited) > 0 || saved.Rows["s_things"] != 3 {
					t.Errorf("inspected: %v, %v", saved, err)
				}
				must(t, errors.Join(f.Record(storage.Journal{}), f.Remember("s", "k", []byte("1"))))
				f.Table.Views[0].Keep = nil
				f.fill()
				f.want(`SELECT (SELECT count(*) FROM pragma_table_info('s_things')), (SELECT count(*) FROM pragma_table_info('s_view')),
					(SELECT count(*) FROM _columns), (SELECT count(*) FROM _coverage), (SELECT count(*) FROM _bookmarks), host FROM _sources`, "[[9 4 6 1 1 one.example]]")
			})
		}
	}
}

func TestColumnsAreNotDoubledWhenEveryNoteOfThemIsLost(t *testing.T) {
	for _, edit := range []string{toFormat1 + "; DROP TABLE _columns; DROP TABLE _coverage", "DROP TABLE _tables; DROP TABLE _columns; DROP TABLE _bookmarks"} {
		f := filled(t)
		must(t, f.Close())
		f.byHand(edit)
		f.Open(f.Table)
		enginetest.WantWords(t, fmt.Sprint(f.Change.Warnings), "_columns was dropped")
		f.reopen()
		f.fill()
		f.want("SELECT count(*), (SELECT count(*) FROM _columns), (SELECT count(*) FROM s_things) FROM pragma_table_info('s_things')", "[[9 6 3]]")
	}
}

func TestAFileThatIsRemovedOrReplacedFailsTheWriter(t *testing.T) {
	if onWindows {
		t.Skip("an open file cannot be removed")
	}
	for _, replace := range []bool{false, true} {
		f, other := filled(t), newFile(t, things)
		must(t, errors.Join(other.Close(), f.Try(2, false, `{"id":4}`), os.Remove(f.Path())))
		if replace {
			must(t, os.Rename(other.Path(), f.Path()))
		}
		for _, err := range []error{f.Commit(), errors.Join(f.Rollback(), f.Save(oneDay)), f.Close()} {
			wantError(t, err, "removed or replaced")
			if !errors.Is(err, storage.ErrUnavailable) {
				t.Error(err)
			}
		}
		f.Open(f.Table)
		f.want("SELECT count(*) FROM s_things", "[[0]]")
	}
}

func TestAUsersViewIsNeverReplaced(t *testing.T) {
	for _, format := range []string{"SELECT 2", toFormat1} {
		f := filled(t)
		must(t, f.Close())
		f.byHand(format + "; DROP VIEW s_view; CREATE VIEW S_View AS SELECT 'mine'; CREATE VIEW s_other AS SELECT 'mine too'; CREATE VIEW s_new AS SELECT * FROM s_things")
		f.Table.Views = append(f.Table.Views, sources.View{Name: "other", KeyAs: "id", JSON: "more"})
		f.Open(f.Table)
		enginetest.WantWords(t, fmt.Sprint(f.Change.Warnings), "s_view", "s_other")
		f.want("SELECT * FROM s_view, s_other", "[[mine mine too]]")
		_, err := f.Define(storage.Table{Source: "s", Stream: sources.Stream{Name: "new", Columns: things.Columns}})
		wantError(t, err, "already has a table or view s_new")
	}
}

func TestATableHasOneOwner(t *testing.T) {
	for _, format := range []string{"SELECT 2", toFormat1} {
		for _, bookmark := range []storage.Bookmark{{Stream: "s_b_c", State: []byte("{}")}, {Stream: "s_*", State: []byte(`{"members":["s_b_c"]}`)}} {
			f := newFile(t, sources.Stream{Name: "b_c", Columns: things.Columns})
			bookmark.Source = "s"
			must(t, errors.Join(f.Save(bookmark), f.Commit(), f.Close()))
			f.byHand(format)
			var err error
			f.DB, err = storage.Open(f.Path())
			must(t, err)
			_, err = f.Define(storage.Table{Source: "s_b", Stream: sources.Stream{Name: "c", Columns: things.Columns}})
			wantError(t, err, "stream b_c of the source s,", "s_b another name")
			wantError(t, f.Save(storage.Bookmark{Stream: "s_b_c", Source: "s_b"}), "s_b another name")
			f.Use(f.Table)
		}
	}
}

func TestRebindKeepsEverything(t *testing.T) {
	f := filled(t)
	must(t, f.Hosts.Bind("s", "one.example"))
	wantError(t, f.Hosts.Bind("s", "two.example"), "--same-account s")
	must(t, errors.Join(f.Hosts.Rebind("s", "two.example"), f.Hosts.Bind("s", "two.example")))
	f.want("SELECT host, selection FROM _sources, _coverage, _bookmarks", "[[two.example <nil>]]")
	narrow := oneDay
	narrow.Selection = "apps: 1"
	must(t, errors.Join(f.Save(narrow), f.Commit()))
	f.want("SELECT selection FROM _coverage", "[[apps: 1]]")
}

func TestFieldsMayHaveTheNamesOfTheRowid(t *testing.T) {
	for _, key := range [][]string{nil, {"id"}, {"id", "count"}} {
		f := newFile(t, sources.Stream{Name: "things", Key: key, Columns: things.Columns})
		f.Put(1, `{"id":1,"count":1}`)
		f.Put(1, `{"id":2,"count":1,"OID":"a"}`, `{"id":3,"count":1,"rowid":"b","_rowid_":"c"}`)
		f.want("SELECT _rowid_, oid_2, rowid_2, rowid_3 FROM s_things WHERE id > 1", "[[2 a <nil> <nil>] [3 <nil> b c]]")
		f.reopen()
		f.wantEdited()
	}
	f := newFile(t, sources.Stream{Name: "things", Key: []string{"oid"}, Columns: []row.Column{{Name: "oid", Type: row.Text}, {Name: "ROWID", Type: row.Text}}})
	f.Put(1, `{"oid":"a","ROWID":"b"}`)
	f.byHand(fmt.Sprintf(rebuild, "oid, _as_of FROM s_things"))
	f.repair("column rowid", "s_things_set_aside")
	f.Use(f.Table)
	f.Put(1, `{"oid":"a","ROWID":"b"}`)
	f.want("SELECT oid, rowid FROM s_things", "[[a b]]")
}
