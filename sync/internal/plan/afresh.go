package plan

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// afreshKept lets a fresh reading outlast the wait for a day's budget.
const afreshKept = 2 * day

// FreshRead is how far an unanswered question has come that reads everything again.
type FreshRead struct {
	// Selection, Parts, Start and End tell it from another question. At is when it was last asked.
	Selection string        `json:"selection,omitempty"`
	Parts     []string      `json:"parts,omitempty"`
	Start     sources.Start `json:"start,omitzero"`
	End       time.Time     `json:"end,omitzero"`
	At        time.Time     `json:"at"`
	// Done has been read, and no row from it is stamped before Since.
	Done  span.Ranges `json:"done,omitempty"`
	Since time.Time   `json:"since,omitzero"`
}

// beginFreshRead carries on with the fresh reading that the same question began, or begins one. It reports which.
func (b *Bookmark) beginFreshRead(end, now time.Time) (carriesOn bool) {
	a := b.FreshRead
	carriesOn = now.Sub(a.At).Abs() < afreshKept && a.Selection == b.Selection && slices.Equal(a.Parts, b.Parts) &&
		a.Start.Equal(b.Start) && a.End.Equal(end)
	if !carriesOn {
		b.abandon(func(PendingRead) bool { return true })
		b.FreshRead = FreshRead{Selection: b.Selection, Parts: b.Parts, Start: b.Start, End: end}
	}
	b.FreshRead.At = now
	return carriesOn
}

// NoteFreshWindow adds a finished window to a fresh reading, if one is under way. oldest is its earliest stamp, if it has any.
func (b *Bookmark) NoteFreshWindow(r PendingRead, oldest time.Time) {
	if a := &b.FreshRead; !a.At.IsZero() {
		a.Done, a.Since = a.Done.With(r.Settled), earlier(cmp.Or(a.Since, oldest), cmp.Or(oldest, a.Since))
	}
}

// FreshSince is the earliest stamp of a fresh reading's rows. It is zero unless that has read all that is wanted.
func FreshSince(b *Bookmark) time.Time {
	if len(span.Ranges{b.Wanted}.Without(b.FreshRead.Done.With(b.Provisional...)...)) > 0 {
		return time.Time{}
	}
	return b.FreshRead.Since
}
