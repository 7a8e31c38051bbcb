package sync

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// wholePass is the pass of a snapshot or cursor stream.
type wholePass struct {
	goal   goal
	setup  *setup
	reader *reader
	dest   *destination
	tables *commit.Tables
	clock  serverClock
	log    *slog.Logger
	// extracts take the rows that extracts of format 2 left in the table.
	extracts *extractTables
	// calls counts the stream's calls in this run.
	calls *atomic.Int64
	// looksBack and synced are as in pass.
	looksBack bool
	synced    *commit.Tables

	// reused is the earlier read that served an extract.
	reused plan.WholeRead
}

// run reads what is due and, if that was only the changes, looks for deletions.
func (p *wholePass) run(ctx context.Context) error {
	ahead, err := p.setup.prepare(ctx)
	if err != nil {
		return err
	}
	clock := p.clock.read()
	if p.goal.extract != nil {
		var stored bool
		err := p.setup.open(ctx, func(b *plan.Bookmark) { p.reused, stored = p.goal.storedAnswer(b, ahead, clock.Latest) })
		if stored || err != nil {
			return err
		}
	} else if err := p.setup.open(ctx, func(b *plan.Bookmark) { b.Begin(ahead, p.goal.start(), clock.Latest) }); err != nil {
		return err
	}
	// A cursor may be made of this time, and cannot be taken back.
	now, onlyChanges := clock.Sure.Truncate(time.Second), len(p.tables.Bookmark().Cursor) > 0
	if err := p.readThrough(ctx, ahead, now); err != nil || !onlyChanges || p.goal.stream.Count == nil || !p.looksBack {
		return err
	}
	if whole, err := p.lookBack(ctx, ahead); !whole || err != nil {
		return err
	}
	p.log.Info("reading the stream whole, to find what was deleted")
	if err := p.tables.Update(nil, func(b *plan.Bookmark) { b.Cursor = nil }); err != nil {
		return err
	}
	if err := p.readThrough(ctx, ahead, now); err != nil {
		return err
	}
	return p.noteWholeRead(ctx, ahead)
}

func (p *wholePass) readThrough(ctx context.Context, ahead sources.Plan, now time.Time) error {
	for {
		if err := p.readOnce(ctx, ahead, now); !errors.Is(err, commit.ErrRolledBack) {
			return err
		}
	}
}

func (p *wholePass) readOnce(ctx context.Context, ahead sources.Plan, now time.Time) error {
	book := p.tables.Bookmark()
	pending := plan.PendingRead{ID: 1, Position: book.Cursor}
	if len(book.Pending) > 0 {
		pending = book.Pending[0]
	}
	r := p.reader.newRead(pending)
	before := p.calls.Load()
	var charged atomic.Int64
	defer r.watcher.Close()
	if err := r.beginRefill(); err != nil {
		return err
	}
	task := sources.Task{
		Plan: ahead, Window: span.Range{From: book.StartAt, To: now},
		Windowed: sources.WindowedTask{ReleaseSlot: func() {}},
		Metered:  sources.MeteredTask{Charged: func(bytes int64) { charged.Add(bytes) }},
	}
	r.run(ctx, task)
	if r.err != nil {
		return r.err
	}
	if err := cmp.Or(r.endRefill(), p.checkAnswered(r), p.separateUndelivered(r, ahead)); err != nil {
		return err
	}
	// Only now has a reply surely shown the server's time.
	clock := p.clock.check()
	r.stamp()
	return p.tables.Update(&r.status, func(b *plan.Bookmark) {
		plan.EndWholeRead(b, p.goal.extract != nil, r.since, clock.Latest)
		b.NoteClock(clock, time.Time.UTC)
		b.DropPending(pending.ID)
		if len(pending.Position) == 0 {
			b.Charged = plan.Charged{Calls: int(p.calls.Load() - before), Bytes: charged.Load()}
		}
		r.stampCheckpoint(b)
		b.Restarted, b.Refill = false, (time.Time{})
		if p.goal.stream.Kind == sources.Cursor {
			b.Cursor = r.position
		}
	})
}

