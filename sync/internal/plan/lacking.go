package plan

import (
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Lacking is what an extract would have to read or compare if it had only a lender's rows. It comes with the extract's bookmark.
func Lacking(rules Rules, lender *Bookmark, plan sources.Plan, clock ClockReading, entities bool) (b *Bookmark, lacking span.Ranges) {
	b = (&Bookmark{Kind: sources.Windowed}).Clone()
	wanted, _ := Wanted(rules, b, plan, clock)
	Borrow(b, lender, plan, wanted, entities)
	if includesAll(lender.Parts, plan.Parts.Names) {
		b.Expired = lender.Expired
	}
	pass := NewPass(rules, &Sizer{})
	pass.Open(b, plan, clock)
	return b, pass.Due(b).With(pass.Doubted(b)...)
}

// Tail is the time that a sync has read provisionally for the plan's parts, and so much after it.
// A sync that has stopped at its end date has none.
func Tail(b *Bookmark, plan sources.Plan, after time.Duration) span.Ranges {
	if len(b.Provisional) == 0 || !includesAll(b.Parts, plan.Parts.Names) {
		return nil
	}
	end := b.Provisional[len(b.Provisional)-1].To
	if b.Wanted.To.Add(after).Before(b.LastPass) {
		return b.Provisional
	}
	return b.Provisional.With(span.Range{From: end, To: end.Add(after)})
}
