package sync

import (
	"errors"
	"fmt"
	"time"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

func spentQuota(err error) (*sources.BudgetSpent, bool) {
	spent, is := errors.AsType[*sources.BudgetSpent](err)
	return spent, is && spent.Quota
}

func (p *windowedPass) detouring() bool { return p.clock.Now().Before(p.detourUntil) }

// takeDetour takes the detour until the quota is reset, if that is what the error waits for.
func (p *windowedPass) takeDetour(err error) (taken bool) {
	spent, is := spentQuota(err)
	if !is || !p.ahead.Metered.Fallback.On || !spent.Until.After(p.clock.Now()) {
		return false
	}
	if d := p.ahead.Metered.Fallback; !p.detouring() {
		p.log.Warn(fmt.Sprintf("%s; going on through %s%s", spent.Reason, d.Through, without(d)))
	}
	p.detourUntil = spent.Until
	return true
}

func without(d sources.Fallback) string {
	if d.Lacks == "" {
		return ""
	}
	return ", without " + d.Lacks
}

// unlessDetoured leaves a comparison that the quota cannot pay for to a later pass: by the detour it would cost as much as a read.
func (p *windowedPass) unlessDetoured(err error) error {
	if _, is := spentQuota(err); !is || !p.ahead.Metered.Fallback.On || len(p.planner.Due(p.tables.Bookmark())) > 0 {
		return err
	}
	p.log.Warn("the comparison with the source's counts is left to a pass that has quota")
	return nil
}

// offerDetour notes what the rest would cost, if the pass is parked for want of the quota.
func (p *windowedPass) offerDetour() error {
	d, book := p.ahead.Metered.Fallback, p.tables.Bookmark()
	left := p.planner.Due(book)
	if _, is := spentQuota(p.stop); !is || d.Key == "" || d.On || len(left) == 0 {
		return p.stop
	}
	calls, known := detourCalls(p.ahead, book, p.tables.Own.Rows.Load(), left)
	price := "about " + show.Plural(calls, "call")
	if !known {
		price = fmt.Sprintf("%s and one per %d rows", price, d.RowsPerCall)
	}
	offer := Offer{Key: d.Key, Text: fmt.Sprintf("%s can read the %s left for %s%s", d.Through, show.Duration(left.Length()), price, without(d))}
	p.log.Warn(offer.String())
	if err := p.tables.Update(nil, func(b *plan.Bookmark) { b.Offer = offer }); err != nil {
		return err
	}
	return p.stop
}

// detourCalls takes what is left to be as dense as what is held. If nothing is, it counts no rows.
func detourCalls(ahead sources.Plan, book *plan.Bookmark, storedRows int64, left span.Ranges) (calls int64, known bool) {
	d := ahead.Metered.Fallback
	for _, r := range left {
		windows := 1 + max(int64(r.Length()/ahead.Windows.Size.Longest), book.Cost(r.Length())/d.WindowBytes)
		calls += windows * int64(d.CallsPerWindow)
	}
	held := book.Read().Length()
	known = held >= time.Hour && storedRows > 0
	if known {
		calls += int64(float64(storedRows)*left.Length().Hours()/held.Hours()) / int64(d.RowsPerCall)
	}
	return calls, known
}
