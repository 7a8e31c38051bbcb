package importer

import (
	"regexp"
	"slices"
	"strings"
)

var (
	year  = regexp.MustCompile(`^(19|20)\d\d$`)
	email = regexp.MustCompile(`^\S+@\S+\.\w+$`)
)

// isData is true of what no one would call a column: numbers other than years, dates and addresses.
func (c cell) isData() bool {
	text := strings.TrimSpace(c.Text)
	if len(text) > maxTypedBytes {
		return false
	}
	return email.MatchString(text) || (!year.MatchString(text) && slices.ContainsFunc(readings, func(r reading) bool { return r.fits(c) }))
}

func (r record) looksLikeData() bool {
	cells := r.filled()
	return len(slices.DeleteFunc(slices.Clone(cells), cell.isData))*2 <= len(cells)
}

// heads is true if the row has a word above a column of data.
func (r record) heads(below []record) bool {
	for i, name := range r.Cells {
		if name.blank() || name.isData() {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(below), func(r record) bool { return i >= len(r.Cells) || r.Cells[i].blank() })
		if len(values) > 0 && !slices.ContainsFunc(values, func(r record) bool { return !r.Cells[i].isData() }) {
			return true
		}
	}
	return false
}

// isSpaced is true of a row typed as "a, b, c".
func (r record) isSpaced() bool {
	return r.extent() > 1 && !slices.ContainsFunc(r.Cells[1:r.extent()], func(c cell) bool { return !strings.HasPrefix(c.Text, " ") })
}

// recursIn is true if one of the rows is no wider than this one, which may then be a row of the table too.
func (r record) recursIn(rows []record) bool {
	return slices.ContainsFunc(rows, func(other record) bool { return other.extent() <= r.extent() && len(other.Cells) <= len(r.Cells) })
}

// findHeader passes over titles: rows that fill little of the table's width, above one that can be its header.
// It is unsure where the first row could as well be a header with a name missing.
func findHeader(sample []record) (at int, sure bool) {
	width, seen := 0, map[int]bool{}
	for _, r := range sample {
		if seen[r.extent()] {
			width = max(width, r.extent())
		}
		seen[r.extent()] = true
	}
	// Rows may all be shorter than their header.
	if i := slices.IndexFunc(sample, func(r record) bool { return r.extent() > 1 }); i >= 0 && sample[i].heads(sample[i+1:]) {
		width = max(width, sample[i].extent())
	}
	at = slices.IndexFunc(sample, func(r record) bool {
		filled := len(r.filled())
		return r.extent() >= width || filled > 2 || (filled == 2 && width < 4)
	})
	if at <= 0 || sample[at].looksLikeData() {
		return 0, true
	}
	first, header := sample[0], sample[at]
	switch setApart := header.Line > first.Line+1; {
	case header.heads(sample[at+1:]):
		return at, true
	case at > 1 && header.Line == sample[at-1].Line+1 && sample[at-1].recursIn(sample[at+1:]):
		return at, false
	case setApart:
		return at, true
	case first.extent() > 1 || (header.isSpaced() && width == 2):
		return 0, true
	default:
		return at, width > 2 || len(first.Cells) == 1
	}
}
