package sync

import (
	"context"
	"encoding/json"
	"time"

	"tapdeck/sources"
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
	Write(table string, batch *sources.Batch) (storage.Change, error)
	// Sweep deals with the rows in scope that were not written at or after
	// since, as sources.Output describes. Deletions are dated since.
	Sweep(table string, scope sources.Scope, since time.Time) (storage.Change, error)
	// Index prepares the table for queries. It ends each pass.
	Index(ctx context.Context, table string) error
	Save(storage.Bookmark) error
	Remember(source, key string, value json.RawMessage) error
	Record(storage.Journal) error
	Commit() error
	Rollback() error
}

// sweeper is a Sink that can tell which of its rows a read lacked. With any other, a Sweep is passed on as it comes.
type sweeper interface {
	Absent(table string, scope sources.Scope, since time.Time) (storage.Absence, error)
	Retire(table string, scope sources.Scope, since time.Time, spared []string) (storage.Change, error)
	Extent(table string, scope sources.Scope, realm string) (first, last time.Time, err error)
}

// keeper is a Sink that can look at the rows that it holds, as the file can. With any other,
// nobody asks whose account it is or what was edited.
type keeper interface {
	sweeper
	Keyless(table string) (bool, error)
	Discard(table string, written sources.Range) (storage.Change, error)
	DropRepeated(table string, since time.Time) (storage.Change, error)
	Sample(table string, fields []string) ([][]string, error)
	Edited() ([]string, error)
	Mend(table string) (what string, err error)
}

var _ keeper = (*storage.DB)(nil)
