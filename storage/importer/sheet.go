package importer

import (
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
	Value   *string  `xml:"v"`
	Formula *string  `xml:"f"`
	Inline  richText `xml:"is"`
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
	var r sheetRow
	var size, next int
	err := w.walk(ctx, s.part, maxPartBytes, func(e xml.StartElement, read decode) error {
		if e.Name.Local == "row" {
			if r.Line > 0 {
				if err := take(r); err != nil {
					return err
				}
			}
			line, _ := strconv.Atoi(attribute(e, "r"))
			if line > maxRowNumber || r.Line == maxRowNumber {
				return pastLimit("%d rows", maxRowNumber)
			}
			r = sheetRow{record: record{Line: max(line, r.Line+1)}, hidden: isTrue(attribute(e, "hidden")), constants: r.constants[:0]}
			size, next = 0, 1
		}
		if e.Name.Local != "c" || r.Line == 0 {
			return nil
		}
		var c sheetCell
		if err := read(&c); err != nil {
			return err
		}
		if c.Place != "" {
			if next, _ = parsePlace(c.Place); next == 0 {
				return fmt.Errorf("a cell is at %s", quote(c.Place))
			}
		}
		v, err := w.cellOf(c)
		if err != nil {
			return err
		}
		if size += len(v.Text) + 1; size > maxRowBytes || next > maxFields {
			return refuse("shorten it", "row %d is past the limit of 16 MiB or %d cells", r.Line, maxFields)
		}
		r.noteFormula(c, v, next)
		if v.Text != "" {
			added := max(next-len(r.Cells), 0)
			r.Cells = slices.Grow(r.Cells, added)[:len(r.Cells)+added]
			r.Cells[next-1] = v
			err = w.cells.spend(int64(len(v.Text) + added*cellBytes))
		}
		next++
		return err
	})
	if err == nil && r.Line > 0 {
		return take(r)
	}
	return err
}

func (r *sheetRow) noteFormula(c sheetCell, v cell, column int) {
	if c.Formula == nil {
		if v.Typed {
			r.constants = append(r.constants, column)
		}
		return
	}
	r.formulas++
	if sumsColumn(*c.Formula, column) {
		r.sums = append(r.sums, column)
	}
	if v.Text == "" && c.Type != "inlineStr" && c.Type != "s" && (c.Value == nil || c.Type != "str") {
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

func (w *workbook) cellOf(c sheetCell) (cell, error) {
	var stored string
	if c.Value != nil {
		stored = *c.Value
	}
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
		text, err := w.sharedText(stored)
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
