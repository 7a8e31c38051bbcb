package plan

import (
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

const day = 24 * time.Hour

func (b *Bookmark) heldFor(part string) span.Ranges {
	return b.Covered[part].With(slices.Concat(b.Covered[wholeOf(part)], b.Covered[everyPart])...)
}

// held is what the table holds for every part of the current selection.
func (b *Bookmark) held() span.Ranges {
	held := b.heldForAll(b.Parts)
	if older := b.remainder(); len(span.Ranges{}.With(older).Without(held...)) > 0 {
		return held.Without(older).With(b.heldForAll(b.Remainder.parts(b.Parts)).Within(older)...)
	}
	return held
}

func (b *Bookmark) heldForAll(parts []string) span.Ranges {
	parts = partsOrAll(parts)
	held := b.heldFor(parts[0])
	for _, part := range parts[1:] {
		held = held.Within(b.heldFor(part)...)
	}
	return held
}

// Read is all that the table has rows of, the provisional tail too.
func (b *Bookmark) Read() span.Ranges { return b.held().With(b.Provisional...).Within(b.Wanted) }

// missing is the wanted range minus the covered ones. It includes the recent
// tail, which never counts as covered.
func (b *Bookmark) missing() span.Ranges {
	return span.Ranges{b.Wanted}.Without(b.held()...).Without(b.Expired...)
}

// due is what a lane has to read.
func (b *Bookmark) due(lane sources.Lane) span.Ranges {
	due := b.missing().With(b.Refetch...).Without(b.remainder())
	if lane == sources.Backfill {
		return due.Within(b.Wanted.Until(b.Cutoff))
	}
	return due.Within(b.Wanted.Since(b.Cutoff)).With(b.Lookback.Within(b.Wanted).Without(b.remainder())...)
}

// partsLacking narrows the selection to what a window would add.
func (b *Bookmark) partsLacking(window span.Range) []string {
	return slices.DeleteFunc(slices.Clone(b.Parts), func(part string) bool {
		return len(span.Ranges{window}.Without(b.heldFor(part)...)) == 0
	})
}

// shortOfHeld ends a window, from its newer end, where a day or more that is held for one part begins or ends.
// The part is then not paid for again with the others.
func (b *Bookmark) shortOfHeld(window span.Range) span.Range {
	for _, part := range b.Parts {
		if part != wholeOf(part) {
			continue // Pieces of a row cost little beside another export.
		}
		for _, held := range b.Covered[part] {
			switch {
			case held.Intersect(window).Length() < day:
			case held.To.Before(window.To):
				window.From = held.To
			default:
				window = window.Since(held.From)
			}
		}
	}
	return window
}

// Timeline is as sync.Timeline.
type Timeline struct {
	Wanted                                                 span.Range
	Cutoff                                                 time.Time
	Held, Provisional, Expired, Gaps, Again, PartlyExpired span.Ranges
	ShortLived                                             string
	Confirmed                                              []Confirmation
}

// Timeline is what the user is told, which leaves out of Held whatever is only partly true.
func (b *Bookmark) Timeline() Timeline {
	held := b.held()
	t := Timeline{
		Wanted:      b.Wanted,
		Cutoff:      b.Cutoff,
		Held:        held,
		Provisional: b.Provisional.Without(held...),
		Expired:     b.Expired.Without(held...),
		Again:       b.Refetch,
		Confirmed:   b.Confirmed,
		Gaps:        b.missing().Without(b.Provisional...),
	}
	if doubt := b.Clock.Doubt; doubt != nil && !doubt.Shown.IsZero() {
		t.Held = held.Within(span.Range{To: doubt.Shown})
		t.Provisional = t.Provisional.With(held.Without(t.Held...)...)
	}
	switch faded := b.PartlyExpired.Within(t.Held...); {
	case faded.Length() < time.Hour: // No vendor's purge is that exact, and a start of 90d always grazes it.
	case b.ShortLived.All:
		t.Held, t.Expired = t.Held.Without(faded...), t.Expired.With(faded...)
	case b.ShortLived.What != "":
		t.PartlyExpired, t.ShortLived = faded, b.ShortLived.What
	}
	return t
}

// bounds are the times that one pass works to.
type bounds struct {
	// upperBound is the upper bound; nothing from settled on counts as covered.
	upperBound, settled time.Time
}

// open sets the bookmark up for a pass. A zero end means none.
func (b *Bookmark) open(at bounds, plan sources.Plan, end time.Time) {
	b.Wanted = span.Range{From: b.StartAt, To: at.upperBound}
	if plan.Remainder == "" && !plan.From.IsZero() && plan.From.Before(b.StartAt) {
		b.Wanted.From = plan.From.UTC().Truncate(time.Second)
	}
	b.placeRemainder(plan, at.settled)
	if !end.IsZero() {
		b.Wanted = b.Wanted.Until(end)
	}
	b.choose(plan)
	// A longer lag takes back what a shorter one had settled.
	b.takeBack(at.settled)
	b.LookbackAt, b.RefetchAt = earlier(b.LookbackAt, at.upperBound), earlier(b.RefetchAt, at.upperBound)
	b.Provisional = b.Provisional.Within(b.Wanted.Since(at.settled))
	b.Refetch = b.Refetch.With(b.latestAwaitingUser()...)
	b.Refetch, b.Lookback = b.Refetch.Within(b.Wanted), b.Lookback.Within(b.Wanted)
	b.abandon(func(r PendingRead) bool { return r.Window.Intersect(b.Wanted).Empty() || !overlap(r.Parts, b.Parts) })

	if b.Cutoff.IsZero() {
		b.Cutoff, b.RefetchAt = at.settled, at.upperBound
		if plan.ReadAllAgain {
			b.Refetch = b.held().Within(b.Wanted) // A new selection starts a round.
		}
	} else if plan.Lookback > 0 && at.upperBound.Sub(b.LookbackAt) >= day {
		b.lookBack(at, plan.Lookback)
	}
	b.Lookback = b.Lookback.Without(b.remainder())
	b.closeRemainder()
}

// lookBack reaches back from the previous look-back rather than from now, so
// that every instant is read once more when it is at least that old.
func (b *Bookmark) lookBack(at bounds, length time.Duration) {
	since := b.LookbackAt
	if since.IsZero() {
		since = b.Cutoff
	}
	b.Lookback = b.Lookback.With(b.held().Within(b.Wanted.Since(since.Add(-length).Truncate(time.Second)))...)
	b.LookbackAt = at.upperBound
}

// readAllAgain starts another round over the whole range, unless one is
// unfinished: a round that needs several days of quota must get to its end.
// left is what the last pass had yet to read. Anything else that is due is new, and no part of a round.
func (b *Bookmark) readAllAgain(at bounds, notBefore time.Duration, left span.Ranges) {
	if len(b.due(sources.Backfill).Within(left...)) == 0 && at.upperBound.Sub(b.RefetchAt) >= notBefore {
		b.Refetch, b.RefetchAt, b.Cutoff = b.held().Within(b.Wanted), at.upperBound, at.settled
	}
}

// complete records a finished window. Nothing else adds to coverage.
func (b *Bookmark) complete(r PendingRead, outcome sources.Outcome) {
	b.DropPending(r.ID)
	if b.InRemainder(r.Window) {
		r.Parts = b.Remainder.parts(r.Parts)
	}
	defer b.closeRemainder()
	b.PartlyExpired = b.PartlyExpired.With(span.Ranges{r.Settled.Until(outcome.ShortLivedFrom)}.Without(b.heldForAll(r.Parts)...)...)
	for _, part := range partsOrAll(r.Parts) {
		b.Covered[part] = b.Covered[part].With(r.Settled.Since(outcome.KeptFrom))
	}
	b.Expired = b.Expired.With(r.Settled.Until(outcome.KeptFrom))
	if len(r.Parts) == 0 || slices.Equal(r.Parts, b.Parts) {
		b.Provisional = b.Provisional.With(r.Window.Since(r.Settled.To))
	}
	b.Refetch, b.Lookback = b.Refetch.Without(r.Repeats...), b.Lookback.Without(r.Repeats...)
}
