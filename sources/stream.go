package sources

import (
	"context"
	"encoding/json"
	"time"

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
// as the API spells them.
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
	// KeyUnknown means that the source has not said whether there is a key, so a table keeps the one that it has.
	KeyUnknown bool
	// TimeColumn dates a row. It is indexed and bounds a Sweep.
	TimeColumn string
	// Joins are the other columns to index.
	Joins []string
	// Entity rows hold a current state: they have `_deleted_at`, and `end_date` does not bound them.
	Entity bool
	// DeletedBy names the feed that reports this stream's deletions, if any.
	DeletedBy *Tombstones
	// MergedBy names the table that reports which entities were merged into others, if any.
	// They count as deleted, and `_merged_into` names the survivor.
	MergedBy *Tombstones
	// Partition is the column, such as an app's id, by whose values a permission can hide rows.
	// A Sweep does not take all of one realm's rows unless the user accepts it.
	Partition string
	// People says which fields name the person that a row is about.
	People People
	// Daily streams cost so much that the app reads them at most once a day.
	Daily bool
	// Needs are the permissions that reading takes, as the vendor names them.
	Needs []string

	// Discover is set on a stream whose Name ends in `*`, which stands for streams
	// that only the source can list. They take its place.
	Discover func(context.Context, Watcher) ([]Stream, error)
	// Members is set on a group: a stream named `*` with no table of its own, whose
	// one read fills many through Task.Member. It lists them, and is not called in a sync.
	Members func(context.Context, Watcher) ([]Stream, error)
	// Prepare opens each pass and may be nil. For a windowed stream it must
	// reach the server, so that Source.Now is known.
	Prepare func(context.Context, Watcher) (Plan, error)
	// Read delivers one window, or the whole stream. Returning nil vouches that
	// every row was written to the task's Output. It is called concurrently for
	// different windows, stops promptly when ctx ends, and is called again with
	// the last saved position after any interruption.
	Read func(context.Context, Task) (Outcome, error)
	// Count, if set, counts a task's window and parts far more cheaply than Read, and writes no rows.
	// It may divide the window into pieces that tile it; the engine halves a piece that differs and is not
	// ByKey, down to Sizing.Shortest. A Cursor stream gets its last position and no window, and is read whole if it differs.
	Count func(context.Context, Task) ([]RowCount, error)
	// Sums are the integer fields that a Census adds up. A TimeMillis counts as epoch milliseconds.
	Sums []string
	// Revise, if set, follows a windowed stream's reads in each pass. It reads again whatever the vendor is known to have
	// rewritten within Task.Held, and sweeps it. Its Window is the time in which those rows were read, and it has no position.
	Revise func(context.Context, Task) error
	// Price, if set, says what a pass would cost, for a few calls. It follows Prepare on a source opened with Env.Pricing.
	// Without it a stream is priced at the calls of its last whole read, or else at no less than one for each read.
	Estimate func(context.Context, EstimateRequest) (Estimate, error)
	// Abandon releases what a saved position holds at the source. It may be nil.
	Abandon func(context.Context, Watcher, json.RawMessage) error
}

// Tombstones is a stream of the same source whose rows name deleted entities.
type Tombstones struct {
	Stream string
	// KeyColumn holds the deleted entity's key, TimeColumn when it went.
	KeyColumn, TimeColumn string
	// IntoColumn holds the survivor's key, for a merge.
	IntoColumn string
}

// Plan is what a stream learned about the pass ahead.
type Plan struct {
	// Columns are those that the account describes, beyond the declared ones.
	Columns []row.Column
	// Offered, if the selection can narrow Columns, are all that the account describes. They shape no table.
	Offered []row.Column
	// Closed means that reads bring no fields but the declared ones and Columns. When Columns gains one, all is read again to fill it.
	Closed bool
	Views  []View
	// Note is a standing remark for the user, such as an unusual cost.
	Note string
	// Skipped means that the stream has nothing to read here, for the reason in Note, and would fail if it were named.
	Skipped bool
	// Selection says in the config's words how it narrows the stream, such as
	// "activity_types: Click Email". It is empty if nothing is left out.
	Selection string

	// The rest applies to windowed streams.

	// Parts is the selection, such as activity type ids; nil is everything.
	// Coverage is kept per part, so a wider selection fetches only the addition.
	// A part "a/b" is a piece of the part "a", whose coverage holds for it too.
	Parts []string
	// Only and Without tell the selection's rows from those of other parts in the table.
	Only    row.Match
	Without Prefixed
	// Remainder, if set, has the rows that last changed before the start read too: last of all, and by when they were
	// created, back to From. It is the part under which that coverage is kept. Parts must then all be pieces of one.
	Remainder string
	// ShortLived is set if the vendor keeps some of the selected rows for a shorter time than others.
	ShortLived ShortLived
	// From, if set and earlier, replaces the configured start.
	From time.Time
	// FromIsOldest means that From only dates the oldest row, so a question that has a start of its own needs nothing earlier.
	FromIsOldest bool
	// Lag is how long rows may take to appear or settle.
	Lag time.Duration
	// Lookback is read again at most once a day.
	Lookback time.Duration
	// ReadAllAgain is for a stream that cannot ask what changed: each round
	// reads the whole range once more.
	ReadAllAgain bool
	Counting     Counting
	Windows      Sizing
	Fallback     Fallback
	// Slots caps the windows in flight, across all streams that share it.
	Slots *Slots
}

// ShortLived describes the rows that expire early. A backfill that takes days reads their oldest first.
type ShortLived struct {
	// What names them for the user, such as "Send Email, Visit Webpage".
	What string
	// Parts names them for the connector, even if the plan's Parts is nil.
	Parts   []string
	KeptFor time.Duration
	// All means that no other rows are selected.
	All bool
}

// Sizing bounds the length of windows.
type Sizing struct {
	// Shortest is where halving stops; Longest is never exceeded.
	Shortest, Longest time.Duration
	// Align is the grid that window edges fall on, at least a second.
	Align time.Duration
	// Quota is set if reading is charged by the byte. One window of length
	// Probe is then read first, and later ones are sized from the bytes seen.
	Quota Quota
	Probe time.Duration
}

// Quota is a daily allowance of bytes that streams share.
type Quota interface {
	// Daily is the whole allowance.
	Daily() int64
	// Left is what remains today, less what work in flight has reserved.
	Left() int64
	// Reset is when the next day's allowance starts, on the local clock.
	Reset() time.Time
}

// View declares a view that spreads a JSON column of the stream into columns.
type View struct {
	// Name is turned to snake_case and given the source's prefix.
	Name string
	// Keep are the stream's columns to show as they are. The view shows
	// KeyAs in place of the stream's key column, if set.
	Keep  []string
	KeyAs string
	// JSON is the column to spread: an object or, with Each, an array of
	// objects that gives one row for each.
	JSON string
	Each bool
	// Fields are the object's members to show.
	Fields []row.Column
	// Only, if its Column is set, picks the rows.
	Only row.Match
}
