package plan

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// freshReadKept lets a fresh read outlast the wait for a day's budget.
const freshReadKept = 2 * day

// FreshRead is how far an unfinished extract has come that reads everything again.
type FreshRead struct {
	// Selection, Parts, Start and End tell it from another extract. At is when it last ran.
	Selection string        `json:"selection,omitempty"`
	Parts     []string      `json:"parts,omitempty"`
	Start     sources.Start `json:"start,omitzero"`
	End       time.Time     `json:"end,omitzero"`
	At        time.Time     `json:"at"`
	// Done has been read, and no row from it is stamped before Since.
	Done  span.Ranges `json:"done,omitempty"`
	Since time.Time   `json:"since,omitzero"`
}

// beginFreshRead carries on with the fresh read that the same extract began, or begins one. It reports which.
func beginFreshRead(b *Bookmark, end, now time.Time) (carriesOn bool) {
	last := b.FreshRead
	carriesOn = now.Sub(last.At).Abs() < freshReadKept && last.Selection == b.Selection && slices.Equal(last.Parts, b.Parts) &&
		last.Start.Equal(b.Start) && last.End.Equal(end)
	if !carriesOn {
		b.abandonAll()
		b.FreshRead = FreshRead{Selection: b.Selection, Parts: b.Parts, Start: b.Start, End: end}
	}
	b.FreshRead.At = now
	return carriesOn
}

// NoteFreshWindow adds a finished window to a fresh read, if one is under way. oldest is its earliest stamp, if it has any.
func (e *Extracts) NoteFreshWindow(r PendingRead, oldest time.Time) {
	if f := &e.FreshRead; !f.At.IsZero() {
		f.Done, f.Since = f.Done.With(r.Settled), earlier(cmp.Or(f.Since, oldest), cmp.Or(oldest, f.Since))
	}
}

// FreshSince is the earliest stamp of a fresh read's rows. It is zero unless that has read all that is wanted.
func FreshSince(b *Bookmark) time.Time {
	if len(span.Ranges{b.Wanted}.Without(b.FreshRead.Done.With(b.Provisional...)...)) > 0 {
		return time.Time{}
	}
	return b.FreshRead.Since
}
