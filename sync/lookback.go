package sync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// lookback finds what has changed in the windows that a stream has fetched, and has them read again.
type lookback struct {
	stream sources.Stream
	// ahead is the pass's plan, which a read may outdate.
	ahead   *sources.Plan
	planner *plan.Pass
	reader  *reader
	dest    *destination
	tables  *commit.Tables
	clock   serverClock
	watcher *progress.Watcher
	log     *slog.Logger
	// readDue reads the windows that the bookmark has as due.
	readDue func(context.Context) error
}

// run follows a pass's reads. It reads again what the vendor has rewritten, and then what its counts show to have changed.
func (l *lookback) run(ctx context.Context) error {
	if l.stream.Revise == nil && l.stream.Count == nil {
		return nil
	}
	if err := l.dest.consolidate(ctx, l.watcher, nil); err != nil {
		return err
	}
	if err := l.revise(ctx); err != nil {
		return err
	}
	ranges, stale := l.planner.ToCount(l.tables.Bookmark())
	if l.stream.Count == nil || len(ranges) == 0 {
		return nil
	}
	differing, err := l.repair(ctx, ranges)
	if errors.Is(err, sources.ErrUncountable) {
		return l.readUncounted(ctx, stale, err)
	} else if err != nil {
		return err
	}
	return l.tables.Update(nil, func(b *plan.Bookmark) {
		b.Uncountable = ""
		l.planner.Counted(b, ranges.Without(differing...))
	})
}

func (l *lookback) revise(ctx context.Context) error {
	book := l.tables.Bookmark()
	if l.stream.Revise == nil || book.Wanted.Empty() {
		return nil
	}
	of := plan.PendingRead{Window: span.Range{From: book.Cutoff, To: l.clock.read().Latest}, Parts: book.Parts}
	err := l.reader.aside(ctx, *l.ahead, of, "revise", func(_ *read, task sources.Task) error {
		return l.stream.Revise(ctx, sources.ReviseRequest{Fetched: book.Read(), Task: task})
	})
	if err != nil {
		return err
	}
	return l.dest.removeDue()
}

// repair reads again the parts of the ranges that differ, and returns those that are not known to agree afterwards.
func (l *lookback) repair(ctx context.Context, ranges span.Ranges) (span.Ranges, error) {
	first := newComparison(l.reader, *l.ahead, trustCounts)
	first.locate, first.settled = true, l.planner.Unsettled()
	err := first.run(ctx, ranges)
	differing := first.differing()
	if err != nil || len(differing) == 0 {
		return nil, err
	}
	l.log.Info(fmt.Sprintf("the source's counts differ in %s (%s in all); reading again", show.Plural(int64(len(differing)), "range"), show.Duration(differing.Length())))
	err = l.readAgain(ctx, func(b *plan.Bookmark) {
		b.ReadAgain(differing)
		if first.byKey {
			l.planner.Counted(b, ranges.Without(differing...)) // It was paid for, whatever becomes of the reads.
		}
	})
	if err != nil || first.byKey {
		return differing, err
	}
	second, disputed := newComparison(l.reader, *l.ahead, explainAll), l.tables.Bookmark().Disputed()
	err = second.run(ctx, differing.Without(disputed...))
	return second.differing().With(disputed...), err
}

// readUncounted stands in for a count that cannot be had, once a day.
func (l *lookback) readUncounted(ctx context.Context, stale span.Ranges, cause error) error {
	warnUncountable(l.log, l.tables.Bookmark(), cause, "the last "+show.Duration(l.ahead.Windows.Counting.Unsettled)+" are read again daily instead")
	return l.readAgain(ctx, func(b *plan.Bookmark) {
		b.Uncountable, b.CountedAt = problem.WhatOf(cause), (time.Time{})
		if len(stale) > 0 {
			b.ReadAgain(stale)
			l.planner.Counted(b, nil)
		}
	})
}

func (l *lookback) readAgain(ctx context.Context, mark func(*plan.Bookmark)) error {
	if err := l.tables.Update(nil, mark); err != nil {
		return err
	}
	return l.dest.consolidate(ctx, l.watcher, l.readDue(ctx))
}

// checkDoubted is how an extract looks back. It leaves revisions to the sync's passes, which know all that was fetched.
func (l *lookback) checkDoubted(ctx context.Context) error {
	doubted := l.planner.Doubted(l.tables.Bookmark())
	if len(doubted) == 0 || l.stream.Count == nil {
		return nil
	}
	if err := l.dest.consolidate(ctx, l.watcher, nil); err != nil {
		return err
	}
	differing, err := l.repair(ctx, doubted)
	if errors.Is(err, sources.ErrUncountable) {
		return l.readAgain(ctx, func(b *plan.Bookmark) { b.ReadAgain(doubted) })
	} else if err != nil {
		return err
	}
	return l.tables.Update(nil, func(b *plan.Bookmark) { l.planner.Checked(b, doubted.Without(differing...)) })
}

// warnUncountable warns only the first time.
func warnUncountable(log *slog.Logger, book *plan.Bookmark, cause error, instead string) {
	if book.Uncountable == "" {
		log.Warn("the source's counts cannot be used (" + problem.WhatOf(cause) + "), so " + instead)
	}
}
