package storage_test

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

const onWindows = runtime.GOOS == "windows"

var t0 = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

var things = sources.Stream{
	Name: "things", Key: []string{"id"}, TimeColumn: "at",
	Columns: []row.Column{{Name: "id", Type: row.Integer}, {Name: "at", Type: row.Time}, {Name: "count", Type: row.Integer}},
}

// file is an open database with one table in use.
type file struct {
	*storage.DB
	t      *testing.T
	path   string
	table  storage.Table
	change storage.Change
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T, stream sources.Stream) *file {
	return newFileOf(t, storage.Table{Source: "s", Stream: stream})
}

func newFileOf(t *testing.T, table storage.Table) *file {
	name := "a file?#%.db"
	if onWindows {
		name = "a file é#%.db"
	}
	f := &file{t: t, path: filepath.Join(t.TempDir(), name)}
	f.open(table)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f *file) open(table storage.Table) {
	f.t.Helper()
	var err error
	f.DB, err = storage.Open(f.path)
	must(f.t, err)
	_, err = f.Load()
	must(f.t, err)
	f.define(table)
}

func (f *file) define(table storage.Table) {
	f.t.Helper()
	var err error
	f.table = table
	f.change, err = f.Define(table)
	must(f.t, err)
	must(f.t, f.Commit())
}

type output struct {
	row.Output
	file *file
}

func (o output) Write(_ context.Context, batch *row.Batch) (err error) {
	o.file.change, err = o.file.Write(o.file.table.Name(), batch)
	return err
}

// try writes JSON objects as produced so many hours after t0.
func (f *file) try(hour int, partial bool, objects ...string) error {
	rows := jsonrow.NewDecoder(output{file: f}, jsonrow.Layout{Columns: f.table.Stream.Columns})
	rows.AsOf, rows.Partial = t0.Add(time.Duration(hour)*time.Hour), partial
	for _, object := range objects {
		if err := rows.Row(f.t.Context(), []byte(object)); err != nil {
			return err
		}
	}
	return rows.Flush(f.t.Context())
}

func (f *file) put(hour int, objects ...string) {
	f.t.Helper()
	must(f.t, f.try(hour, false, objects...))
	must(f.t, f.Commit())
}

func (f *file) want(query, want string) {
	f.t.Helper()
	if _, rows := enginetest.Query(f.t, f.path, query); fmt.Sprint(rows) != want {
		f.t.Errorf("%s\n got %v\nwant %s", query, rows, want)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	enginetest.WantWords(t, err.Error(), words...)
}
