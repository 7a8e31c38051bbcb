package importer

import (
	"regexp"
	"slices"
	"strings"
)

var (
	year  = regexp.MustCompile(`^(19|20)\d\d$`)
	unit  = regexp.MustCompile(`^(\p{Sc}|%|USD|EUR|GBP|CHF|kg|km|ms|[(\[]\D{1,12}[)\]])$`)
	email = regexp.MustCompile(`^\S+@\S+\.\w+$`)
)

// column counts what the lines hold in a column. Addresses are data, and a repeated header is nothing.
func (l *line) column(i int, below []line) (found [otherData + 1]int) {
	for _, b := range below {
		switch kind := b.holds(i); {
		case kind == words && b.text(i) == l.text(i), kind == words && b.filled == 1 && l.filled > 1, kind == words && (labelOf(b.text(i)) != noLabel || isBalance(b.text(i))):
		case kind == words && email.MatchString(b.text(i)):
			found[otherData]++
		default:
			found[kind]++
		}
	}
	return found
}

// names counts the cells that could be no column's name, and those that must be one, being unlike the data below them.
func (l *line) names(below []line) (data, sure int) {
	for i := l.first; i < l.extent; i++ {
		kind := l.holds(i)
		if kind == nothing || year.MatchString(l.text(i)) || l.isStep(i, below) {
			continue
		}
		switch found := l.column(i, below); {
		case kind == amount, email.MatchString(l.text(i)), kind == otherData && (found[otherData] > 0 || found[amount]+found[words] == 0):
			data++
		case found[words] == 0 && found[amount]+found[otherData] > 0:
			sure++
		}
	}
	return data, sure
}

// isStep is true of 25% or 09:00 above values that are nothing of the kind.
func (l *line) isStep(i int, below []line) bool {
	own := read(l.Cells[i])
	return (own.unit == "%" || own.category == span) && len(below) > 0 && !slices.ContainsFunc(below, func(b line) bool {
		r := read(cell{Text: b.text(i)})
		return r.category == own.category && r.unit == own.unit
	})
}

func (l *line) looksLikeData(below []line) bool {
	data, _ := l.names(below)
	return data*2 >= l.filled
}

// isUnits is true of a line that has only units, each above a column of amounts.
func (l *line) isUnits(below []line) (units bool) {
	for i := l.first; i < l.extent; i++ {
		if l.holds(i) == nothing {
			continue
		}
		units = true
		if !unit.MatchString(l.text(i)) {
			return false
		}
		if found := l.column(i, below); found[amount] == 0 || found[words] > 0 {
			return false
		}
	}
	return units
}

// block is the lines up to the next empty row.
func block(lines []line) []line {
	for i := 1; i < len(lines); i++ {
		if lines[i].gap {
			return lines[:i]
		}
	}
	return lines
}

// isRemark is true of a line that says itself that it is no header.
func isRemark(sample []line, i int) bool {
	isComment := func(i int) bool {
		return i >= 0 && i < len(sample) && startsWithAny(sample[i].lead(), "# ", "#-", "##")
	}
	return sample[i].isLabelled() || (isComment(i) && (isComment(i+1) || (isComment(i-1) && !sample[i].gap)))
}

// findHeader takes the first line that spans the table and is no remark. Where another line could as well be the header, rival is that one.
func findHeader(sample []line) (at, rival int) {
	at = -1
	for i := range sample {
		if !isRemark(sample, i) && spans(sample, i) {
			at = i
			break
		}
	}
	if at < 0 {
		return 0, 0
	}
	header, below := sample[at], block(sample[at+1:])
	first := 0
	for isRemark(sample, first) {
		first++
	}
	data, sure := header.names(below)
	if later, certain := headerBelow(sample, at); later > at && certain {
		return later, later
	} else if later > at {
		return later, at
	}
	// Lines above the header need to be set apart from it by something.
	switch top := sample[first]; {
	case first == at:
		return at, at
	case data*2 >= header.filled:
		return first, first
	case sure > 0, header.gap:
		return at, at
	case at > first+1 && slices.ContainsFunc(sample[at+1:], func(l line) bool { return l.extent <= sample[at-1].extent && len(l.Cells) <= len(sample[at-1].Cells) }):
		return at, first
	case at > first+1:
		return at, at
	case top.filled > 1 || (header.isSpaced() && header.filled == 2):
		return first, first
	case header.filled > 2 || len(top.Cells) == 1:
		return at, at
	}
	return at, first
}

// spans is true of a line that fills much of the width that the rows from there on have.
func spans(sample []line, at int) bool {
	l, left, width := sample[at], sample[at].first, 0
	rows := sample[at:]
	if own := block(rows); len(own) > 2 && l.filled > 1 {
		rows = own
	}
	for i, r := range rows {
		if _, sure := r.names(block(rows[i+1:])); sure > 0 && r.filled > 1 {
			width = r.filled
		}
		if r.filled > 1 {
			left = r.first
			break
		}
	}
	seen := map[int]bool{}
	for _, r := range rows {
		if seen[r.extent] {
			width = max(width, r.extent-left)
		}
		seen[r.extent] = true
	}
	if l.filled == 1 {
		// An unnamed first column is the index of a data frame.
		return width <= 1 || (width == 2 && l.first == 1 && left == 0)
	}
	return l.extent-left >= width || l.filled > 2 || width < 4
}

// headerBelow looks for a line with a better claim than the one at top: it is all names, above data,
// while what is above it is narrower or set apart, and is no table of its own.
func headerBelow(sample []line, top int) (at int, certain bool) {
	widest := 0
	for at = top + 1; at < min(len(sample), top+30); at++ {
		l, above, below := sample[at], sample[top:at], block(sample[at+1:])
		if !isRemark(sample, at-1) {
			widest = max(widest, sample[at-1].filled)
		}
		if l.filled < 2 || isRemark(sample, at) || l.repeats(sample[top]) || len(below) == 0 || below[0].gap {
			continue
		}
		data, sure := l.names(below)
		wider := widest <= 2 && !slices.ContainsFunc(above, func(a line) bool { return a.extent >= l.extent })
		widens := wider && l.filled > 2 && (l.gap || len(above) > 1)
		if data > 0 || (sure == 0 && !widens) {
			continue
		}
		switch {
		case isTable(block(above), len(below)):
			return 0, false
		case sure == 0:
			return at, l.gap || len(l.Cells) > len(sample[top].Cells)
		case l.gap && !slices.ContainsFunc(above, func(a line) bool { return a.filled > 1 && !strings.Contains(a.lead(), ": ") }):
			return at, true
		case l.filled > widest && (l.gap || widest <= 2 || widest*2 <= l.filled || sure > 1):
			return at, true
		case l.gap:
			return at, (sure > 1 && widest <= 2) || (len(above) == 1 && widest != l.filled) || (widest <= 2 && len(above) > 1 && len(below) > 1)
		case sure > 1 && widest == 2 && len(below) > 1:
			return at, false
		}
	}
	return 0, false
}

// isTable tells a header and its rows from labels and their values, given how many rows the table below them has.
func isTable(lines []line, rowsBelow int) bool {
	header, rows := lines[0], lines[1:]
	data, sure := header.names(rows)
	switch {
	case data > 0 || sure == 0:
		return false
	case header.filled > 2 || sure > 1 || rows[0].holds(header.first) != words:
		return true
	}
	return header.extent == header.first+2 && header.column(header.first+1, rows)[amount] == len(rows) && (len(rows) > 2 || len(rows) >= rowsBelow)
}
