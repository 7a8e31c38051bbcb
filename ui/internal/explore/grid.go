package explore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

const widestCell, cellGap = 32, 2

// grid shows one page of rows, and a cursor on a row and a column.
type grid struct {
	page query.Page
	// list counts within the page.
	list           kit.List
	widths         []int
	numeric, rates map[int]bool
	// column is the selected one, as the page counts them. order has them as the screen does.
	column int
	order  []int
	// left is the place in order of the column that is drawn after the first.
	left  int
	slots []slot
	// sorted is the refinement's.
	sorted int
	// tallied says that the columns after the first are counts and sums, whatever their names.
	tallied bool
}

// setPage keeps the cursor on the same row of the whole result.
func (g *grid) setPage(page query.Page, move query.Move, star bool) {
	shift := int(g.page.First - page.First)
	g.page, g.list.Count, g.list.Cursor, g.list.Top = page, len(page.Rows), g.list.Cursor+shift, g.list.Top+shift
	switch move {
	case query.ToStart:
		g.list.Cursor = 0
	case query.ToEnd:
		g.list.Cursor = len(page.Rows) - 1
	default:
	}
	g.list.Move(0)
	const measuredRows = 200
	g.numeric, g.rates = map[int]bool{}, map[int]bool{}
	for i := range page.Columns {
		g.rates[i] = g.isRate(i)
		if i == len(g.widths) {
			g.widths = append(g.widths, min(kit.Cells(g.heading(i))+1, widestCell))
		}
		for n := 0; n < len(page.Rows); n += len(page.Rows)/measuredRows + 1 {
			g.widths[i] = max(g.widths[i], min(kit.Cells(g.text(i, page.Rows[n][i])), widestCell))
			g.numeric[i] = g.numeric[i] || page.Rows[n][i].IsNumber()
		}
	}
	g.arrange(star)
}

func (g *grid) heading(column int) string {
	return sortMark(g.sorted, column+1) + show.Clean(g.page.Columns[column].Name)
}

func (g *grid) row() []query.Value { return g.page.Rows[g.list.Cursor] }

// holds says whether any value of a column on this page is of a kind.
func (g *grid) holds(column int, is func(query.Value) bool) bool {
	return slices.ContainsFunc(g.page.Rows, func(row []query.Value) bool { return is(row[column]) })
}

// instant is the selected cell, if it is a time in UTC and not a day or a local time.
func (g *grid) instant() (at time.Time, found bool) {
	if len(g.page.Rows) == 0 || !isInstant(g.row()[g.column]) {
		return at, false
	}
	return g.row()[g.column].Time()
}

func isInstant(value query.Value) bool { return bytes.HasSuffix(value.Bytes, []byte("Z")) }

func isTime(value query.Value) bool {
	_, is := value.Time()
	return is
}

func cellText(v query.Value) string {
	if v.Kind == query.Null {
		return "∅"
	}
	const enoughBytes = 8 * widestCell
	v.Bytes = v.Bytes[:min(len(v.Bytes), enoughBytes)]
	return show.Clean(v.String())
}

// wanted says which page to read next, if the cursor is nearing an end of this one.
func (g *grid) wanted() (move query.Move, wanted bool) {
	margin := len(g.page.Rows) / 4
	if g.page.More && g.list.Cursor >= len(g.page.Rows)-1-margin {
		return query.Forward, true
	}
	return query.Back, g.page.First > 0 && g.list.Cursor <= margin-1
}

// place takes a negative total for an unknown one.
func (g *grid) place(total int64) string {
	if len(g.page.Rows) == 0 {
		return ""
	}
	read := g.page.First + int64(len(g.page.Rows))
	of := humanize.Comma(read)
	if g.page.More {
		of += "+"
		if total > read {
			of = humanize.Comma(total)
		}
	}
	return fmt.Sprintf("row %s of %s · column %d of %d", humanize.Comma(g.page.First+int64(g.list.Cursor)+1), of, slices.Index(g.order, g.column)+1, len(g.page.Columns))
}

