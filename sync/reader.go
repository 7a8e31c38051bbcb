package sync

import (
	"context"
	"time"

	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// reader makes the reads of one pass.
type reader struct {
	stream   sources.Stream
	inOrder  bool
	dest     *destination
	clock    serverClock
	turn     quotaTurn
	progress *progress.Stream
	// wake is rung by each read's first answer.
	wake wake.Bell
}

// newRead puts a read on screen until its watcher is closed.
func (rd *reader) newRead(pending plan.PendingRead) *read {
	return &read{
		stream: rd.stream, inOrder: rd.inOrder, dest: rd.dest, tables: rd.dest.tables, clock: rd.clock, turn: rd.turn, watcher: rd.progress.Watch(pending, rd.wake),
		pending: pending, position: pending.Position, since: pending.Since, addedBefore: map[time.Time]int64{},
	}
}

// aside runs a call of the connector that has no position and adds no coverage, in one of the plan's slots.
func (rd *reader) aside(ctx context.Context, ahead sources.Plan, of plan.PendingRead, phase string, call func(*read, sources.Task) error) error {
	ticket, err := ahead.Windows.Slots.Acquire(ctx, rd.progress.Own, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return err
	}
	shown := of
	if shown.Lane != "" {
		shown.Lane = sources.Lane(phase) // It is neither backfill nor incremental work.
	}
	r := rd.newRead(shown)
	defer r.watcher.Close()
	r.pending, r.positionless = of, true
	r.call(sources.Task{Plan: ahead, Window: of.Window, Windowed: sources.WindowedTask{ReleaseSlot: ticket.Release}}, phase, func(task sources.Task) error { return call(r, task) })
	return r.err
}
