package sync

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/sources"
)

const firstPhase = "read"

// read is one call of Stream.Read, and the sources.Output that it writes to.
type read struct {
	watcher
	ledger ledger
	// plan is fixed; position and since belong to the reading goroutine until it ends.
	plan     flight
	position json.RawMessage
	since    time.Time
	rows     atomic.Int64
	// first means that no earlier read can have left rows in the window.
	first bool
	// added counts the rows that were new to the table.
	added atomic.Int64
	// addedBefore has, for each Mark, how many rows the pass had added to its table.
	addedBefore map[time.Time]int64
	task        sources.Task
	sizing      sources.Sizing
	// A second read is rereading, and positionless if it began anew. declared are the scopes that it vouched for.
	rereading, positionless, readTwice bool
	declared                           []sources.Scope

	outcome sources.Outcome
	err     error
}

func (w *worker) newFlightID() int {
	w.lastFlight++
	return w.lastFlight
}

// newRead puts a read on screen until forget.
func (w *worker) newRead(f flight) *read {
	r := &read{watcher: watcher{worker: w, log: w.log}, plan: f, position: f.Position, since: f.Since, addedBefore: map[time.Time]int64{}}
	if f.Lane != "" {
		r.log = w.log.With("lane", f.Lane, "window", f.Window.String())
	}
	w.locked(func() { w.reads = append(w.reads, r) })
	return r
}

func (w *worker) forget(r *read) {
	w.locked(func() { w.reads = slices.DeleteFunc(w.reads, func(other *read) bool { return other == r }) })
}

// run calls the connector. The task brings what the flight does not.
func (r *read) run(ctx context.Context, task sources.Task) {
	task.Lane, task.Parts, task.Position = r.plan.Lane, r.plan.Parts, r.plan.Position
	task.Output, task.Watcher, task.Member = r, &r.watcher, r.member
	task.Fresh = r.worker.engine.options.InOrder && r.worker.stream.Entity
	r.task = task
	r.Phase(firstPhase)
	defer r.work()()
	r.err = guard(func() (err error) {
		r.outcome, err = r.worker.stream.Read(ctx, task)
		return err
	})
	r.Phase("")
	// The connector may have wrapped or mistaken the writer's error.
	if lost := r.ledger.err(); lost != nil {
		r.err = lost
	}
}

func (r *read) logLoaded() {
	var phases []any
	r.worker.locked(func() { phases = r.spent.attrs() })
	r.Log().Info(fmt.Sprintf("loaded %s rows", humanize.Comma(r.rows.Load())), phases...)
}

// stamp is first called after a reply, when the server's time is known.
func (r *read) stamp() time.Time {
	stamp := r.worker.nextStamp(r.since.IsZero())
	if r.since.IsZero() {
		r.since = stamp
	}
	r.begin()
	return stamp
}

// asOf believes the source's own time for a batch only while its clock is in step with
// the stamps. A copy dated in the future would shut out all later ones.
func (r *read) asOf(given time.Time) time.Time {
	stamp := r.stamp()
	switch {
	case given.IsZero():
		return stamp
	case given.Before(unsetClock) || given.Sub(stamp) > clockTolerance || !agree(stamp.Sub(r.worker.source.Now()), 0):
		return r.since
	default:
		return given
	}
}

func (r *read) Write(ctx context.Context, batch *sources.Batch) error {
	return r.writeTo(ctx, &r.worker.table, batch)
}

func (r *read) writeTo(ctx context.Context, t *table, batch *sources.Batch) error {
	w := r.worker
	batch.AsOf = r.asOf(batch.AsOf)
	w.warnOfMisfits(t, batch)
	count := int64(batch.Len())
	err := w.engine.writer.queue(ctx, &r.ledger, func(sink Sink) error {
		defer batch.Release()
		change, err := sink.Write(t.name, batch)
		if err == nil {
			r.added.Add(change.Rows - t.rows.Load())
			t.added.Add(change.Rows - t.rows.Load())
			w.changed(t, change, "rows stored earlier did not have them")
		}
		return err
	})
	if err == nil {
		r.rows.Add(count)
		t.loaded.Add(count)
		w.engine.loaded.Add(count)
		now := w.now()
		w.locked(func() {
			w.tally.addRows(now, count)
			w.lastWritten = t
		})
	}
	return err
}

func (r *read) Checkpoint(_ context.Context, position json.RawMessage) error {
	if r.stamp(); r.positionless {
		return r.ledger.err()
	}
	r.position = slices.Clone(position)
	f := r.plan
	f.Since, f.Position = r.since, r.position
	return r.worker.update(&r.ledger, func(b *bookmark) {
		b.saveFlight(f)
		r.worker.vouch(b)
	})
}
