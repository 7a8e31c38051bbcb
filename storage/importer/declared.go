package importer

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/show"
)

// declaredTable is what Excel calls a table: a range with a name.
type declaredTable struct {
	area
	name                   string
	columns                []string
	headerRows, totalsRows int
}

// declarations are what a workbook says about a sheet's rows.
type declarations struct {
	tables []declaredTable
	// totals are the rows of totals in tables and pivot tables, by their line.
	totals map[int][]area
}

func (w *workbook) declarationsOf(ctx context.Context, s sheet) (declarations, error) {
	d := declarations{totals: map[int][]area{}}
	links, err := w.linksOf(ctx, s.part)
	for _, l := range links {
		if err == nil && l.kind == "table" && w.has(l.target) {
			err = d.readTable(ctx, w, l.target)
		} else if err == nil && l.kind == "pivotTable" && w.has(l.target) {
			err = d.readPivot(ctx, w, l.target)
		}
		if len(d.tables) > maxSheets {
			return d, pastLimit("%d tables in a sheet", maxSheets)
		}
	}
	return d, err
}

func (d *declarations) readTable(ctx context.Context, w *workbook, part string) error {
	var t declaredTable
	var valid bool
	err := w.walk(ctx, part, maxRowBytes, func(e xml.StartElement, _ decode) error {
		if ref := attribute(e, "ref"); e.Name.Local == "table" && ref != "" {
			t.area, valid = parseArea(ref)
			if t.name = attribute(e, "displayName"); t.name == "" {
				t.name = attribute(e, "name")
			}
			if attribute(e, "headerRowCount") != "0" {
				t.headerRows = 1
			}
			if n, _ := strconv.Atoi(attribute(e, "totalsRowCount")); n > 0 {
				t.totalsRows = 1
			}
		} else if e.Name.Local == "tableColumn" {
			t.columns = append(t.columns, unescape(attribute(e, "name")))
		}
		return nil
	})
	if valid {
		d.tables = append(d.tables, t)
		if t.totalsRows > 0 {
			d.totals[t.bottom] = append(d.totals[t.bottom], t.area)
		}
	}
	return err
}

// readPivot takes only a pivot table's totals, because its source may be on the same sheet.
func (d *declarations) readPivot(ctx context.Context, w *workbook, part string) error {
	var place area
	var line, depth int
	var inRows bool
	return w.walk(ctx, part, maxPartBytes, func(e xml.StartElement, _ decode) error {
		switch name := e.Name.Local; {
		case name == "location":
			first, _ := strconv.Atoi(attribute(e, "firstDataRow"))
			place, _ = parseArea(attribute(e, "ref"))
			line = place.top + first - 1
		case name == "i" && inRows && line < place.bottom:
			line++
			// An item that repeats all the labels of the one before is inside it, and that one is its subtotal.
			repeated, _ := strconv.Atoi(attribute(e, "r"))
			if depth > 0 && repeated == depth {
				d.totals[line-1] = append(d.totals[line-1], place)
			}
			depth = repeated
			if kind := attribute(e, "t"); kind != "" && kind != "data" {
				d.totals[line] = append(d.totals[line], place)
			}
			return w.cells.spend(8 * cellBytes)
		case name == "x" && inRows:
			depth++
		default:
			inRows = name == "rowItems"
		}
		return nil
	})
}

// isTotal is false where the row has values beside the total, which may be data.
func (d declarations) isTotal(r record) bool {
	return slices.ContainsFunc(d.totals[r.Line], func(a area) bool { return countFilled(a.cut(r.Cells)) == countFilled(r.Cells) })
}

// chooseTable gives nil where the sheet is read whole: it has no table, or the user says where its header is.
func (j *job) chooseTable(tables []declaredTable) (*declaredTable, error) {
	var all []string
	var headed []int
	for i, t := range tables {
		if j.Sheet != "" && strings.EqualFold(t.name, j.Sheet) && !j.NoHeader && (j.HeaderRow == 0 || j.HeaderRow == t.top) {
			return &tables[i], nil
		}
		if t.top == j.HeaderRow {
			headed = append(headed, i)
		}
		all = append(all, fmt.Sprintf("%s (%s)", quote(t.name), t.area))
	}
	switch {
	case len(tables) > 1 && len(headed) == 1:
		return &tables[headed[0]], nil
	case len(tables) == 0 || j.HeaderRow > 0 || j.NoHeader:
		return nil, nil
	case len(tables) > 1:
		var names []string
		for _, t := range tables {
			names = append(names, t.name)
		}
		return nil, refuse("give one's name with --sheet", "the sheet in %s has several tables: %s", j.name, strings.Join(all, ", ")).
			settledBy(eachOf("sheet", names...)...)
	}
	return &tables[0], nil
}

// tableCutter passes on a declared table, and the rows that were added below it without moving its end.
type tableCutter struct {
	*job
	declaredTable
	emit func(sheetRow) error
	// limit is the line on which another table starts below this one, or 0.
	limit int
	// end is the last line before a blank row. interrupted means that a remark came before it.
	end         int
	interrupted bool
	headed      bool
	// rows counts the declared rows; typed and texts count each column's values in them.
	rows         int
	typed, texts []int
	// entered means that some of their numbers are no formula's.
	entered      bool
	added        int64
	outside      int64
	firstOutside string
}

