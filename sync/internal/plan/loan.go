package plan

import (
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// A stream's table and those of its extracts never share rows. What one holds whole for the other's selection is copied:
// to an extract for as long as it runs, and to the sync for good.

// Loan is the coverage that an extract has only from copies of another table's rows.
type Loan struct {
	Parts  []string    `json:"parts,omitempty"`
	Ranges span.Ranges `json:"ranges,omitempty"`
}

// Wanted is the range that a pass would want if it opened now. It comes with a copy of the bookmark, opened so.
func Wanted(rules Rules, b *Bookmark, plan sources.Plan, clock ClockReading) (wanted span.Range, opened *Bookmark) {
	opened = b.Clone()
	NewPass(rules, &Sizer{}).Open(opened, plan, clock)
	return opened.Wanted, opened
}

// lendable is what the table holds for all of some parts, and is not due to read again.
func lendable(b *Bookmark, parts []string) span.Ranges {
	held := b.heldForAll(parts).Without(b.Loan.Ranges...).Without(b.Refetch...).Without(b.Disputed()...)
	// A table that is whole since the oldest row lacks nothing earlier.
	if oldest := b.Wanted.From; b.Remainder.Part != "" && len(span.Ranges{{From: oldest, To: b.Remainder.Until.Add(time.Second)}}.Without(held...)) == 0 {
		held = held.With(span.Range{From: time.Unix(0, 0).UTC(), To: oldest})
	}
	if doubt := b.Clock.Doubt; doubt != nil && !doubt.Shown.IsZero() {
		return held.Within(span.Range{To: doubt.Shown})
	}
	return held
}

// HasFields reports whether every row in a table of entities was read with the fields that the plan selects.
func HasFields(b *Bookmark, plan sources.Plan) bool {
	if plan.Offered == nil {
		return true
	}
	// Format 1 did not note which fields it had read.
	if !b.Divided || !includesAll(b.Parts, plan.Parts.Names) || len(b.missing().Within(b.Wanted.Until(b.Fields.RefillUntil)).Without(b.Provisional...)) > 0 {
		return false
	}
	whole := b.heldForAll(plan.Parts.Names)
	for part, covered := range b.Covered {
		if strings.Contains(part, "/") && len(covered.Without(whole...)) > 0 {
			return false
		}
	}
	return true
}

// KnowsFields reports whether the table's coverage holds for every field that the plan selects. stored are the fields that
// it was made with, which a bookmark of format 2 has to go by.
func KnowsFields(b *Bookmark, plan sources.Plan, excluded sources.Exclusion, stored []string) bool {
	if b.Fields.Known != nil {
		stored = b.Fields.Known
	}
	return !plan.Closed || stored == nil || !slices.ContainsFunc(excluded.Without(plan.Columns), func(c row.Column) bool { return !slices.Contains(stored, c.Name) })
}

// Borrow adds to an extract's bookmark what a lender holds of the wanted range, and returns where the lender's rows are to be copied.
// What the extract has read since the lender's last pass is newer, and stays.
func Borrow(b, lender *Bookmark, plan sources.Plan, wanted span.Range, entities bool) (copied span.Ranges) {
	// Repaying removes events, so a loan stays clear of any that were paid for.
	own := b.heldForAll(plan.Parts.Names)
	if !entities {
		own = b.anyCoverage()
		for _, r := range b.Pending {
			own = own.With(r.Window)
		}
	}
	copied = lendable(lender, plan.Parts.Names).Within(wanted).Without(b.Loan.Ranges...)
	for _, c := range b.Checks {
		if c.At.After(lender.LastPass) && includesAll(c.Parts, plan.Parts.Names) {
			copied = copied.Without(c.Ranges.Within(b.heldForAll(plan.Parts.Names)...)...)
		}
	}
	if len(copied) > 0 {
		cover(b, lender, plan.Parts.Names, copied)
		b.Refetch = b.Refetch.Without(copied...)
		b.Loan = Loan{Parts: plan.Parts.Names, Ranges: b.Loan.Ranges.With(copied.Without(own...)...)}
	}
	return copied
}

// cover takes on another's coverage of some ranges, with what it knows of them.
func cover(b, from *Bookmark, parts []string, ranges span.Ranges) {
	for _, part := range partsOrAll(parts) {
		b.Covered[part] = b.Covered[part].With(ranges...)
		if cutoff, known := from.Cutoffs[wholeOf(part)]; known && b.Cutoffs[wholeOf(part)].IsZero() {
			b.Cutoffs[wholeOf(part)] = cutoff
		}
	}
	b.PartlyExpired = b.PartlyExpired.With(from.PartlyExpired.Within(ranges...)...)
	for _, c := range from.Checks {
		if within := c.Ranges.Within(ranges...); len(within) > 0 && overlap(c.Parts, parts) {
			b.noteCheck(c.Parts, within, c.At)
		}
	}
}

// Repay ends a loan, and returns it.
func Repay(b *Bookmark) Loan {
	loan := b.Loan
	for _, part := range partsOrAll(loan.Parts) {
		if covered, known := b.Covered[part]; known {
			b.Covered[part] = covered.Without(loan.Ranges...)
		}
	}
	b.Loan = Loan{}
	return loan
}

// WantsCursor reports whether an extract of a whole cursor stream should start from the sync's rows and position.
func WantsCursor(b, synced *Bookmark, plan sources.Plan) bool {
	return plan.Selection == "" && synced.Selection == "" && len(synced.Cursor) > 0 &&
		(b.Selection != "" || (len(b.Cursor) == 0 && len(b.Pending) == 0) || (len(b.Pending) == 0 && b.WholeRead.At.Before(synced.LastPass)))
}

// TakeCursor follows WantsCursor.
func TakeCursor(b, synced *Bookmark) {
	b.abandonAll()
	b.Cursor, b.Selection, b.WholeRead, b.PendingDeletions = synced.Cursor, "", WholeRead{}, nil
}

// Offered is what extracts have fetched of a range for all of the sync's parts, and the sync has not been offered before.
func Offered(b *Bookmark, parts []string, wanted span.Range) span.Ranges {
	var read span.Ranges
	for _, c := range b.Checks {
		if !c.Adopted {
			read = read.With(c.Ranges...)
		}
	}
	return lendable(b, parts).Within(wanted).Within(read...)
}

// HandOver notes that the sync has been offered a range, so that it never takes the same rows for a new reading.
func (e *Extracts) HandOver(ranges span.Ranges) {
	var checks []Check
	for _, c := range e.Checks {
		given := c.Ranges.Within(ranges...)
		if c.Adopted || len(given) == 0 {
			checks = append(checks, c)
			continue
		}
		checks = append(checks, Check{Parts: c.Parts, Ranges: given, At: c.At, Adopted: true}, Check{Parts: c.Parts, Ranges: c.Ranges.Without(given...), At: c.At})
	}
	e.Checks = slices.DeleteFunc(checks, func(c Check) bool { return len(c.Ranges) == 0 })
}

// TakeOffered adds to the sync's bookmark what it lacks of an extract's offer, and returns where the rows are to be copied.
// After a restart it takes nothing, since all is to be read again.
func TakeOffered(b, extract *Bookmark, parts []string, offered span.Ranges) (copied span.Ranges) {
	if !b.Restarting {
		copied = offered.Without(b.heldForAll(parts)...)
		cover(b, extract, parts, copied)
	}
	return copied
}
