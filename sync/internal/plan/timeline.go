package plan

import (
	"time"

	"tapdeck/internal/span"
)

// Timeline is a stream's coverage as the user sees it.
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
	switch partly := b.PartlyExpired.Within(t.Held...); {
	case partly.Length() < time.Hour: // No vendor's purge is that exact, and a start of 90d always grazes it.
	case b.ShortLived.All:
		t.Held, t.Expired = t.Held.Without(partly...), t.Expired.With(partly...)
	case b.ShortLived.What != "":
		t.PartlyExpired, t.ShortLived = partly, b.ShortLived.What
	}
	return t
}

// Countable is what may be compared with the source. It leaves out what is expired, provisional or not wanted.
func (b *Bookmark) Countable() span.Ranges { return b.Timeline().Held.Within(b.Wanted) }

// CountableBy adds what is provisional only because of a lead of the server's clock that a new reading bears out.
func (b *Bookmark) CountableBy(clock ClockReading) span.Ranges {
	believed := *b
	if d := b.Clock.Doubt; d != nil && clock.Heard >= d.Heard-clockTolerance {
		believed.Clock.Doubt = nil
	}
	return believed.Countable()
}

// Seal comes before saving. It leaves nothing confirmed that is not held, and returns what is.
func (b *Bookmark) Seal() span.Ranges {
	held := b.Timeline().Held
	b.keepConfirmed(func(r span.Ranges) span.Ranges { return r.Within(held...) })
	var confirmed span.Ranges
	for _, c := range b.Confirmed {
		confirmed = append(confirmed, c.Range)
	}
	b.Unconfirmed = nil
	if confirmed != nil {
		b.Unconfirmed = held.Without(confirmed...)
	}
	return held
}
