package plan

import (
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
)

// In format 2, extracts wrote to the sync's table and shared its coverage. Their own bookmark was its Format2Extract.

// OnlyExtracted is true of a table that such extracts have filled, and no sync.
func OnlyExtracted(b *Bookmark) bool {
	return b.Format2Extract != nil && !b.began() && b.Failure == nil
}

// ForgetFormat2Extract follows the moving of their rows to tables of their own.
func ForgetFormat2Extract(b *Bookmark) {
	if old := b.Format2Extract; old != nil {
		b.Abandoned = append(b.Abandoned, old.Abandoned...)
		for _, r := range old.Pending {
			b.Abandoned = append(b.Abandoned, r.Position)
		}
	}
	b.Format2Extract = nil
}

// Strays are the events that extracts have left in the sync's table.
type Strays struct {
	// Partial are the ranges outside what the sync wants that hold only some of its parts, or only some of a day.
	Partial span.Ranges
	// Wider means that extracts have read parts that the sync leaves out. Foreign is where those are covered.
	Wider   bool
	Foreign span.Ranges
}

// FindStrays goes by the parts and the range that the sync wants now.
func FindStrays(b *Bookmark, parts []string, wanted span.Range) (s Strays) {
	extracted := span.Ranges{}.With(b.Format2Extract.Wanted)
	s.Wider = !includesAll(parts, b.Format2Extract.Parts)
	for _, c := range b.Checks {
		extracted, s.Wider = extracted.With(c.Ranges...), s.Wider || !includesAll(parts, c.Parts)
	}
	held, kept := b.heldForAll(parts), span.Ranges{}.With(wanted, b.Wanted)
	for _, r := range held.With(kept...) {
		kept = kept.With(span.Range{From: r.From.Add(day - time.Second).Truncate(day), To: r.To.Truncate(day)})
	}
	s.Partial = extracted.With(b.anyCoverage().Without(held...)...).Without(kept...)
	for part, covered := range b.Covered {
		if s.Wider && !includes(parts, part) {
			s.Foreign = s.Foreign.With(covered...)
		}
	}
	return s
}

// Inherit gives an extract's bookmark the coverage of the rows that are copied to its table.
func Inherit(b, synced *Bookmark, parts []string, copied span.Ranges) {
	for part, covered := range synced.Covered {
		if includes(parts, part) {
			cover(b, synced, []string{part}, covered.Within(copied...))
		}
	}
	b.Account, b.Divided = synced.Account, true
}

// Disown takes the strays out of the sync's coverage.
func (c *Coverage) Disown(s Strays, parts []string) {
	for _, part := range parts {
		c.Covered[part] = c.heldFor(part)
	}
	for part, covered := range c.Covered {
		c.Covered[part] = covered.Without(s.Partial...)
		if s.Wider && !includes(parts, part) {
			delete(c.Covered, part)
		}
	}
}

// FieldChoice is an extract of some of an entity's fields.
type FieldChoice struct {
	Parts, Fields []string
	// Alone is the time in which the sync's table may have rows that only it has read.
	Alone span.Ranges
	// Held is its coverage, if every row in the table has its fields.
	Held span.Ranges
}

// FieldChoices lists the extracts that lacked some of the fields that the sync had.
func FieldChoices(b *Bookmark) (choices []FieldChoice) {
	var synced span.Ranges
	if b.began() {
		synced = b.held()
	}
	for _, c := range append([]Check{{Parts: b.Format2Extract.Parts, Ranges: span.Ranges{}.With(b.Format2Extract.Wanted)}}, b.Checks...) {
		ranges := c.Ranges.With(b.heldForAll(c.Parts)...).Without(synced...)
		if len(c.Parts) == 0 || !strings.Contains(c.Parts[0], "/") || len(ranges) == 0 || (b.began() && includesAll(c.Parts, b.Parts)) ||
			slices.ContainsFunc(choices, func(one FieldChoice) bool { return slices.Equal(one.Parts, c.Parts) }) {
			continue
		}
		// An entity may be dated before the change under which it was read.
		choice := FieldChoice{Parts: c.Parts, Alone: span.Ranges{{From: time.Unix(0, 0).UTC(), To: ranges[len(ranges)-1].To}}.Without(synced...)}
		for _, part := range c.Parts {
			_, field, _ := strings.Cut(part, "/")
			choice.Fields = append(choice.Fields, field)
		}
		if !b.began() || includesAll(b.Parts, c.Parts) {
			choice.Held = b.heldForAll(c.Parts)
		}
		choices = append(choices, choice)
	}
	return choices
}

// DisownFields takes out of the sync's coverage what only such extracts had read.
func DisownFields(b *Bookmark, choices []FieldChoice) {
	for _, c := range choices {
		for _, part := range c.Parts {
			b.Covered[part] = b.Covered[part].Without(c.Alone...)
			if len(b.Covered[part]) == 0 || !slices.Contains(b.Parts, part) {
				delete(b.Covered, part)
			}
		}
	}
	// With few fields, a row of the sync's own may have looked as blank as theirs.
	if len(choices) > 0 && b.began() && b.Selection != "" {
		b.ReadAgain(b.held())
	}
}

// InheritFields gives the bookmark of one choice's table its coverage.
func InheritFields(b, synced *Bookmark, c FieldChoice) {
	cover(b, synced, c.Parts, c.Held)
	b.Account, b.Divided = synced.Account, true
}
