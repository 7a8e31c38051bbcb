package sources

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"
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
	Window Range
	Lane   Lane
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
	// ReleaseSlot lets another window start before this one has been loaded.
	// It is optional, and harmless to repeat.
	ReleaseSlot func()

	// GiveWay is for a read that is not windowed and is charged against a Quota.
	// It returns once the streams listed earlier have no need of what is left.
	GiveWay func(context.Context) error

	// Member defines or redefines a table of a group, and returns its output. A
	// stream that is no group may use it for a side table, such as one that MergedBy names.
	Member func(Stream) (Output, error)

	Output  Output
	Watcher Watcher
}

// Resume decodes the task's position, or returns start if it has none.
func Resume[Position any](task Task, start Position) (Position, error) {
	if len(task.Position) == 0 {
		return start, nil
	}
	var saved Position
	if err := json.Unmarshal(task.Position, &saved); err != nil {
		return start, &Problem{What: "the stream's saved position cannot be read", Next: "restart its backfill; its rows are kept", Err: err}
	}
	return saved, nil
}

// Checkpoint saves a position that Resume can read.
func Checkpoint(ctx context.Context, out Output, position any) error {
	encoded, err := json.Marshal(position)
	if err != nil {
		return err
	}
	return out.Checkpoint(ctx, encoded)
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

// Output takes what a read produces, in order. One goroutine uses it at a time.
type Output interface {
	// Write takes over the batch. It may return before the rows are stored;
	// a failure then surfaces from a later call. Use it through Rows.
	Write(context.Context, *Batch) error
	// Checkpoint returns once every earlier row and the position are durable.
	// It completes even if ctx has ended, so a paid-for job is never forgotten.
	Checkpoint(ctx context.Context, position json.RawMessage) error
	// Sweep declares that this read, resumed or not, has delivered every row in
	// scope. If stored rows were not among them, it has the scope read a second
	// time before it returns. Of the rows that both reads lack, entities are marked
	// deleted and others removed, unless so many would go that the user must accept it.
	// Call it once, at the end of a read, so that it can judge the loss as a whole.
	Sweep(context.Context, Scope) error
}

// Scope narrows a Sweep. The zero value is the whole table.
type Scope struct {
	// Window, if set, applies to the stream's TimeColumn.
	Window Range
	Only   Match
	// Parent, if set, is the column that names a row's parent. The rows of the parents in Except are left alone.
	Parent string
	Except []string
	// Again makes the second read, to the same Output, and flushes it. It need only read the given
	// parents, whose rows are in doubt, and returns those that it could not read. It gets none if
	// there is no Parent or the first read was empty. Without it, Stream.Read runs again from its start.
	Again func(ctx context.Context, parents []string) (unread []string, err error)
}

// Watcher hears what a stream is doing, so the user always knows why it waits.
// It is safe for concurrent use.
type Watcher interface {
	// Stream is the stream's full name, such as marketo_leads.
	Stream() string
	// Log carries the stream, lane and window.
	Log() *slog.Logger
	// Tag adds one more key to the log from now on, such as an export's id, in place of the last.
	Tag(key, value string)
	// Phase names what the read does from now on: queued, download, load.
	Phase(name string)
	// Progress reports how much of the phase is done, in any unit.
	Progress(done, total int64)
	// Waiting shows a wait until the returned function is called.
	Waiting(Wait) (over func())
	// Sleep shows a wait and sleeps until its end. It returns nil early if the
	// user asks to retry now.
	Sleep(context.Context, Wait) error
}

// Cause is whose doing a wait is.
type Cause string

// The causes of waiting.
const (
	// Pacing is our own limit on rate or concurrency.
	Pacing Cause = "pacing"
	// Backoff follows an error or a refusal.
	Backoff Cause = "backoff"
	// Vendor is work going on at the source, such as an export job.
	Vendor Cause = "vendor"
	// Budget is a spent daily allowance.
	Budget Cause = "budget"
)

// Wait is a reason not to be working.
type Wait struct {
	Cause Cause
	// Reason is a sentence without its full stop: "Marketo refused a call (code 606)".
	Reason string
	// Until is on the local clock. It is zero if other work decides the end.
	Until time.Time
}
