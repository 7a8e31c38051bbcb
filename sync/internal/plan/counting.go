package plan

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

const (
	// Daily is a little under a day, so that a daily job never just misses it.
	Daily = 23 * time.Hour
	// CountShare is how many times less than a read a count is charged, at least.
	CountShare = 5
)

// unsettledAt is where the vendor's changes end. Counting on every pass moves it by whole days.
func unsettledAt(upperBound time.Time, c sources.Counting) time.Time {
	if from := upperBound.Add(-c.Unsettled); c.Every > 0 {
		return from
	}
	return upperBound.Add(-c.Unsettled).Truncate(day)
}

// ToCount is what the pass should compare now. It reaches back from the previous comparison, so
// that every instant is compared once more when it has settled. stale is the part that this pass has not read.
func (p *Pass) ToCount(b *Bookmark) (all, stale span.Ranges) {
	c := p.plan.Windows.Counting
	if b.Uncountable != "" {
		c.Every = max(c.Every, Daily)
	}
	if c.Unsettled == 0 || p.upperBound.Sub(b.CountedAt) < c.Every {
		return nil, nil
	}
	all = b.Countable().Within(b.Wanted.Since(b.Unsettled)).Without(b.Disputed()...)
	stale = all.Within(p.heldBefore...)
	if c.Every > 0 && stale == nil {
		return nil, nil
	} else if c.Every > 0 {
		// In one piece if possible, since each may cost an export.
		all = all.Within(span.Range{From: stale[0].From, To: stale[len(stale)-1].To})
	}
	return all.With(p.weekly(b)...), stale
}

// weekly is the settled time to compare as well, in the first comparison of each week since the cutoff.
func (p *Pass) weekly(b *Bookmark) span.Ranges {
	const week = 7 * day
	if b.Uncountable != "" || p.upperBound.Sub(b.Cutoff)/week <= max(b.CountedAt.Sub(b.Cutoff), 0)/week {
		return nil
	}
	older := span.Range{From: p.upperBound.Add(-p.plan.Windows.Counting.Weekly).Truncate(day), To: b.Unsettled}
	// A comparison that a day's quota cannot pay for would start over every day.
	for quota := p.plan.Metered.Quota; quota != nil && b.Cost(older.Length())/CountShare > quota.Daily()/4; {
		older.From = older.From.Add(day)
	}
	return b.Countable().Within(older).Within(p.heldBefore...).Without(b.Disputed()...)
}

// Unsettled is where the next comparison will begin, once this one has ended.
func (p *Pass) Unsettled() time.Time { return unsettledAt(p.upperBound, p.plan.Windows.Counting) }

// Counted ends a comparison. What agreed and has settled is confirmed.
func (p *Pass) Counted(b *Bookmark, agreed span.Ranges) {
	b.CountedAt, b.Unsettled = p.upperBound, p.Unsettled()
	b.Confirm(agreed.Within(span.Range{To: b.Unsettled}), p.upperBound)
	oldest := earlier(b.Unsettled, p.upperBound.Add(-p.plan.Windows.Counting.Weekly).Truncate(day))
	b.KnownDifferences = slices.DeleteFunc(b.KnownDifferences, func(s KnownDifference) bool { return !s.Window.To.After(oldest) })
}

// CountWindows cuts ranges into the windows of single counts.
func (c *Coverage) CountWindows(ranges span.Ranges, plan sources.Plan) (windows []PendingRead) {
	for _, r := range ranges {
		for !r.Empty() {
			next := PendingRead{Lane: sources.Incremental, Window: r.Until(r.From.Add(cmp.Or(plan.Windows.Counting.Longest, plan.Windows.Size.Longest))), Parts: c.Parts}
			if r.From.Before(c.Cutoff) {
				next.Lane = sources.Backfill
			}
			if c.InRemainder(r) {
				next.Window = next.Window.Until(c.Remainder.Until)
			}
			windows, r = append(windows, next), r.Since(next.Window.To)
		}
	}
	return windows
}
