package plan

import (
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Remainder is the time before Until, in which windows ask when rows were created and not when they changed.
// Every row was created before Until or has changed since, so the two together make the table whole.
type Remainder struct {
	// Part is the name under which its coverage is kept.
	Part  string    `json:"part"`
	Until time.Time `json:"until"`
}

// renamed is the same piece of another part.
func renamed(part, whole string) string { return whole + strings.TrimPrefix(part, wholeOf(part)) }

func (r Remainder) parts(selected []string) (parts []string) {
	for _, part := range partsOrAll(selected) {
		parts = append(parts, renamed(part, r.Part))
	}
	return parts
}

// remainder is the wanted time that belongs to it.
func (c *Coverage) remainder() span.Range {
	if c.Remainder.Part == "" {
		return span.Range{}
	}
	return c.Wanted.Until(c.Remainder.Until)
}

// InRemainder reports whether a window belongs to the remainder.
func (c *Coverage) InRemainder(window span.Range) bool {
	return c.Remainder.Part != "" && window.From.Before(c.Remainder.Until)
}

// closeRemainder notes that, with all of the remainder read, the table has every row that last changed in that time too.
func (c *Coverage) closeRemainder() {
	older := c.remainder()
	if older.Empty() {
		return
	}
	for _, part := range partsOrAll(c.Parts) {
		if len(span.Ranges{older}.Without(c.heldFor(renamed(part, c.Remainder.Part))...)) == 0 {
			c.Covered[part] = c.Covered[part].With(older)
		}
	}
}

func (c *Coverage) dueOfRemainder(running []Running) span.Ranges {
	due := c.missing().With(c.Refetch...).Within(c.remainder())
	for _, r := range running {
		due = due.Without(r.Window)
	}
	return due
}

// nextOfRemainder waits for all other reads to end. Its windows are as long as can be, since they take little of a quota.
func (p *Pass) nextOfRemainder(b *Bookmark, running []Running) (PendingRead, bool) {
	due := b.dueOfRemainder(running)
	if len(due) == 0 || slices.ContainsFunc(running, func(r Running) bool { return !b.InRemainder(r.Window) }) {
		return PendingRead{}, false
	}
	gap := due[len(due)-1]
	window := gap.Since(gap.To.Add(-p.sizer.limit().Truncate(p.sizer.Align)))
	return PendingRead{Lane: sources.Backfill, Window: window, Parts: b.Parts, Settled: window, Repeats: b.Refetch.Within(window)}, true
}
