package sync

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// fallback decides when a pass reads its windows by calls, because the daily quota is spent.
type fallback struct {
	clock clock.Clock
	log   *slog.Logger
	// until is when the quota is tried again, after it was found spent.
	until time.Time
}

func (f *fallback) active() bool { return f.clock.Now().Before(f.until) }

func spentQuota(err error) (*sources.BudgetSpent, bool) {
	spent, is := errors.AsType[*sources.BudgetSpent](err)
	return spent, is && spent.Quota
}

// take uses the fallback until the quota is reset, if that is what the error waits for.
func (f *fallback) take(ahead sources.Plan, err error) (taken bool) {
	spent, is := spentQuota(err)
	if !is || !ahead.Metered.Fallback.On || !spent.Until.After(f.clock.Now()) {
		return false
	}
	if d := ahead.Metered.Fallback; !f.active() {
		f.log.Warn(fmt.Sprintf("%s; going on through %s%s", spent.Reason, d.Through, without(d)))
	}
	f.until = spent.Until
	return true
}

func without(d sources.Fallback) string {
	if d.Lacks == "" {
		return ""
	}
	return ", without " + d.Lacks
}

// putOffCount leaves a comparison that the quota cannot pay for to a later pass: by the fallback it would cost as much as a read.
func (f *fallback) putOffCount(ahead sources.Plan, left span.Ranges, err error) error {
	if _, is := spentQuota(err); !is || !ahead.Metered.Fallback.On || len(left) > 0 {
		return err
	}
	f.log.Warn("the comparison with the source's counts is left to a sync that has quota")
	return nil
}

// offer notes what the rest would cost, if the pass has to wait for quota.
func (f *fallback) offer(ahead sources.Plan, tables *commit.Tables, left span.Ranges, stop error) error {
	d, book := ahead.Metered.Fallback, tables.Bookmark()
	if _, is := spentQuota(stop); !is || d.Key == "" || d.On || len(left) == 0 {
		return stop
	}
	calls, known := fallbackCalls(ahead, book, tables.Own.Rows.Load(), left)
	cost := "about " + show.Plural(calls, "call")
	if !known {
		cost = fmt.Sprintf("%s and one per %d rows", cost, d.RowsPerCall)
	}
	offer := Offer{Key: d.Key, Text: fmt.Sprintf("%s can read the %s left for %s%s", d.Through, show.Duration(left.Length()), cost, without(d))}
	f.log.Warn(offer.String())
	if err := tables.Update(nil, func(b *plan.Bookmark) { b.Offer = offer }); err != nil {
		return err
	}
	return stop
}

// fallbackCalls takes what is left to be as dense as what was fetched. If nothing is, it counts no rows.
func fallbackCalls(ahead sources.Plan, book *plan.Bookmark, storedRows int64, left span.Ranges) (calls int64, known bool) {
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
