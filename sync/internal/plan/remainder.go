package plan

import (
	"cmp"
	"maps"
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
func (b *Bookmark) remainder() span.Range {
	if b.Remainder.Part == "" {
		return span.Range{}
	}
	return b.Wanted.Until(b.Remainder.Until)
}

// InRemainder reports whether a window belongs to the remainder.
func (b *Bookmark) InRemainder(window span.Range) bool {
	return b.Remainder.Part != "" && window.From.Before(b.Remainder.Until)
}

// placeRemainder ends it at the start. Once some of it is held its end stays, since changes must be followed from there on.
func (b *Bookmark) placeRemainder(plan sources.Plan, settled time.Time) {
	var next Remainder
	if plan.Remainder != "" && !plan.From.IsZero() && b.StartAt.Before(b.Wanted.To) {
		next = Remainder{Part: plan.Remainder, Until: earlier(b.StartAt, settled).Truncate(time.Second)}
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
				changes := renamed(part, wholeOf(partsOrAll(plan.Parts)[0]))
				b.Covered[changes], b.Covered[part] = b.Covered[changes].With(since...), held.Without(since...)
			}
		}
		b.Cutoffs[next.Part], b.Wanted.From = next.Until, earlier(plan.From.UTC().Truncate(time.Second), next.Until)
	}
	if was := b.Remainder; !was.Until.Equal(next.Until) {
		b.abandon(func(r PendingRead) bool { return r.Window.From.Before(later(was.Until, next.Until)) })
	}
	b.Remainder = next
}

// closeRemainder notes that, with all of the remainder read, the table has every row that last changed in that time too.
func (b *Bookmark) closeRemainder() {
	older := b.remainder()
	if older.Empty() {
		return
	}
	for _, part := range partsOrAll(b.Parts) {
		if len(span.Ranges{older}.Without(b.heldFor(renamed(part, b.Remainder.Part))...)) == 0 {
			b.Covered[part] = b.Covered[part].With(older)
		}
	}
}

func (b *Bookmark) dueOfRemainder(running []Running) span.Ranges {
	due := b.missing().With(b.Refetch...).Within(b.remainder())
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
