package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// bounds are the times that one pass works to.
type bounds struct {
	// Nothing is read from upperBound on, and nothing from settled on counts as covered.
	upperBound, settled time.Time
}

// openCoverage sets the bookmark up for a pass. A zero end means none.
func openCoverage(b *Bookmark, at bounds, plan sources.Plan, end time.Time) {
	b.Wanted = span.Range{From: b.StartAt, To: at.upperBound}
	if plan.Parts.Remainder == "" && !plan.Windows.From.IsZero() && plan.Windows.From.Before(b.StartAt) {
		b.Wanted.From = plan.Windows.From.UTC().Truncate(time.Second)
	}
	placeRemainder(b, plan, at.settled)
	if !end.IsZero() {
		b.Wanted = b.Wanted.Until(end)
	}
	chooseParts(b, plan)
	// A longer lag takes back what a shorter one had settled.
	takeBack(b, at.settled)
	b.LookbackAt, b.RefetchAt = earlier(b.LookbackAt, at.upperBound), earlier(b.RefetchAt, at.upperBound)
	b.Provisional = b.Provisional.Within(b.Wanted.Since(at.settled))
	b.Refetch = b.Refetch.With(b.latestAwaitingUser()...)
	b.Refetch, b.Lookback = b.Refetch.Within(b.Wanted), b.Lookback.Within(b.Wanted)
	b.abandon(func(r PendingRead) bool { return r.Window.Intersect(b.Wanted).Empty() || !overlap(r.Parts, b.Parts) })

	if b.Cutoff.IsZero() {
		b.Cutoff, b.RefetchAt = at.settled, at.upperBound
		if plan.Windows.ReadAllAgain {
			b.Refetch = b.held().Within(b.Wanted) // A new selection starts a round.
		}
	} else if plan.Windows.Lookback > 0 && at.upperBound.Sub(b.LookbackAt) >= day {
		b.lookBack(at, plan.Windows.Lookback)
	}
	b.Lookback = b.Lookback.Without(b.remainder())
	b.closeRemainder()
}

// chooseParts moves the bookmark to the plan's selection. It leaves the cutoff zero if the pass is to set one.
func chooseParts(b *Bookmark, plan sources.Plan) {
	divide(b, plan.Parts.Names)
	if !slices.Equal(b.Parts, plan.Parts.Names) {
		if !includesAll(b.Parts, plan.Parts.Names) {
			b.Expired = nil // The vendor may keep the addition for longer.
		}
		b.Parts, b.Provisional, b.BytesPerHour, b.KnownDifferences = plan.Parts.Names, nil, nil, nil
		b.Charged = Charged{}
		// What a new selection lacks is history, to be read newest first.
		b.Cutoff = time.Time{}
	}
	b.ShortLived = shortLived{What: plan.Parts.ShortLived.What, All: plan.Parts.ShortLived.All}
}

// placeRemainder ends it at the start. Once some of it is held its end stays, since changes must be followed from there on.
func placeRemainder(b *Bookmark, plan sources.Plan, settled time.Time) {
	var next Remainder
	if plan.Parts.Remainder != "" && !plan.Windows.From.IsZero() && b.StartAt.Before(b.Wanted.To) {
		next = Remainder{Part: plan.Parts.Remainder, Until: earlier(b.StartAt, settled).Truncate(time.Second)}
		for _, part := range slices.Sorted(maps.Keys(b.Covered)) {
			held := b.Covered[part]
			if wholeOf(part) != next.Part || len(held) == 0 {
				continue
			}
			if b.Cutoffs[next.Part].IsZero() { // Format 1 had the one cutoff.
				b.Cutoffs[next.Part] = earlier(cmp.Or(b.Cutoff, held[0].To), held[0].To)
			}
			next.Until = earlier(b.Cutoffs[next.Part], settled)
			// Formats 1 and 2 kept the later changes under the same name.
			if since := held.Without(span.Range{To: next.Until}); len(since) > 0 {
				changes := renamed(part, wholeOf(partsOrAll(plan.Parts.Names)[0]))
				b.Covered[changes], b.Covered[part] = b.Covered[changes].With(since...), held.Without(since...)
			}
		}
		b.Cutoffs[next.Part], b.Wanted.From = next.Until, earlier(plan.Windows.From.UTC().Truncate(time.Second), next.Until)
	}
	if was := b.Remainder; !was.Until.Equal(next.Until) {
		b.abandon(func(r PendingRead) bool { return r.Window.From.Before(later(was.Until, next.Until)) })
	}
	b.Remainder = next
}

// takeBack ends all coverage, and all that saved reads will add to it, at a time.
func takeBack(b *Bookmark, from time.Time) {
	for part, covered := range b.Covered {
		b.Covered[part] = covered.Within(span.Range{To: from})
	}
	for i := range b.Pending {
		b.Pending[i].Settled = b.Pending[i].Settled.Until(from)
	}
	for root, cutoff := range b.Cutoffs {
		b.Cutoffs[root] = earlier(cutoff, from)
	}
	b.Cutoff = earlier(b.Cutoff, from)
}
