package importer

import (
	"slices"
	"strings"
)

// line is a row with values, and how it looks on the page.
type line struct {
	record
	// gap means that an empty row is above it.
	gap bool
	// filled counts the cells with a value. They are from first up to extent.
	filled, first, extent int
	size                  int
}

// extent is the number of cells up to the last one with a value.
func (r record) extent() int { return lineOf(r).extent }

func lineOf(r record) line {
	l := line{record: r}
	for i := range r.Cells {
		c := &r.Cells[i]
		l.size += len(c.Text) + cellBytes
		if c.blank() {
			continue
		}
		if l.filled == 0 {
			l.first = i
		}
		l.filled, l.extent = l.filled+1, i+1
	}
	return l
}

func (l *line) text(i int) string {
	if i >= len(l.Cells) {
		return ""
	}
	return l.Cells[i].trimmed()
}

// lead is the first value.
func (l *line) lead() string { return l.text(l.first) }

// isLabelled is true of "Period:,May", but not of a header with a colon after each name.
func (l *line) isLabelled() bool {
	return strings.HasSuffix(l.lead(), ":") && (l.filled == 1 || !strings.HasSuffix(l.text(l.extent-1), ":"))
}

// isSpaced is true of a row typed as "a, b, c".
func (l *line) isSpaced() bool {
	return l.extent > 1 && !slices.ContainsFunc(l.Cells[1:l.extent], func(c cell) bool { return !strings.HasPrefix(c.Text, " ") })
}

func (l *line) repeats(other line) bool {
	return l.extent == other.extent && slices.Equal(l.Cells[:l.extent], other.Cells[:l.extent])
}

// content is what a cell holds, as far as the layout cares.
type content uint8

const (
	nothing content = iota
	words
	amount
	// otherData is a date, a time or a boolean.
	otherData
)

// content also gives an amount, as read with a decimal point and with a decimal comma.
func (l *line) content(i int) (content, [2]float64) {
	if i >= len(l.Cells) {
		return nothing, [2]float64{}
	}
	return l.Cells[i].content()
}

func (c *cell) content() (content, [2]float64) {
	if c.blank() {
		return nothing, [2]float64{}
	} else if len(c.Text) > maxTypedBytes {
		return words, [2]float64{}
	}
	var r reading
	r.read(c)
	switch ways, isAmount := r.numbers(); {
	case isAmount:
		return amount, ways
	case r.category == missing:
		return nothing, [2]float64{}
	case r.category >= boolean:
		return otherData, [2]float64{}
	}
	return words, [2]float64{}
}

func (l *line) holds(i int) content {
	kind, _ := l.content(i)
	return kind
}

func startsWithAny(text string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(s string) bool { return len(text) >= len(s) && strings.EqualFold(text[:len(s)], s) })
}
