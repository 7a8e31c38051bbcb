package importer

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// sheetRow is a row, and what its formulas say about it.
type sheetRow struct {
	record
	hidden   bool
	formulas int
	// These list columns, from 1: of typed values that are no formula's, of sums down the column, and of formulas without a saved result.
	constants, sums, unsaved []int
}

type sheetCell struct {
	Place   string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   int      `xml:"s,attr"`
	Value   child    `xml:"v"`
	Formula child    `xml:"f"`
	Inline  richText `xml:"is"`
}

// child is the text of an element that a cell may lack.
type child struct {
	text    string
	present bool
}

func (p *child) UnmarshalText(text []byte) error {
	*p = child{string(text), true}
	return nil
}

func (r sheetRow) within(a area) sheetRow {
	r.Cells = a.cut(r.Cells)
	for _, columns := range []*[]int{&r.constants, &r.sums, &r.unsaved} {
		*columns = slices.DeleteFunc(*columns, func(column int) bool { return column < a.left || column > a.right })
	}
	return r
}

// eachRow stops at the first error of take. A row's constants last only until take returns.
func (w *workbook) eachRow(ctx context.Context, s sheet, take func(sheetRow) error) error {
	rows := &rowReader{workbook: w, take: take}
	err := w.walkFast(ctx, s.part, maxPartBytes, "row", rows.takePlain, rows.visit)
	if err == nil && rows.row.Line > 0 {
		return take(rows.row)
	}
	return err
}

// rowReader gathers cells into rows.
type rowReader struct {
	*workbook
	take func(sheetRow) error
	row  sheetRow
	// next is the column of a cell that names none.
	size, next int
	plain      []sheetCell
}

func (rr *rowReader) visit(e xml.StartElement, read decode) error {
	if e.Name.Local == "row" {
		return rr.startRow(attribute(e, "r"), attribute(e, "hidden"))
	} else if e.Name.Local != "c" || rr.row.Line == 0 {
		return nil
	}
	var c sheetCell
	if err := read(&c); err != nil {
		return err
	}
	return rr.add(&c)
}

// takePlain is visit for a whole row. It changes nothing unless it understands all of it.
func (rr *rowReader) takePlain(m *markup) (taken bool, err error) {
	var number, hidden string
	m.open("row")
	for name, value, ok := m.attribute(); ok; name, value, ok = m.attribute() {
		switch name {
		case "r":
			number = cmp.Or(number, value)
		case "hidden":
			hidden = cmp.Or(hidden, value)
		}
	}
	if rr.plain = rr.plain[:0]; !m.empty {
		for m.open("c") {
			rr.plain = append(rr.plain, sheetCell{})
			rr.plain[len(rr.plain)-1].read(m)
		}
		m.close("row")
	}
	if !m.done() {
		return false, nil
	}
	err = rr.startRow(number, hidden)
	// Cells that only have a format may run on to the sheet's edge.
	filled := len(rr.plain)
	for filled > 0 && rr.plain[filled-1].Value.text == "" && rr.plain[filled-1].Inline.Plain == "" {
		filled--
	}
	rr.row.Cells = slices.Grow(rr.row.Cells, filled)
	for i := 0; i < len(rr.plain) && err == nil; i++ {
		err = rr.add(&rr.plain[i])
	}
	return true, err
}

func (c *sheetCell) read(m *markup) {
	for name, value, ok := m.attribute(); ok; name, value, ok = m.attribute() {
		switch name {
		case "r":
			c.Place = value
		case "t":
			c.Type = value
		case "s":
			style, err := strconv.Atoi(value)
			c.Style, m.odd = style, m.odd || err != nil
		}
	}
	if m.empty {
		return
	}
	if m.enter("f") {
		c.Formula = child{m.text("f"), true}
	}
	if m.enter("v") {
		c.Value = child{m.text("v"), true}
	} else if m.enter("is") {
		c.Inline = m.unformatted("is")
	}
	m.close("c")
}

