package commit

import (
	"context"
	"encoding/json"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// Sink is what the writer needs of a sync.Sink.
type Sink interface {
	Define(storage.Table) (storage.Change, error)
	Write(table string, batch *row.Batch) (storage.Change, error)
	Sweep(table string, scope row.Scope, since time.Time) (storage.Change, error)
	Index(ctx context.Context, table string) error
	Save(storage.Bookmark) error
	Remember(source, key string, value json.RawMessage) error
	Record(storage.Journal) error
	Commit() error
	Rollback() error
}

// Sweeper is a Sink that can tell which of its rows a read lacked. With any other, a Sweep is passed on as it comes.
type Sweeper interface {
	Absent(table string, scope row.Scope, since time.Time) (storage.Absence, error)
	RemoveAbsent(table string, scope row.Scope, since time.Time, spared []string) (storage.Change, error)
	Extent(table string, scope row.Scope, realm string) (first, last time.Time, err error)
}

// File is a Sink that can look at the rows that it holds, as the file can. With any other,
// nobody asks whose account it is or what was edited.
type File interface {
	Sweeper
	Transfers
	Keyless(table string) (bool, error)
	Discard(table string, written span.Range) (storage.Change, error)
	DropRepeated(table string, which sources.Repeats) (storage.Change, error)
	Sample(table string, fields []string) ([][]string, error)
	Find(table string, key []string, values [][]string) ([]map[string]string, error)
	LastRead(table string) (time.Time, error)
	Host(source string) (string, error)
	Count(storage.Table, row.Scope) (sources.RowCount, error)
	Lacks(table storage.Table, keys []string) ([]string, error)
	Keys(table storage.Table, after string, most int) ([]string, error)
	InstallModels(source string, models []sources.Model, zone *time.Location) (warnings []string, err error)
	Readmit(table string, excluded sources.Exclusion) (sources.Exclusion, error)
	OriginalFields(table string) ([]string, error)
	Edited() ([]string, error)
	Repair(table string) (what string, err error)
}

var _ File = (*storage.DB)(nil)
