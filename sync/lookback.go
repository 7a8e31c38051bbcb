package sync

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// looksBack is false of a repair, which has just compared, and of a sink that holds nothing to compare.
func (p *pass) looksBack() bool { return p.verify == nil && p.writer.File != nil }

// lookBack follows a pass's reads. It reads again what the vendor has rewritten, and then what its counts show to have changed.
func (p *windowedPass) lookBack(ctx context.Context) error {
	if !p.looksBack() || (p.stream.Revise == nil && p.stream.Count == nil) {
		return nil
	}
	if err := p.consolidate(ctx, nil); err != nil {
		return err
	}
	if err := p.revise(ctx); err != nil {
		return err
	}
	ranges, stale := p.planner.ToCount(p.tables.Bookmark())
	if p.stream.Count == nil || len(ranges) == 0 {
		return nil
	}
	differing, err := p.repair(ctx, ranges)
	if errors.Is(err, sources.ErrUncountable) {
		return p.readBlindly(ctx, stale, err)
	} else if err != nil {
		return err
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) {
		b.Uncountable = ""
		p.planner.Counted(b, ranges.Without(differing...))
	})
}

func (p *windowedPass) revise(ctx context.Context) error {
	book := p.tables.Bookmark()
	if p.stream.Revise == nil || book.Wanted.Empty() {
		return nil
	}
	of := plan.PendingRead{Window: span.Range{From: book.Cutoff, To: p.readClock().Latest}, Parts: book.Parts}
	err := p.aside(ctx, p.ahead, of, "revise", func(_ *read, task sources.Task) error {
		return p.stream.Revise(ctx, sources.ReviseRequest{Fetched: book.Read(), Task: task})
	})
	if err != nil {
		return err
	}
	return p.tables.RemoveDue(p.accepting)
}

// repair reads again the parts of the ranges that differ, and returns those that are not known to agree afterwards.
func (p *windowedPass) repair(ctx context.Context, ranges span.Ranges) (span.Ranges, error) {
	first := &comparison{pass: p.pass, ahead: p.ahead, scrutiny: trustCounts, locate: true, settled: p.planner.Unsettled()}
	err := first.run(ctx, ranges)
	differing := first.differing()
	if err != nil || len(differing) == 0 {
		return nil, err
	}
	p.log.Info(fmt.Sprintf("the source's counts differ in %s (%s in all); reading again", show.Plural(int64(len(differing)), "range"), show.Duration(differing.Length())))
	err = p.readAgain(ctx, func(b *plan.Bookmark) {
		b.ReadAgain(differing)
		if first.byKey {
			p.planner.Counted(b, ranges.Without(differing...)) // It was paid for, whatever becomes of the reads.
		}
	})
	if err != nil || first.byKey {
		return differing, err
	}
	second, disputed := &comparison{pass: p.pass, ahead: p.ahead, scrutiny: explainAll}, p.tables.Bookmark().Disputed()
	err = second.run(ctx, differing.Without(disputed...))
	return second.differing().With(disputed...), err
}

// readBlindly stands in for a count that cannot be had, once a day.
func (p *windowedPass) readBlindly(ctx context.Context, stale span.Ranges, cause error) error {
	p.warnUncountable(cause, "the last "+show.Duration(p.ahead.Windows.Counting.Unsettled)+" are read again daily instead")
	return p.readAgain(ctx, func(b *plan.Bookmark) {
		b.Uncountable, b.CountedAt = uncountableReason(cause), (time.Time{})
		if len(stale) > 0 {
			b.ReadAgain(stale)
			p.planner.Counted(b, nil)
		}
	})
}

func (p *pass) warnUncountable(cause error, instead string) {
	if p.tables.Bookmark().Uncountable == "" {
		p.log.Warn("the source's counts cannot be used (" + uncountableReason(cause) + "), so " + instead)
	}
}

func uncountableReason(err error) string {
	if known, ok := errors.AsType[*problem.Problem](err); ok {
		return known.What
	}
	return err.Error()
}

func (p *windowedPass) readAgain(ctx context.Context, mark func(*plan.Bookmark)) error {
	if err := p.tables.Update(nil, mark); err != nil {
		return err
	}
	for p.step(ctx) {
	}
	return p.consolidate(ctx, p.stop)
}

// lookBackWhole follows a read of what has changed, which cannot show a deletion. It reports whether to read the stream whole.
func (p *pass) lookBackWhole(ctx context.Context, ahead sources.Plan) (bool, error) {
	c := &comparison{pass: p, ahead: ahead}
	err := c.run(ctx, nil)
	book := p.tables.Bookmark()
	daily := p.readClock().Latest.Sub(book.CountedAt).Abs() >= plan.Daily
	switch {
	case errors.Is(err, sources.ErrUncountable):
		return daily, p.noteUncountableWhole(err)
	case err != nil || len(c.differences) == 0:
		return false, err
	}
	// More rows at the source may only be newer than this pass; fewer are deletions.
	d := c.differences[0]
	return daily || (len(book.PendingDeletions) == 0 && book.Uncountable == "" && d.Source < book.WithKnownDifferences(sources.RowCount{Rows: d.File}).Rows), nil
}

func (p *pass) noteUncountableWhole(cause error) error {
	p.warnUncountable(cause, "the stream is read whole daily instead")
	return p.tables.Update(nil, func(b *plan.Bookmark) { b.Uncountable = uncountableReason(cause) })
}

// noteWholeRead takes what differs just after a whole read as a surplus, so that only a change in it costs another.
func (p *pass) noteWholeRead(ctx context.Context, ahead sources.Plan) error {
	c := &comparison{pass: p, ahead: ahead}
	err := p.tables.RemoveDue(p.accepting)
	if err == nil {
		err = p.tables.Update(nil, func(b *plan.Bookmark) {
			b.KnownDifferences, b.CountedAt = nil, p.readClock().Latest.Truncate(time.Second)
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
	// Fewer rows than were just sent are no surplus, and would pass for agreement ever after.
	if d := c.differences; len(d) > 0 && d[0].Source < d[0].File && len(p.tables.Bookmark().PendingDeletions) == 0 {
		return p.noteUncountableWhole(errors.New("it counts fewer rows than it sends"))
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) {
		b.Uncountable = ""
		if len(c.differences) > 0 && len(b.PendingDeletions) == 0 {
			b.NoteDifference(sources.RowCount{Rows: c.differences[0].Source}, sources.RowCount{Rows: c.differences[0].File})
		}
	})
}
