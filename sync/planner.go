package sync

import (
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
		return p.planFlight(book, due, sources.Incremental), true, yield
	}
	due := p.unplanned(sources.Backfill)
	if len(due) == 0 || !p.incrementalBegun() || (p.sizer.probing(book) && p.inFlight(sources.Backfill) > 0) {
		return f, false, yield
	}
	f = p.planFlight(book, due, sources.Backfill)
	yield, err := p.giveWay(p.plan.Windows.Quota, book.cost(f.Window.Length()))
	p.halt(err)
	return f, yield.Reason == "" && err == nil, yield
}

func (p *windowedPass) planFlight(book *bookmark, due sources.Ranges, lane sources.Lane) flight {
	window := p.sizer.cut(due, lane, book)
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
		if p.planned[id] {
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
