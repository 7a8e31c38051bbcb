package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// Fields is what a stream that names its fields remembers of them.
type Fields struct {
	// Known are those that coverage holds for. Formats 1 and 2 did not note them.
	Known []string `json:"known,omitempty"`
	// RefillUntil ends the time whose stored rows lacked a field.
	RefillUntil time.Time `json:"refill_until,omitzero"`
}

// Stored is what the file tells of the fields in a stream's rows.
type Stored struct {
	// Original are the fields that the table was made with, or nil if that is not known.
	Original []string
	// Readmitted were kept out of stored rows, and are excluded no longer.
	Readmitted sources.Exclusion
}

// Refills reports whether a window is read for a field that stored rows lack.
func (b *Bookmark) Refills(r PendingRead) bool {
	return r.Lane == sources.Backfill && r.Window.From.Before(b.Fields.RefillUntil)
}

// NoteFields comes before a pass is opened. If stored rows lack some of the fields that it is to read,
// it forgets what was read, and returns those.
func (b *Bookmark) NoteFields(declared []row.Column, plan sources.Plan, excluded sources.Exclusion, stored Stored) (lacking []string) {
	lacking = stored.Readmitted
	var added []string
	if plan.Closed {
		lacking = slices.DeleteFunc(row.NamesOf(row.MergeColumns(declared, plan.Columns, plan.Offered)), func(name string) bool { return !stored.Readmitted.Reaches(name) })
		selected, known := row.NamesOf(excluded.Without(plan.Columns)), b.Fields.Known
		if known == nil && stored.Original != nil && claims(b, "") {
			known = stored.Original
		} else if known == nil {
			known = selected
		}
		added = slices.DeleteFunc(slices.Clone(selected), func(name string) bool { return slices.Contains(known, name) })
		lacking = append(lacking, slices.DeleteFunc(slices.Clone(added), func(name string) bool { return !claims(b, name) })...)
		// One that is left out of the selection stays known: the coverage of its piece tells what it has missed.
		left := slices.DeleteFunc(row.NamesOf(excluded.Without(plan.Offered)), func(name string) bool { return !slices.Contains(known, name) })
		b.Fields.Known = sorted(append(selected, left...))
	}
	until := later(b.Wanted.To, b.Fields.RefillUntil)
	if len(lacking) > 0 {
		b.Restart()
	}
	if len(lacking)+len(added) > 0 {
		b.Fields.RefillUntil = until
	}
	return sorted(lacking)
}

// claims reports whether anything that was read would pass for having the field. Whole parts do for any.
func claims(b *Bookmark, field string) bool {
	parts := slices.Collect(maps.Keys(b.Covered))
	for _, r := range b.Pending {
		parts = append(parts, partsOrAll(r.Parts)...)
	}
	return slices.ContainsFunc(parts, func(part string) bool { return part == wholeOf(part) || strings.HasSuffix(part, "/"+field) })
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
