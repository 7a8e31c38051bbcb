package sources

import (
	"context"
	"encoding/json"

	"tapdeck/sources/row"
)

// Kind is how a stream is read.
type Kind string

// The kinds of stream.
const (
	// Windowed streams are read by time range.
	Windowed Kind = "windowed"
	// Snapshot streams are read whole. A position lasts until the read is complete.
	Snapshot Kind = "snapshot"
	// Cursor streams keep their last position for the next pass.
	Cursor Kind = "cursor"
)

// Stream declares one table and how to fill it. Columns are named everywhere
// as the API spells them. A plain stream sets only the fields down to Read.
type Stream struct {
	// Name is snake_case, without the source's prefix.
	Name string
	// Doc says in one sentence what a row is.
	Doc  string
	Kind Kind
	// Columns are those known without asking the source, the key among them.
	Columns []row.Column
	// Key identifies a row. Without one, rows are appended.
	Key []string
	// Entity rows hold a current state: they have `_deleted_at`, and `end_date` does not bound them.
	Entity bool
	// TimeColumn dates a row. It is indexed and bounds a Sweep.
	TimeColumn string
	// Read delivers one window, or the whole stream. Returning nil confirms that
	// every row was written to the task's Output. It is called concurrently for
	// different windows, stops promptly when ctx ends, and is called again with
	// the last saved position after any interruption.
	Read func(context.Context, Task) (Outcome, error)

	// More about the table.

	// Joins are the other columns to index.
	Joins []string
	// People says which fields name the person that a row is about.
	People People
	// Echo, if set, lets `exclude_fields` reach the fields of other streams that these rows repeat.
	Echo *Echo
	// Partition is the column, such as an app's id, by whose values a permission can hide rows.
	// A Sweep does not take all of one partition's rows unless the user accepts it.
	Partition string
	// Mutable rows can change under their key although they are not entities, so they have versions too.
	Mutable bool
	// Volatile picks the fields that move with every visit. By themselves they make at most one version a day.
	Volatile func(field string) bool
	// DeletedBy names the feed that reports this stream's deletions, if any.
	DeletedBy *Tombstones
	// MergedBy names the table that reports which entities were merged into others, if any.
	// They count as deleted, and `_merged_into` names the survivor.
	MergedBy *Tombstones

	// More about reading it.

	// Prepare opens each pass. For a windowed stream it must reach the server, so that Source.Now is known.
	Prepare func(context.Context, Watcher) (Plan, error)
	// Estimate says what a pass would cost, for a few calls. It follows Prepare on a source opened with Env.Estimating.
	// Without it a stream is estimated at the calls of its last whole read, or else at no less than one for each read.
	Estimate func(context.Context, EstimateRequest) (Estimate, error)
	// Abandon releases what a saved position holds at the source.
	Abandon func(context.Context, Watcher, json.RawMessage) error
	// Daily streams cost so much that the app reads them at most once a day.
	Daily bool
	// Needs are the permissions that reading takes, as the vendor names them.
	Needs []string

	// Checking it against the source.

	// Count counts a window and parts far more cheaply than Read, and writes no rows.
	// It may divide the window into pieces that tile it; the engine halves a piece that differs and is not
	// ByKey, down to Sizing.Shortest. A Cursor stream gets its last position and no window, and is read whole if it differs.
	Count func(context.Context, CountRequest) ([]RowCount, error)
	// Sums are the integer fields that a RowCount adds up. A TimeMillis counts as epoch milliseconds.
	Sums []string
	// Revise follows a windowed stream's reads in each pass. It reads again whatever the vendor is known to have
	// rewritten, and sweeps it.
	Revise func(context.Context, ReviseRequest) error

	// Streams that only the source can list.

	// Discover is set on a stream whose Name ends in `*`. The streams that it returns take its place.
	Discover func(context.Context, Watcher) ([]Stream, error)
	// Members is set on a group: a stream named `*` with no table of its own, whose
	// one read fills many through Task.Member. It lists them, and is not called in a sync.
	Members func(context.Context, Watcher) ([]Stream, error)
	// KeyUnknown means that the source has not said whether there is a key, so a table keeps the one that it has.
	KeyUnknown bool
}

// Tombstones is a stream of the same source whose rows name deleted entities.
type Tombstones struct {
	Stream string
	// KeyColumn holds the deleted entity's key, TimeColumn when it went.
	KeyColumn, TimeColumn string
	// IntoColumn holds the survivor's key, for a merge.
	IntoColumn string
}
