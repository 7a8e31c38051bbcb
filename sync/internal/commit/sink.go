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

// Sink is where rows and bookmarks go. One goroutine calls it. What it is given
// takes effect, all or nothing, at the next Commit; after any error the engine
// calls Rollback.
type Sink interface {
	// Load returns what earlier runs committed.
	Load() (storage.Saved, error)
	// Define creates the table or adds what it lacks. It precedes the table's other calls.
	Define(storage.Table) (storage.Change, error)
	// Write upserts rows, adding columns as needed. The batch's AsOf is set.
	Write(table string, batch *row.Batch) (storage.Change, error)
	// Absent counts the rows in scope that were not written at or after since.
	Absent(table string, scope row.Scope, since time.Time) (storage.Absence, error)
	// RemoveAbsent removes those rows, except in the spared partitions. Deletions are dated since.
	RemoveAbsent(table string, scope row.Scope, since time.Time, spared []string) (storage.Change, error)
	// Extent returns the times of a partition's first and last rows in scope, which are zero if it has none.
	Extent(table string, scope row.Scope, partition string) (first, last time.Time, err error)
	// Index prepares the table for queries. It ends each pass.
	Index(ctx context.Context, table string) error
	Save(storage.Bookmark) error
	Remember(source, key string, value json.RawMessage) error
	Record(storage.Journal) error
	Commit() error
	Rollback() error
}

// File is a Sink that can look at the rows that it holds. With any other,
// nobody asks whose account it is or what was edited.
type File interface {
	Sink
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
	// Forgotten is nil unless somebody was forgotten. Unlike the rest, any goroutine may call it.
	Forgotten() *storage.Forgotten
	Repair(table string) (what string, err error)
}

var _ File = (*storage.DB)(nil)
