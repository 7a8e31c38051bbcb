package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tapdeck/internal/show"
)

var mergeTag = regexp.MustCompile(`^(?:[\w.-]+:)?mergeCell\s[^>]*?ref\s*=\s*["']([^"']+)`)

// keyName is a header whose numbers name something, and are not added up.
var keyName = regexp.MustCompile(`(?i)(^|[^\pL])(id|no|nr|number|code|zip|year|fy|jahr|année|año|quarter|month|week|kw|order|invoice|rank)\.?$|#$`)

// mergesOf lists a sheet's merged ranges from the top. They follow its rows, so it looks for their tags and does not parse the sheet twice.
func (w *workbook) mergesOf(ctx context.Context, s sheet) (merges []area, err error) {
	part, err := w.openPart(s.part, maxPartBytes)
	if err != nil {
		return nil, err
	}
	defer func() { _ = part.Close() }()
	for tags := bufio.NewReaderSize(part, 64<<10); err == nil || errors.Is(err, bufio.ErrBufferFull); {
		startsTag := err == nil
		// Nearly all tags are passed in bulk.
		ahead, _ := tags.Peek(tags.Buffered())
		ahead, _, _ = bytes.Cut(ahead, []byte("mergeCell"))
		if last := bytes.LastIndexByte(ahead, '<'); last >= 0 {
			_, _ = tags.Discard(last + 1)
			startsTag = true
		}
		var tag []byte
		if tag, err = tags.ReadSlice('<'); !startsTag || !bytes.Contains(tag, []byte("mergeCell")) {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		} else if found := mergeTag.FindSubmatch(tag); found != nil {
			if a, ok := parseArea(string(found[1])); ok {
				merges = append(merges, a)
			}
			if err := w.cells.spend(8 * cellBytes); err != nil {
				return nil, err
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.SortFunc(merges, func(a, b area) int { return a.top - b.top })
	return merges, nil
}

// unmerger gives a merged label to each row of its group, and makes one header of several rows.
type unmerger struct {
	*job
	cells *budget
	emit  func(sheetRow) error
	// coming are the ranges that start further down.
	coming []area
	labels []mergedLabel
	// held may be the upper part of the header. It ends on heldTo, and groups are its cells that span columns.
	held   *sheetRow
	heldTo int
	groups []area
	// names are the values of the first row that was the widest.
	names []cell
	// widest is the most values in a row so far.
	widest          int
	filled, amounts int64
}

type mergedLabel struct {
	area
	cell
}

func (u *unmerger) take(r sheetRow) error {
	filled := countFilled(r.Cells)
	if filled == 0 {
		if err := u.release(); err != nil {
			return err
		}
		return u.emit(r)
	}
	var starting, groups []area
	for ; len(u.coming) > 0 && u.coming[0].top <= r.Line; u.coming = u.coming[1:] {
		if a := u.coming[0]; a.top == r.Line && !cellAt(r.Cells, a.left-1).blank() {
			starting = append(starting, a)
			if a.right > a.left && a.bottom == a.top {
				groups = append(groups, a)
			}
		}
	}
	var err error
	if u.held != nil && u.isLowerHeader(r, filled) {
		r, err = u.join(r, groups)
	} else if err = u.release(); err == nil {
		err = u.fill(&r, starting)
	}
	if err != nil {
		return err
	}
	r.constants = slices.Clone(r.constants)
	u.held, u.heldTo, u.groups = &r, max(r.Line, u.heldTo), groups
	if len(groups) == 0 {
		return u.release()
	}
	return nil
}

func (u *unmerger) release() error {
	r := u.held
	if r == nil {
		return nil
	}
	u.held = nil
	if filled := countFilled(r.Cells); filled > u.widest {
		u.widest, u.names = filled, slices.Clone(r.Cells)
	}
	return u.emit(*r)
}

// fill repeats labels only. An amount would be counted once for each row.
func (u *unmerger) fill(r *sheetRow, starting []area) error {
	u.labels = slices.DeleteFunc(u.labels, func(l mergedLabel) bool { return l.bottom < r.Line })
	for _, l := range u.labels {
		added := max(l.left-len(r.Cells), 0)
		if err := u.cells.spend(int64(len(l.Text) + (added+1)*cellBytes)); err != nil {
			return err
		}
		if r.Cells = append(r.Cells, make([]cell, added)...); r.Cells[l.left-1].blank() {
			r.Cells[l.left-1] = l.cell
			u.filled++
		}
	}
	for _, a := range starting {
		c := r.Cells[a.left-1]
		isDate := c.Typed && len(c.Text) >= 10 && c.Text[4] == '-'
		_, isNumber := new(read(c)).numbers()
		switch {
		case a.bottom == a.top:
		case isDate, !isNumber && strings.ContainsFunc(c.Text, unicode.IsLetter), c.Currency == "" && keyName.MatchString(strings.TrimSpace(cellAt(u.names, a.left-1).Text)):
			u.labels = append(u.labels, mergedLabel{a, c})
		default:
			u.amounts++
		}
	}
	return nil
}

// isLowerHeader is true where the held row names groups of the columns that this one names, and is no title.
func (u *unmerger) isLowerHeader(r sheetRow, filled int) bool {
	upper := u.held.Cells
	if r.Line != u.heldTo+1 || filled <= u.widest || u.NoHeader || (u.HeaderRow > 0 && u.HeaderRow != u.held.Line) {
		return false
	}
	spread := spreadOver(upper, u.groups)
	grouped := make([]bool, len(spread))
	for _, g := range u.groups {
		if countFilled(g.cut(r.Cells)) < 2 {
			return false
		}
		for i := g.left - 1; i < g.right; i++ {
			grouped[i] = true
		}
	}
	// Titles also span columns, but start on the left, and leave no name missing or repeated below them.
	needed, seen := cellAt(spread, slices.IndexFunc(r.Cells, func(c cell) bool { return !c.blank() })).blank(), map[string]bool{}
	for i := range max(len(spread), len(r.Cells)) {
		above, below := cellAt(spread, i), cellAt(r.Cells, i)
		isName := !below.Typed || year.MatchString(below.Text) || len(below.Text) == 10 && below.Text[4] == '-'
		if !isName || !above.blank() && !below.blank() && !grouped[i] {
			return false
		}
		needed = needed || !above.blank() && below.blank() && !grouped[i] || !below.blank() && seen[below.Text] && len(u.groups) > 1
		seen[below.Text] = true
	}
	return needed
}

func (u *unmerger) join(r sheetRow, groups []area) (sheetRow, error) {
	upper, lower := spreadOver(u.held.Cells, u.groups), spreadOver(r.Cells, groups)
	r.Cells = make([]cell, max(len(upper), len(lower)))
	for i := range r.Cells {
		r.Cells[i].Text = strings.TrimSpace(cellAt(upper, i).Text + " " + cellAt(lower, i).Text)
		if err := u.cells.spend(int64(len(r.Cells[i].Text) + cellBytes)); err != nil {
			return r, err
		}
	}
	u.note("joined the merged names on row %d to those on row %d; --header-row %[2]d takes that row alone", u.heldTo, r.Line)
	u.heldTo, u.labels = r.Line, nil
	if u.HeaderRow > 0 {
		r.Line = u.HeaderRow
	}
	return r, nil
}

func spreadOver(cells []cell, groups []area) []cell {
	cells = slices.Clone(cells)
	for _, g := range groups {
		cells = append(cells, make([]cell, max(g.right-len(cells), 0))...)
		for i := g.left; i < g.right; i++ {
			cells[i] = cells[g.left-1]
		}
	}
	return cells
}

func (u *unmerger) finish() error {
	if u.filled > 0 {
		u.note("repeated merged labels in %s below them", show.Plural(u.filled, "cell"))
	}
	if u.amounts > 0 {
		u.note("kept %s on the first row only, so that sums count each once", show.Plural(u.amounts, "merged number"))
	}
	return u.release()
}
