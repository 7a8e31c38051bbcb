package sync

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
	// Sweep deals with the rows in scope that were not written at or after
	// since, as sources.Output describes. Deletions are dated since.
	Sweep(table string, scope row.Scope, since time.Time) (storage.Change, error)
	// Index prepares the table for queries. It ends each pass.
	Index(ctx context.Context, table string) error
	Save(storage.Bookmark) error
	Remember(source, key string, value json.RawMessage) error
	Record(storage.Journal) error
	Commit() error
	Rollback() error
}
