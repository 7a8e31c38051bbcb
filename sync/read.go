package sync

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

const firstPhase = "read"

// read is one call of Stream.Read, and the sources.Output that it writes to.
type read struct {
	stream  sources.Stream
	inOrder bool
	dest    *destination
	tables  *commit.Tables
	clock   serverClock
	turn    quotaTurn
	watcher *progress.Watcher

	status  commit.Status
	pending plan.PendingRead
	// first means that no earlier read can have left rows in the window.
	first bool

	// The rest belongs to the reading goroutine until it ends.
	task     sources.Task
	position json.RawMessage
	since    time.Time
	stamps   recentStamps
	// oldest is set once a batch is dated before since.
	oldest time.Time
	// swept is the scope in which it has declared its own table complete, if it has.
	swept *row.Scope
	// addedBefore has, for each Mark, how many rows the pass had added to its table.
	addedBefore map[time.Time]int64
	// A second read is rereading, and positionless if it began anew. declared are the scopes that it called complete.
	rereading, positionless, readTwice bool
	declared                           []row.Scope
	// recount, if set, takes the rows in place of the table.
	recount *recount
	outcome sources.Outcome
	err     error
}

func (r *read) run(ctx context.Context, task sources.Task) {
	r.call(task, firstPhase, func(task sources.Task) (err error) {
		r.outcome, err = r.stream.Read(ctx, task)
		return err
	})
}

// call hands the connector a task, which brings what the pending read does not.
func (r *read) call(task sources.Task, phase string, connector func(sources.Task) error) {
	task.Windowed.Lane, task.Parts, task.Position, task.Fresh = r.pending.Lane, r.pending.Parts, r.pending.Position, r.inOrder && r.stream.Entity
	task.Output, task.Watcher, task.Member, task.Metered.GiveWay = r, r.watcher, r.member, r.giveWay
	book := r.tables.Bookmark()
	task.Forgotten, task.Windowed.Start, task.Windowed.ChangesFrom, task.Windowed.Refill = r.dest.privacy.forgotten(), book.Wanted.From, book.Remainder.Until, book.Refills(r.pending)
	if r.dest.writer.File != nil {
		task.Stored = storedRows{r.dest.writer, r.tables}
	}
	r.task = task
	r.watcher.Phase(phase)
	defer r.watcher.Work()()
	r.err = guard.Run(func() error { return connector(task) })
	if errors.Is(r.err, context.Canceled) {
		r.status.Abandon(r.err)
	}
	_ = r.status.Release(context.Background()) // The status has the error.
	r.watcher.Phase("")
	// The connector may have wrapped or mistaken the writer's error.
	r.err = cmp.Or(r.status.Err(), r.err)
}

func (r *read) nextStamp(first bool) time.Time { return r.tables.Stamp(r.clock.read().Likely, first) }

// stamp is first called after a reply, when the server's time is known.
func (r *read) stamp() time.Time {
	stamp := r.nextStamp(r.since.IsZero())
	if r.since.IsZero() {
		r.since = stamp
	}
	r.stamps.add(r.clock.local.Now(), stamp)
	r.watcher.Answer()
	return stamp
}

func (r *read) Write(ctx context.Context, batch *row.Batch) error {
	return r.writeTo(ctx, r.tables.Own, r.stream, batch)
}

func (r *read) writeTo(ctx context.Context, t *commit.Table, stream sources.Stream, batch *row.Batch) error {
	batch.ConcealSecrets(stream.Key)
	arrivals := batch.AsOf.IsZero()
	switch stamp := r.stamp(); {
	case arrivals && !batch.Arrived.IsZero():
		batch.AsOf = r.stamps.at(batch.Arrived, r.since)
	case arrivals:
		batch.AsOf = stamp
	case !plan.Believable(batch.AsOf, stamp, r.clock.server()):
		batch.AsOf = r.since
	case batch.AsOf.Before(cmp.Or(r.oldest, r.since)):
		r.oldest = batch.AsOf
	}
	if r.recount != nil {
		defer batch.Release()
		if t == r.tables.Own {
			r.recount.delivered += int64(batch.Len())
			r.dest.privacy.screen(stream, batch, true)
			r.recount.add(batch)
		}
		return nil
	}
	r.dest.privacy.screen(stream, batch, false)
	rows := int64(batch.Len())
	err := r.tables.Write(ctx, &r.status, t, commit.Rows{Batch: batch, Key: stream.Key, Arrivals: arrivals})
	if err == nil {
		r.watcher.Wrote(t.Name, rows)
	}
	return err
}

func (r *read) Checkpoint(ctx context.Context, position json.RawMessage) error {
	r.stamp()
	if r.positionless {
		return cmp.Or(r.status.Release(context.WithoutCancel(ctx)), r.status.Err())
	}
	r.position = slices.Clone(position)
	saved := r.pending
	saved.Since, saved.Position = r.since, r.position
	return r.tables.Update(&r.status, func(b *plan.Bookmark) {
		b.SavePending(saved)
		r.stampCheckpoint(b)
	})
}

// member implements sources.Task.Member.
func (r *read) member(stream sources.Stream) (row.Output, error) {
	if err := r.status.Release(context.Background()); err != nil {
		return nil, err
	}
	t, err := r.dest.define(storage.Table{Stream: stream, Selection: r.task.Plan.SelectionHash})
	return memberOutput{r, t, stream}, err
}

// memberOutput is a read's output, with the rows going to a member's table.
type memberOutput struct {
	*read
	table  *commit.Table
	member sources.Stream
}

func (m memberOutput) Sweep(ctx context.Context, scope row.Scope) error {
	return m.sweepTable(ctx, m.table, m.member, scope)
}

func (m memberOutput) Write(ctx context.Context, batch *row.Batch) error {
	return m.writeTo(ctx, m.table, m.member, batch)
}

func (r *read) giveWay(ctx context.Context) error {
	return r.turn.await(ctx, r.task.Plan.Metered.Quota, r.watcher)
}
