package plan

import (
	"time"

	"tapdeck/internal/span"
)

// Timeline is a stream's coverage as the user sees it.
type Timeline struct {
	Wanted span.Range
	// Cutoff parts backfill from incremental.
	Cutoff time.Time
	// Fetched is complete. Provisional was read, but is recent enough to be read
	// again. Expired is no longer kept by the vendor. Gaps is all the rest.
	Fetched, Provisional, Expired, Gaps span.Ranges
	// Again is fetched, and due to be read once more.
	Again span.Ranges
	// PartlyExpired is fetched, except for the rows that ShortLived names.
	PartlyExpired span.Ranges
	ShortLived    string
	// Confirmed are the parts of Fetched that have agreed with the source's own count.
	Confirmed []Confirmation
}

// Timeline is what the user is told, which leaves out of Fetched whatever is only partly true.
func (b *Bookmark) Timeline() Timeline {
	held := b.held()
	t := Timeline{
		Wanted:      b.Wanted,
		Cutoff:      b.Cutoff,
		Fetched:     held,
		Provisional: b.Provisional.Without(held...),
		Expired:     b.Expired.Without(held...),
		Again:       b.Refetch,
		Confirmed:   b.Confirmed,
		Gaps:        b.missing().Without(b.Provisional...),
	}
	if doubt := b.Clock.Doubt; doubt != nil && !doubt.Shown.IsZero() {
		t.Fetched = held.Within(span.Range{To: doubt.Shown})
		t.Provisional = t.Provisional.With(held.Without(t.Fetched...)...)
	}
	switch partly := b.PartlyExpired.Within(t.Fetched...); {
	case partly.Length() < time.Hour: // No vendor's purge is that exact, and a start of 90d always grazes it.
	case b.ShortLived.All:
		t.Fetched, t.Expired = t.Fetched.Without(partly...), t.Expired.With(partly...)
	case b.ShortLived.What != "":
		t.PartlyExpired, t.ShortLived = partly, b.ShortLived.What
	}
	return t
}

// Countable is what may be compared with the source. It leaves out what is expired, provisional or not wanted.
func (b *Bookmark) Countable() span.Ranges { return b.Timeline().Fetched.Within(b.Wanted) }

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
	held := b.Timeline().Fetched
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
