// Package storagetest fills a file for the tests of storage and of the packages that read it.
package storagetest

import (
	"context"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// Start is the time from which the hours of rows count.
var Start = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// Things is a small stream of events.
var Things = sources.Stream{
	Name: "things", Key: []string{"id"}, TimeColumn: "at",
	Columns: []row.Column{{Name: "id", Type: row.Integer}, {Name: "at", Type: row.Time}, {Name: "count", Type: row.Integer}},
}

// Models are some of Things. One needs a stream that no file has.
var Models = []sources.Model{
	{Name: "days", SQL: "-- Things by day.\nSELECT id, {{day \"at\"}} AS day, {{field \"t\" \"things\" \"note\"}} AS note FROM {{table \"things\"}} t;\n"},
	{Name: "both", SQL: `SELECT * FROM {{model "days"}}, {{table "others"}}`},
	{Name: "timeline", SQL: `SELECT {{source}} AS source, id FROM {{table "things"}}`},
}

// File is an open database with one table in use.
type File struct {
	*storage.DB
	T     *testing.T
	Table storage.Table
	// Change is that of the latest write.
	Change storage.Change
	path   string
}

// New makes a file with an awkward name, and closes it when the test ends.
func New(t *testing.T, table storage.Table) *File {
	name := "a file?#%.db"
	if runtime.GOOS == "windows" {
		name = "a file é#%.db"
	}
	f := &File{T: t, path: filepath.Join(t.TempDir(), name)}
	f.Open(table)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f *File) must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Open opens the file as a new run would, and uses the table.
func (f *File) Open(table storage.Table) {
	f.T.Helper()
	var err error
	f.DB, err = storage.Open(f.path)
	f.must(err)
	_, err = f.Load()
	f.must(err)
	f.Use(table)
}

// Use defines the table that rows go to from now on.
func (f *File) Use(table storage.Table) {
	f.T.Helper()
	var err error
	f.Table = table
	f.Change, err = f.Define(table)
	f.must(err)
	f.must(f.Commit())
}

type output struct {
	row.Output
	file *File
}

func (o output) Write(_ context.Context, batch *row.Batch) (err error) {
	o.file.Change, err = o.file.Write(o.file.Table.Name(), batch)
	return err
}

// Decoder writes JSON objects to the table in use.
func (f *File) Decoder() *jsonrow.Decoder {
	return jsonrow.NewDecoder(output{file: f}, jsonrow.Layout{Columns: f.Table.Stream.Columns})
}

// Try writes JSON objects as produced so many hours after Start.
func (f *File) Try(hour int, partial bool, objects ...string) error {
	rows := f.Decoder()
	rows.AsOf, rows.Partial = Start.Add(time.Duration(hour)*time.Hour), partial
	for _, object := range objects {
		if err := rows.Row(f.T.Context(), []byte(object)); err != nil {
			return err
		}
	}
	return rows.Flush(f.T.Context())
}

// Put is Try with whole rows, and commits them.
func (f *File) Put(hour int, objects ...string) {
	f.T.Helper()
	f.must(f.Try(hour, false, objects...))
	f.must(f.Commit())
}

// Install makes the Models, with days in the zone.
func (f *File) Install(zone string) (warnings []string) {
	f.T.Helper()
	location, err := time.LoadLocation(zone)
	f.must(err)
	warnings, err = f.Views.InstallModels("s", Models, location)
	f.must(err)
	f.must(f.Commit())
	return warnings
}