// lookBack follows a read of what has changed, which cannot show a deletion. It reports whether to read the stream whole.
func (p *wholePass) lookBack(ctx context.Context, ahead sources.Plan) (bool, error) {
	c := newComparison(p.reader, ahead, trustCounts)
	err := c.run(ctx, nil)
	book := p.tables.Bookmark()
	daily := p.clock.read().Latest.Sub(book.CountedAt).Abs() >= plan.Daily
	switch {
	case errors.Is(err, sources.ErrUncountable):
		return daily, p.noteUncountable(err)
	case err != nil || len(c.differences) == 0:
		return false, err
	}
	// More rows at the source may only be newer than this pass; fewer are deletions.
	d := c.differences[0]
	return daily || (len(book.PendingDeletions) == 0 && book.Uncountable == "" && d.Source < book.WithKnownDifferences(sources.RowCount{Rows: d.File}).Rows), nil
}

func (p *wholePass) noteUncountable(cause error) error {
	warnUncountable(p.log, p.tables.Bookmark(), cause, "the stream is read whole daily instead")
	return p.tables.Update(nil, func(b *plan.Bookmark) { b.Uncountable = problem.WhatOf(cause) })
}

// noteWholeRead takes what differs just after a whole read as a known difference, so that only a change in it costs another.
func (p *wholePass) noteWholeRead(ctx context.Context, ahead sources.Plan) error {
	c := newComparison(p.reader, ahead, trustCounts)
	err := p.dest.removeDue()
	if err == nil {
		err = p.tables.Update(nil, func(b *plan.Bookmark) {
			b.KnownDifferences, b.CountedAt = nil, p.clock.read().Latest.Truncate(time.Second)
		})
	}
	if err == nil {
		err = c.run(ctx, nil)
	}
	if errors.Is(err, sources.ErrUncountable) {
		return nil
	} else if err != nil {
		return err
	}
	// Fewer rows than were just sent cannot be right, and would pass for agreement ever after.
	if d := c.differences; len(d) > 0 && d[0].Source < d[0].File && len(p.tables.Bookmark().PendingDeletions) == 0 {
		return p.noteUncountable(errors.New("it counts fewer rows than it sends"))
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) {
		b.Uncountable = ""
		if len(c.differences) > 0 && len(b.PendingDeletions) == 0 {
			b.NoteDifference(sources.RowCount{Rows: c.differences[0].Source}, sources.RowCount{Rows: c.differences[0].File})
		}
	})
}

// checkAnswered fails an extract whose read of a snapshot went on without some of the source's rows, as a sync may.
// Without stored rows to miss, that is taken to mean that there are none.
func (p *wholePass) checkAnswered(r *read) error {
	var unread row.Scope
	switch whole := r.task.Plan.Selection == ""; {
	case p.goal.extract == nil || p.goal.stream.Kind != sources.Snapshot || (r.swept != nil && (len(r.swept.Except) == 0 || !whole)):
		return nil
	case r.swept != nil:
		unread = row.Scope{Parent: r.swept.Parent, Parents: r.swept.Except}
		fallthrough
	case whole:
		r.stamp()
		if missed, err := p.missesRows(r, unread); err != nil || !missed {
			return err
		}
	}
	if err := p.tables.Update(nil, func(b *plan.Bookmark) { b.DropPending(r.pending.ID) }); err != nil {
		return err
	}
	return &problem.Problem{What: "the source did not answer for all of " + p.synced.Own.Name, Next: "run the extract again later"}
}

// missesRows reports whether the extract's table or the sync's has rows in a scope for which the source did not answer.
func (p *wholePass) missesRows(r *read, unread row.Scope) (bool, error) {
	absence, err := r.newSweep(p.tables.Own, unread, r.since).absent(unread)
	if err != nil || absence.Rows() > 0 || (r.swept == nil && p.tables.Own.Loaded.Load() > 0) {
		return absence.Rows() > 0, err
	}
	stored, err := storedRows{p.dest.writer, p.synced}.Rows(unread)
	return stored > 0, err
}
