package importer

import "strings"

// cell is a value as its file gives it.
type cell struct {
	Text string
	// Typed means that a workbook has said what the value is. Text then spells a number with a point, a time
	// in the ISO way, and an error as Excel shows it, such as #N/A.
	Typed bool
	// Duration means that Text, spelled [-]h:mm:ss[.fraction] with any number of hours, is no time of day.
	Duration bool
	// Currency is the one that a number's format shows.
	Currency string
}

func (c *cell) blank() bool { return c.Text == "" || !isPlain(c.Text[0]) && c.trimmed() == "" }

func (c *cell) trimmed() string {
	if text := c.Text; text == "" || isPlain(text[0]) && isPlain(text[len(text)-1]) {
		return text
	}
	return strings.TrimSpace(c.Text)
}

// spareCells saves the collector most of an import's garbage.
type spareCells [][]cell

// give empties the cells now, a batch at a time: row by row, the splitter would wait for each to leave the other core's cache.
func (s *spareCells) give(cells []cell) {
	clear(cells)
	*s = append(*s, cells)
}

// take gives empty cells.
func (s *spareCells) take(count int) []cell {
	var cells []cell
	if last := len(*s) - 1; last >= 0 {
		cells, *s = (*s)[last], (*s)[:last]
	}
	if cap(cells) < count {
		return make([]cell, count)
	}
	return cells[:count]
}
