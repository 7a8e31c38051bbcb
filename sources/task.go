package sources

import (
	"context"
	"encoding/json"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources/row"
)

// Lane says which end of the timeline a window belongs to.
type Lane string

// The lanes of a windowed stream.
const (
	// Incremental reads from the cutoff to the present.
	Incremental Lane = "incremental"
	// Backfill reads from the cutoff back to the start, newest window first.
	Backfill Lane = "backfill"
)

// Task is one call of Stream.Read.
type Task struct {
	// Window is in whole seconds, never empty and never in the future. For a
	// stream that is not windowed it is the configured start to the present.
	Window span.Range
	Lane   Lane
	// Start is where the stream's wanted range begins. A read may store earlier rows than its Window's, back to there.
	Start time.Time
	// ChangesFrom is set if the plan has a Remainder. A window before it asks when rows were created, not when they changed.
	ChangesFrom time.Time
	// Refill means that the window is read again for a field that its stored rows lack.
	Refill bool
	// Parts is the selection to read; nil is everything.
	Parts []string
	// Position is the last Checkpoint of this read, or nil.
	Position json.RawMessage
	// Fresh forbids rows that the source produced before this call, as in a saved export: newer copies may have gone out.
	Fresh bool
	// Plan is what Prepare returned for this pass.
	Plan Plan
	// ExpectedBytes estimates the window's charge from earlier ones, or is 0.
	ExpectedBytes int64
	// Fallback means that the Quota is spent, and the window is to be read by Plan.Detour.
	Fallback bool
	// ReleaseSlot lets another window start before this one has been loaded.
	// It is optional, and harmless to repeat.
	ReleaseSlot func()

	// Stored is nil unless the rows go to a file. Locate means that what differs will be read again, so that finer pieces are worth a price.
	Stored StoredRows
	Locate bool
	// Held is set for Revise.
	Held span.Ranges
	// Forgotten is nil unless somebody was forgotten. It reports whether a row with this value in the field is kept out of the file.
	Forgotten func(field, value string) bool

	// GiveWay is for a read that is not windowed and is charged against a Quota.
	// It returns once the streams listed earlier have no need of what is left.
	GiveWay func(context.Context) error
	// Charged, if set, hears of the bytes of quota that a stream that is not windowed takes, which price its next read.
	Charged func(bytes int64)

	// Member defines or redefines a table of a group, and returns its output. A
	// stream that is no group may use it for a side table, such as one that MergedBy names.
	Member func(Stream) (row.Output, error)

	Output  row.Output
	Watcher Watcher
}

// InRemainder reports whether a window of the task belongs to Plan.Remainder.
func (t Task) InRemainder(window span.Range) bool { return window.From.Before(t.ChangesFrom) }

// Resume decodes the task's position, or returns start if it has none.
func Resume[Position any](task Task, start Position) (Position, error) {
	if len(task.Position) == 0 {
		return start, nil
	}
	var saved Position
	if err := json.Unmarshal(task.Position, &saved); err != nil {
		return start, &problem.Problem{What: "the stream's saved position cannot be read", Next: "restart its backfill; its rows are kept", Err: err}
	}
	return saved, nil
}

// Outcome is what a finished read reports.
type Outcome struct {
	// Bytes is what the window was charged against the Quota.
	Bytes int64
	// KeptFrom, if set, is the oldest time that the vendor still keeps. Any
	// part of the window before it is recorded as expired, not as held.
	KeptFrom time.Time
	// ShortLivedFrom, if set, is KeptFrom for the rows that Plan.ShortLived describes.
	ShortLivedFrom time.Time
}

// Versions is what the Output of a group can do for a source that replaces its tables whole. Rows are
// told apart by when they were written. Streams are named as to Task.Member, and every effect is durable on return.
type Versions interface {
	// Mark returns a time after that of every row so far, and not after that of any to come.
	Mark(stream string) (time.Time, error)
	// Began is such a time for the start of this read, or of the one that it resumes.
	Began() time.Time
	// Checkpointed is such a time for the latest Checkpoint or complete read.
	Checkpointed() time.Time
	// Supersede is a Sweep, without a second read, of the rows from before since.
	// A table without a key loses them at once, however many they are, unless the version is empty.
	Supersede(stream string, since time.Time) error
	// Discard removes the rows written in a range, if the table has no key.
	Discard(stream string, written span.Range) error
}
