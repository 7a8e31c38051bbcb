package sync

import (
	"time"

	"tapdeck/sources"
)

// next chooses the window to launch: a saved one, then incremental, then
// backfill. A new flight has no ID yet. If there is none because the quota is
// kept for another stream, yield says so.
func (p *windowedPass) next() (f flight, found bool, yield sources.Wait) {
	if p.engine.options.InOrder && p.stream.Entity && len(p.flying) > 0 {
		return f, false, yield
	}
	book := p.book.Load()
	// A saved export may be finished, and loading it costs no more budget.
	if p.stop == nil || isBudget(p.stop) {
		for _, saved := range book.Flights {
			if !p.tried[saved.ID] {
				return saved, true, yield
			}
		}
	}
	if p.stop != nil || p.outdated() {
		return f, false, yield
	}
	if due := p.unplanned(sources.Incremental); len(due) > 0 {
		return p.planFlight(book, p.sizer.cut(due, oldestFirst, book), sources.Incremental), true, yield
	}
	due := p.unplanned(sources.Backfill)
	if len(due) == 0 || !p.incrementalBegun() || (p.sizer.probing(book) && p.inFlight(sources.Backfill) > 0) {
		return f, false, yield
	}
	window := p.sizer.cut(due, newestFirst, book)
	if expiring := p.expiring(book, due); len(expiring) > 0 {
		window = p.sizer.cut(expiring, oldestFirst, book)
		// What would be gone after the next reset cannot wait for another stream.
		if p.signpost.Sub(window.From) > p.plan.ShortLived.KeptFor-2*day {
			return p.planFlight(book, window, sources.Backfill), true, yield
		}
	}
	f = p.planFlight(book, window, sources.Backfill)
	yield, err := p.giveWay(p.plan.Windows.Quota, book.cost(f.Window.Length()))
	p.halt(err)
	return f, yield.Reason == "" && err == nil, yield
}

// expiring is what would lose its short-lived rows while the backfill waits for more quota.
func (p *windowedPass) expiring(book *bookmark, due sources.Ranges) sources.Ranges {
	quota, keptFor := p.plan.Windows.Quota, p.plan.ShortLived.KeptFor
	if quota == nil || keptFor == 0 {
		return nil
	}
	lacking := book.cost(due.Length()) + p.backlogAhead() - max(quota.Left(), 0)
	if lacking <= 0 {
		return nil
	}
	edge := p.signpost.Add(-keptFor).Truncate(p.plan.Windows.Align)
	days := min(lacking/max(quota.Daily(), 1)+2, int64(keptFor/day))
	return due.Within(sources.Range{From: edge, To: edge.Add(time.Duration(days) * day)})
}

func (p *windowedPass) planFlight(book *bookmark, window sources.Range, lane sources.Lane) flight {
	f := flight{
		Lane:    lane,
		Window:  window,
		Parts:   book.Parts,
		Vouches: window.Until(p.settled),
		Repeats: book.Refetch.With(book.Lookback...).Within(window),
	}
	if len(f.Repeats) == 0 {
		f.Parts = book.partsLacking(window)
	}
	return f
}

// unplanned is what a lane has to read and no flight has taken on.
func (p *windowedPass) unplanned(lane sources.Lane) sources.Ranges {
	due := p.book.Load().due(lane).Without(p.tail...)
	for id, r := range p.flying {
		if p.planned[id] || p.engine.options.InOrder {
			due = due.Without(r.plan.Window)
		} else {
			// The tail of an older signpost's window has to be read again anyway.
			due = due.Without(r.plan.Vouches)
		}
	}
	return due
}

func (p *windowedPass) inFlight(lane sources.Lane) (count int) {
	for _, r := range p.flying {
		if r.plan.Lane == lane {
			count++
		}
	}
	return count
}

// incrementalBegun holds the backfill until the newest data has been asked for.
func (p *windowedPass) incrementalBegun() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.flying {
		if r.plan.Lane == sources.Incremental && !r.begun {
			return false
		}
	}
	return true
}