func (g *grid) draw(width, height int) []string {
	if g.page.Columns == nil {
		return nil
	}
	from, to := g.list.Window(len(g.page.Rows), height-1)
	for _, row := range g.page.Rows[from:to] {
		for i, value := range row {
			if value.IsNumber() {
				g.widths[i] = max(g.widths[i], len(g.text(i, value)))
			}
		}
	}
	g.fit(width)
	line := func(gap string, cell func(s slot) string) string {
		cells := make([]string, len(g.slots))
		for n, s := range g.slots {
			cells[n] = cell(s)
		}
		if len(cells) < 2 || g.left == 1 {
			return strings.Join(cells, kit.Spaces(cellGap))
		}
		return cells[0] + kit.Faint.Render(gap) + strings.Join(cells[1:], kit.Spaces(cellGap))
	}
	lines := []string{kit.Spaces(gridMargin) + line(" ‹", func(s slot) string {
		if s.column == g.column {
			return kit.Accent.Render(kit.Left("▾"+g.heading(s.column), s.width))
		}
		return kit.Bold.Render(kit.Left(g.heading(s.column), s.width))
	})}
	for n, row := range g.page.Rows[from:to] {
		selected := from+n == g.list.Cursor
		lines = append(lines, kit.Marker(selected)+line("│ ", func(s slot) string {
			align := kit.Left
			if g.numeric[s.column] {
				align = kit.Right
			}
			text := align(g.text(s.column, row[s.column]), s.width)
			if selected && s.column == g.column {
				return kit.Accent.Render(text)
			}
			return text
		}))
	}
	if len(g.page.Rows) == 0 {
		lines = append(lines, kit.Faint.Render("   No rows."))
	}
	return lines
}

// readOn reads the next page as the cursor nears it.
func (v *view) readOn() {
	if move, wanted := v.grid.wanted(); wanted && v.reading.Doing == "" {
		v.read(move)
	}
}

func (v *view) gridActions() []kit.Action {
	g := &v.grid
	filled := len(g.page.Rows) > 0
	timeline := kit.On("t").Does("open the timeline of the row's lead, visitor or email").When(filled).Run(v.openTimeline)
	if _, found := g.person(); found {
		timeline = timeline.Hint("timeline")
	}
	jumps := []kit.Action{
		kit.On("g", "home").When(g.page.First > 0).Run(func() { v.read(query.ToStart) }),
		kit.On("G", "end").When(g.page.More).Run(func() { v.read(query.ToEnd) }),
	}
	return slices.Concat(jumps, g.list.Actions("select a row", v.readOn), []kit.Action{
		columnKeys(len(g.page.Columns), g.step),
		kit.On("enter").Does("show the rows behind this count or sum").Hint("its rows").When(filled && v.tally != nil).Run(func() { v.descend(v.talliedRows()) }),
		kit.On("enter").Does("show the whole row").When(filled && v.tally == nil).Run(func() { g.openRow(v.host) }),
		kit.On("s").Does("sort all rows by the column: up, down, as they were").Hint("sort").When(filled || v.refined != nil).Run(v.refining(func(r refinement) { v.replace(v.sortedByColumn(r)) })),
		kit.On("/").Does("filter all rows by the column").Hint("filter").When(filled).Run(v.refining(v.askToFilter)),
		kit.On("f").Does("count the column's values in a frequency table").Hint("count").When(filled && v.tally == nil).Run(v.refining(func(r refinement) { v.descend(v.frequencies(r)) })),
		kit.On("P").Does("pivot: count or sum by one column, or by two").Hint("pivot").When(filled && v.tally == nil).Run(v.refining(v.askToPivot)),
		timeline,
		kit.On("i").Does("sum up the column: nulls, distinct, range, top values").When(filled).Run(v.profile),
		kit.On("y").Does("copy the cell").When(filled).Run(func() { copyToClipboard(v.host, "cell", copiedCell(g.row()[g.column])) }),
		kit.On("Y").Does("copy the row, with tabs between its cells").When(filled).Run(func() { copyToClipboard(v.host, "row", copiedRow(g.row())) }),
	})
}