func (j *job) newTableCutter(t declaredTable, all []declaredTable, emit func(sheetRow) error) *tableCutter {
	width := t.right - t.left + 1
	c := &tableCutter{job: j, declaredTable: t, emit: emit, end: t.bottom, typed: make([]int, width), texts: make([]int, width)}
	for _, other := range all {
		if other.top > t.bottom && other.left <= t.right && other.right >= t.left && (c.limit == 0 || other.top < c.limit) {
			c.limit = other.top
		}
	}
	j.HeaderRow = t.top
	return c
}

func (c *tableCutter) take(whole sheetRow) error {
	r := whole.within(c.area)
	if r.Line >= c.top && !c.headed {
		if err := c.emitHeader(r); err != nil {
			return err
		}
	}
	kept := r.Line >= c.top && r.Line <= c.bottom
	if r.Line > c.bottom && (c.limit == 0 || r.Line < c.limit) {
		var err error
		if kept, err = c.continues(r); err != nil {
			return err
		}
	}
	for i, v := range whole.Cells {
		if !v.blank() && (!kept || i+1 < c.left || i+1 > c.right) {
			if c.outside++; c.outside == 1 {
				c.firstOutside = placeName(i+1, r.Line) + ", " + quote(v.Text)
			}
		}
	}
	switch {
	case !kept || r.Line < c.top+c.headerRows:
		return nil
	case r.Line == c.bottom && c.totalsRows > 0:
		r.Total = true
	case r.Line <= c.bottom && r.extent() > 0:
		r.Declared, c.entered = true, c.entered || len(r.constants) > 0
		c.rows++
		for i, v := range r.Cells {
			if v.Typed {
				c.typed[i]++
			} else if !v.blank() {
				c.texts[i]++
			}
		}
	}
	return c.emit(r)
}

// emitHeader takes the declared name of a column that shows none.
func (c *tableCutter) emitHeader(first sheetRow) error {
	c.headed = true
	header := record{Line: c.top, Cells: make([]cell, len(c.typed)), Declared: true}
	for i := range header.Cells {
		if shown := cellAt(first.Cells, i); first.Line < c.top+c.headerRows && !shown.blank() {
			header.Cells[i] = *shown
		} else if i < len(c.columns) {
			header.Cells[i].Text = c.columns[i]
		}
	}
	return c.emit(sheetRow{record: header})
}

// continues is true of a row that is directly below the table, and has values of the same kinds. It refuses such a row further down.
func (c *tableCutter) continues(r sheetRow) (bool, error) {
	if c.SkipFooter > 0 || c.LastRow > 0 || c.KeepAll {
		return true, nil // The user has said where the rows end.
	}
	var numbers, misfits, missing int
	for i := range c.typed {
		switch v := cellAt(r.Cells, i); {
		case v.blank() && c.typed[i]+c.texts[i] == c.rows:
			missing++
		case v.Typed && c.typed[i] > 0:
			numbers++
		case !v.blank() && !v.Typed && c.typed[i] > 0 && c.texts[i] == 0:
			misfits++
		}
	}
	filled := countFilled(r.Cells)
	computed := c.entered && r.formulas > 0 && len(r.constants) == 0
	alike := !computed && filled >= min(2, len(c.typed)) && (numbers > 0 || (misfits+missing)*2 < filled)
	if filled == 0 {
		return false, nil
	}
	// Further down, only a row that lacks next to nothing could be data.
	if l := lineOf(r.record); r.Line != c.end+1 {
		c.interrupted = true
		alike = alike && misfits == 0 && (missing == 0 || numbers > 0 && filled > 2) && !l.isLabelled() && labelOf(l.lead()) < bareTotal && !isSmallPrint(l.lead())
	} else {
		c.end = r.Line
	}
	switch {
	case alike && c.totalsRows == 0 && !c.interrupted:
		c.added++
		return true, nil
	case !alike || misfits+missing > 0 && c.totalsRows > 0 || strings.EqualFold(c.Sheet, c.declaredTable.name):
		c.interrupted = true
		return false, nil
	}
	return false, refuse(fmt.Sprintf("give --header-row %d to read the whole sheet, or --sheet %s for the table alone", c.top, c.declaredTable.name),
		"row %d of %s looks like data, but is below the end of its table, %s", r.Line, c.job.name, c.area).
		settledBy(atLine("header-row", c.top), Answer{Flag: "sheet", Value: c.declaredTable.name})
}

func (c *tableCutter) finish() {
	table := fmt.Sprintf("the table %s (%s)", quote(c.declaredTable.name), c.area)
	if c.added > 0 {
		c.note("read on for %s directly below %s", show.Plural(c.added, "row"), table)
	}
	if c.outside > 0 {
		c.note("read %s, and skipped %s outside it, from %s; --header-row %d reads the whole sheet", table, show.Plural(c.outside, "cell"), c.firstOutside, c.top)
	}
}
