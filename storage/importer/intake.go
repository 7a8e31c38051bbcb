package importer

import (
	"slices"
	"strings"
	"time"
)

// intake takes the rows that are data. It counts what their values could be, and spools them.
type intake struct {
	spool *spool
	// guess may be nil.
	guess  *guess
	header []cell
	spaced bool
	null   []string
	zone   *time.Location

	columns []*column
	// readings are those of the latest row, by column.
	readings []reading
}

// start comes before the first rows.
func (in *intake) start(j *job, header line, spaced bool) {
	in.header, in.spaced, in.null, in.zone = header.Cells, spaced, j.Null, j.zone
	in.widen(header.extent)
	in.guess.start(j)
}

func (in *intake) widen(width int) {
	for i := len(in.columns); i < width; i++ {
		in.columns = append(in.columns, &column{index: i, header: cellAt(in.header, i).trimmed()})
		in.readings = append(in.readings, reading{})
	}
}

func (in *intake) take(rows []record) error {
	for _, r := range rows {
		if len(r.Cells) > len(in.columns) {
			in.widen(r.extent())
		}
		for i := 0; len(in.null) > 0 && i < min(len(r.Cells), len(in.columns)); i++ {
			if slices.Contains(in.null, r.Cells[i].trimmed()) {
				r.Cells[i] = cell{}
			}
		}
	}
	if err := in.spool.add(rows); err != nil {
		return err
	}
	// From the first value of a column on, the rows wait for a guess that has seen the whole batch.
	waiting := len(rows)
	for n, r := range rows {
		if in.observe(r) {
			waiting = min(waiting, n)
		}
		if in.spaced {
			dropSpaces(r.Cells)
		}
		if n < waiting {
			in.guess.put(r.Cells, in.readings)
		}
	}
	if waiting < len(rows) {
		in.guess.revise(in.columns, rows[waiting:])
	}
	return nil
}

// observe reports whether the row has the first value of a column.
func (in *intake) observe(r record) (first bool) {
	for i, c := range in.columns[:min(len(r.Cells), len(in.columns))] {
		if v := &r.Cells[i]; v.blank() {
			in.readings[i] = reading{}
		} else {
			first = first || c.values == 0
			c.observe(v, r.Line, in.zone, &in.readings[i])
		}
	}
	return first
}

// dropSpaces takes away the one that follows each separator.
func dropSpaces(cells []cell) {
	for i := 1; i < len(cells); i++ {
		cells[i].Text = strings.TrimPrefix(cells[i].Text, " ")
	}
}