func (rr *rowReader) startRow(number, hidden string) error {
	above := rr.row
	if above.Line > 0 {
		if err := rr.take(above); err != nil {
			return err
		}
	}
	line, _ := strconv.Atoi(number)
	if line > maxRowNumber || above.Line == maxRowNumber {
		return pastLimit("%d rows", maxRowNumber)
	}
	rr.row = sheetRow{record: record{Line: max(line, above.Line+1)}, hidden: isTrue(hidden), constants: above.constants[:0]}
	rr.size, rr.next = 0, 1
	return nil
}

func (rr *rowReader) add(c *sheetCell) error {
	r := &rr.row
	if c.Place != "" {
		if rr.next, _ = parsePlace(c.Place); rr.next == 0 {
			return fmt.Errorf("a cell is at %s", quote(c.Place))
		}
	}
	v, err := rr.cellOf(c)
	if err != nil {
		return err
	}
	if rr.size += len(v.Text) + 1; rr.size > maxRowBytes || rr.next > maxFields {
		return refuse("shorten it", "row %d is past the limit of 16 MiB or %d cells", r.Line, maxFields)
	}
	r.noteFormula(c, v, rr.next)
	if v.Text != "" {
		added := max(rr.next-len(r.Cells), 0)
		r.Cells = slices.Grow(r.Cells, added)[:len(r.Cells)+added]
		r.Cells[rr.next-1] = v
		err = rr.cells.spend(int64(len(v.Text) + added*cellBytes))
	}
	rr.next++
	return err
}

func (r *sheetRow) noteFormula(c *sheetCell, v cell, column int) {
	if !c.Formula.present {
		if v.Typed {
			r.constants = append(r.constants, column)
		}
		return
	}
	r.formulas++
	if sumsColumn(c.Formula.text, column) {
		r.sums = append(r.sums, column)
	}
	if v.Text == "" && c.Type != "inlineStr" && c.Type != "s" && (!c.Value.present || c.Type != "str") {
		r.unsaved = append(r.unsaved, column)
	}
}

// sumsColumn is true of a formula that is one SUM or SUBTOTAL of cells in the given column.
func sumsColumn(formula string, column int) bool {
	name, refs, _ := strings.Cut(strings.TrimLeft(formula, "=+"), "(")
	if strings.EqualFold(name, "SUBTOTAL") {
		_, refs, _ = strings.Cut(refs, ",")
	} else if !strings.EqualFold(name, "SUM") {
		return false
	}
	for ref := range strings.SplitSeq(strings.TrimSuffix(refs, ")"), ",") {
		if a, ok := parseArea(strings.TrimSpace(ref)); !ok || a.left != column || a.right != column {
			return false
		}
	}
	return true
}

func (w *workbook) cellOf(c *sheetCell) (cell, error) {
	stored := c.Value.text
	var format cellFormat
	if c.Style >= 0 && c.Style < len(w.formats) {
		format = w.formats[c.Style]
	}
	switch {
	case c.Type == "inlineStr" && stored == "":
		return cell{Text: c.Inline.String()}, nil
	case stored == "":
		return cell{}, nil
	case c.Type == "s":
		text, err := w.texts.text(stored)
		return cell{Text: text}, err
	case c.Type == "b":
		return cell{Text: strconv.FormatBool(isTrue(stored)), Typed: true}, nil
	case c.Type == "e":
		return cell{Text: stored, Typed: true}, nil
	case c.Type == "d":
		if day, clock, _ := strings.Cut(stored, "T"); !format.clock && strings.Trim(clock, "0:.Z") == "" {
			stored = day
		}
		return cell{Text: stored, Typed: true}, nil
	case c.Type != "" && c.Type != "n":
		return cell{Text: unescape(stored)}, nil
	}
	return format.cellOf(strings.TrimSpace(stored), w.from1904)
}
