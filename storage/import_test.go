package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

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
	path := filepath.Join(t.TempDir(), "a.db")
	db, err := Open(path)
	ok(err)
	defer func() { ok(db.Close()) }()
	columns := []row.Column{{Name: "rowid", Type: row.Integer}}
	_, err = db.Define(Table{Source: "crm", Stream: sources.Stream{Name: "leads", Columns: []row.Column{{Name: "id"}}}})
	ok(errors.Join(err, db.Commit()))
	// load stages the numbers from 1 in two parts.
	load := func(ctx context.Context, im Import, count int64, turn time.Duration) error {
		stage, err := NewStage(path)
		ok(err)
		defer stage.Close()
		var rows ImportRows
		rows.Reset([]row.Column{{Name: "rowid", Type: row.Number}})
		for n := range count {
			rows.Int(n + 1)
			if rows.EndRow(); n == 0 {
				ok(stage.Add(&rows))
				rows.Reset(columns)
			}
		}
		ok(stage.Add(&rows))
		return im.load(ctx, stage, turn)
	}
	im := Import{Table: "mine", Columns: columns}
	ok(load(t.Context(), im, 3, importTurn))
	ok(db.conn.Exec("CREATE VIEW total AS SELECT sum(rowid) FROM mine; CREATE TABLE _import_aaaaaaaaaaaaaaaaaaaaaaaaaa (n)"))
	ok(os.WriteFile(path+"_import_bbbbbbbbbbbbbbbbbbbbbbbbbb", nil, 0o600))
	holds := func(want int) {
		t.Helper()
		if got, err := file.Scalar[int](db.conn, "SELECT * FROM total"); got != want {
			t.Fatalf("the sum is %d (%v), want %d", got, err, want)
		}
	}

	if err := load(t.Context(), im, 1, importTurn); !errors.Is(err, ErrTableExists) {
		t.Errorf("without Replace: %v", err)
	}
	im.Replace = true
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if load(stopped, im, 5, importTurn) == nil {
		t.Error("a stopped import went on")
	}
	holds(6)
	// Every step is a turn of its own.
	ok(load(t.Context(), im, 1001, 0))
	holds(1001 * 1002 / 2)

	for _, name := range []string{"CRM_leads", "crm_later", "other_leads", "_runs", "sqlite_x", "people_timeline", "total"} {
		if load(t.Context(), Import{Table: name, Columns: columns, Replace: true, Sources: []string{"other"}}, 1, importTurn) == nil {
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

func TestImportOutlivesARefusedOneThatMadeTheFile(t *testing.T) {
	path, columns := filepath.Join(t.TempDir(), "a.db"), []row.Column{{Name: "n", Type: row.Integer}}
	refused, err := NewStage(path)
	if err != nil {
		t.Fatal(err)
	}
	stage, err := NewStage(path)
	if err != nil {
		t.Fatal(err)
	}
	if refused.Close(); !errors.Is(os.Remove(path), os.ErrNotExist) && runtime.GOOS != "windows" {
		t.Error("the refused import left its file")
	}
	var rows ImportRows
	rows.Reset(columns)
	rows.Int(7)
	rows.EndRow()
	err = errors.Join(stage.Add(&rows), Import{Table: "mine", Columns: columns}.Load(t.Context(), stage))
	stage.Close()
	conn := &file.Conn{Path: path}
	if err := errors.Join(err, conn.Connect("mode=rw")); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if got, err := file.Scalar[int](conn, "SELECT sum(n) FROM mine"); got != 7 {
		t.Errorf("the file holds %d (%v)", got, err)
	}
}
