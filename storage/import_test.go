package storage

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

func TestImportBesideAWriter(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	numbers := func(count int, last error) iter.Seq2[[]any, error] {
		return func(yield func([]any, error) bool) {
			for n := 1; n <= count && yield([]any{n}, nil); n++ {
				if n == count && last != nil {
					yield(nil, last)
				}
			}
		}
	}
	path := filepath.Join(t.TempDir(), "a.db")
	db, err := Open(path)
	ok(err)
	defer func() { ok(db.Close()) }()
	columns := []row.Column{{Name: "rowid", Type: row.Integer}}
	_, err = db.Define(Table{Source: "crm", Stream: sources.Stream{Name: "leads", Columns: []row.Column{{Name: "id"}}}})
	ok(errors.Join(err, db.Commit()))
	im := Import{Table: "mine", Columns: columns}
	ok(im.Load(t.Context(), path, numbers(3, nil)))
	ok(db.conn.Exec("CREATE VIEW total AS SELECT sum(rowid) FROM mine; CREATE TABLE _import_aaaaaaaaaaaaaaaaaaaaaaaaaa (n)"))
	ok(os.WriteFile(path+"_import_bbbbbbbbbbbbbbbbbbbbbbbbbb", nil, 0o600))
	holds := func(want int) {
		t.Helper()
		if got, err := file.Scalar[int](db.conn, "SELECT * FROM total"); got != want {
			t.Fatalf("the sum is %d (%v), want %d", got, err, want)
		}
	}

	if err := im.Load(t.Context(), path, numbers(1, nil)); !errors.Is(err, ErrTableExists) {
		t.Errorf("without Replace: %v", err)
	}
	im.Replace = true
	if im.Load(t.Context(), path, numbers(5, errors.New("cut short"))) == nil {
		t.Error("a failed read was imported")
	}
	holds(6)
	// Every step is a turn of its own.
	ok(im.load(t.Context(), path, numbers(importStepRows+1, nil), 0))
	holds((importStepRows + 1) * (importStepRows + 2) / 2)

	for _, name := range []string{"CRM_leads", "crm_later", "other_leads", "_runs", "sqlite_x", "people_timeline", "total"} {
		if (Import{Table: name, Columns: columns, Replace: true, Sources: []string{"other"}}).Load(t.Context(), path, numbers(1, nil)) == nil {
			t.Errorf("took the name %s", name)
		}
	}
	edited, err := db.Edits.Edited()
	ok(err)
	left, err := file.Column[string](db.conn, "SELECT name FROM sqlite_schema WHERE name GLOB '_import_*'")
	ok(err)
	locks, _ := filepath.Glob(path + unfinishedImport + "*")
	if all := slices.Concat(edited, left, locks); len(all) > 0 {
		t.Errorf("edited or left behind: %v", all)
	}
}
