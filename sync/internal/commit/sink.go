package commit

import (
	"context"
	"encoding/json"
	"time"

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
	// File is nil unless the sink is a file.
	File() *storage.DB
}

var _ Sink = (*storage.DB)(nil)
