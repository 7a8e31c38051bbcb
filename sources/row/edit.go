package row

import "slices"

// DropRows removes the rows that unwanted picks. It is asked about each once, in order, and may change that row's cells.
func (b *Batch) DropRows(unwanted func(cells []Cell) bool) {
	start, kept, ends := 0, b.cells[:0], b.rowEnds[:0]
	for _, end := range b.rowEnds {
		if cells := b.cells[start:end]; !unwanted(cells) {
			kept = append(kept, cells...)
			ends = append(ends, len(kept))
		}
		start = end
	}
	b.cells, b.rowEnds = kept, ends
}

// DropColumns removes the columns that unwanted picks, with their values. The one that marks deletions stays.
func (b *Batch) DropColumns(unwanted func(name string) bool) {
	// Columns is shared with the read's other batches, so it is not changed in place.
	var columns []Column
	places := make([]int32, len(b.Columns))
	for i, c := range b.Columns {
		places[i] = -1
		if c.Name == b.DeletedAt || !unwanted(c.Name) {
			places[i], columns = int32(len(columns)), append(columns, c)
		}
	}
	if len(columns) == len(b.Columns) {
		return
	}
	start, kept := 0, b.cells[:0]
	for i, end := range b.rowEnds {
		for _, cell := range b.cells[start:end] {
			cell.Column = places[cell.Column]
			if cell.Column >= 0 {
				kept = append(kept, cell)
			}
		}
		start, b.rowEnds[i] = end, len(kept)
	}
	moved := func(indexes []int) []int {
		for i, old := range indexes {
			indexes[i] = int(places[old])
		}
		return slices.DeleteFunc(indexes, func(i int) bool { return i < 0 })
	}
	b.Columns, b.cells, b.Misfits, b.Rounded = columns, kept, moved(b.Misfits), moved(b.Rounded)
}

// WithText returns a TextValue or JSONValue cell with other text.
func (b *Batch) WithText(c Cell, text string) Cell {
	c.bits = uint64(len(b.text))<<32 | uint64(len(text))
	b.text = append(b.text, text...)
	return c
}
