package row

import (
	"context"
	"encoding/json"

	"tapdeck/internal/span"
)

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
	Window span.Range
	Only   Match
	// Parent, if set, is the column that names a row's parent. The rows of the parents in Except are left alone.
	Parent string
	Except []string
	// Parents, if set, are the only ones in scope. Unless they were Rewritten, no other can have absent rows.
	Parents []string
	// Unselected is when rows were written under another selection. Those are left alone. The engine sets it.
	Unselected span.Ranges
	// Rewritten means that the source is known to have changed these rows, so no loss is too large.
	Rewritten bool
	// Again makes the second read, to the same Output, and flushes it. It need only read the given
	// parents, whose rows are in doubt, and returns those that it could not read. It gets none if
	// there is no Parent or the first read was empty. Without it, Stream.Read runs again from its start.
	Again func(ctx context.Context, parents []string) (unread []string, err error)
}

// Match picks the rows whose integer Column holds one of the Values.
type Match struct {
	Column string
	Values []int64
}

// Checkpoint saves a position that sources.Resume can read.
func Checkpoint(ctx context.Context, out Output, position any) error {
	encoded, err := json.Marshal(position)
	if err != nil {
		return err
	}
	return out.Checkpoint(ctx, encoded)
}

// Discard is an Output that keeps nothing.
var Discard Output = discard{}

type discard struct{}

func (discard) Write(_ context.Context, batch *Batch) error {
	batch.Release()
	return nil
}

func (discard) Checkpoint(context.Context, json.RawMessage) error { return nil }
func (discard) Sweep(context.Context, Scope) error                { return nil }
