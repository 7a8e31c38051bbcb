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
	list         kit.List
	widths       []int
	numeric      map[int]bool
	column, left int
	// sorted is the refinement's.
	sorted int
}

// setPage keeps the cursor on the same row of the whole result.
func (g *grid) setPage(page query.Page, move query.Move) {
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
	g.column = min(g.column, len(page.Columns)-1)
	const measuredRows = 200
	g.numeric = map[int]bool{}
	for i := range page.Columns {
		if i == len(g.widths) {
			g.widths = append(g.widths, min(kit.Cells(g.heading(i))+1, widestCell))
		}
		for n := 0; n < len(page.Rows); n += len(page.Rows)/measuredRows + 1 {
			g.widths[i] = max(g.widths[i], min(kit.Cells(cellText(page.Rows[n][i])), widestCell))
			g.numeric[i] = g.numeric[i] || page.Rows[n][i].IsNumber()
		}
	}
}

func (g *grid) heading(column int) string {
	return map[int]string{column + 1: "↑", -column - 1: "↓"}[g.sorted] + show.Clean(g.page.Columns[column].Name)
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
	return fmt.Sprintf("row %s of %s · column %d of %d", humanize.Comma(g.page.First+int64(g.list.Cursor)+1), of, g.column+1, len(g.page.Columns))
}

func (g *grid) draw(width, height int) []string {
	if g.page.Columns == nil {
		return nil
	}
	g.left = min(g.left, g.column)
	for g.left < g.column && g.span(g.left, g.column) > width-len("   ") {
		g.left++
	}
	line := func(cell func(column int) string) string {
		var text strings.Builder
		for i, used := g.left, 0; i < len(g.page.Columns) && used < width; i++ {
			text.WriteString(kit.Spaces(min(used, cellGap)) + cell(i))
			used += g.widths[i] + cellGap
		}
		return text.String()
	}
	margin := "   "
	if g.left > 0 {
		margin = " ‹ "
	}
	lines := []string{margin + line(func(i int) string {
		name := g.heading(i)
		if i == g.column {
			return kit.Accent.Render(kit.Left("▾"+name, g.widths[i]))
		}
		return kit.Bold.Render(kit.Left(name, g.widths[i]))
	})}
	from, to := g.list.Window(len(g.page.Rows), height-1)
	for n, row := range g.page.Rows[from:to] {
		selected := from+n == g.list.Cursor
		lines = append(lines, kit.Marker(selected)+line(func(i int) string {
			align := kit.Left
			if g.numeric[i] {
				align = kit.Right
			}
			text := align(cellText(row[i]), g.widths[i])
			if selected && i == g.column {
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

func (g *grid) span(from, through int) (width int) {
	for _, w := range g.widths[from : through+1] {
		width += w + cellGap
	}
	return width
}

func (v *view) gridActions() []kit.Action {
	g := &v.grid
	filled, last := len(g.page.Rows) > 0, max(len(g.page.Columns)-1, 0)
	timeline := kit.On("t").Does("open the timeline of the row's lead, visitor or email").When(filled).Run(v.openTimeline)
	if _, found := g.person(); found {
		timeline = timeline.Hint("timeline")
	}
	jumps := []kit.Action{
		kit.On("g", "home").When(g.page.First > 0).Run(func() { v.read(query.ToStart) }),
		kit.On("G", "end").When(g.page.More).Run(func() { v.read(query.ToEnd) }),
	}
	return slices.Concat(jumps, g.list.Actions("select a row", func() {
		if move, wanted := g.wanted(); wanted && v.reading.Doing == "" {
			v.read(move)
		}
	}), []kit.Action{
		kit.On("left", "right", "h", "l", "0", "$").Shown("← → h l 0 $").Does("select a column, the first, the last").WithKey(func(key string) {
			step := map[string]int{"left": -1, "h": -1, "right": 1, "l": 1, "0": -last, "$": last}[key]
			g.column = min(max(g.column+step, 0), last)
		}),
		kit.On("enter").Does("show the rows that have this value").Hint("its rows").When(filled && v.tally != nil).Run(func() { v.descend(v.talliedRows()) }),
		kit.On("enter").Does("show the whole row").When(filled && v.tally == nil).Run(func() { g.openRow(v.host) }),
		kit.On("s").Does("sort all rows by the column: up, down, as they were").Hint("sort").When(filled || v.refined != nil).Run(v.refining(func(r refinement) { v.replace(v.sortedByColumn(r)) })),
		kit.On("/").Does("filter all rows by the column").Hint("filter").When(filled).Run(v.refining(v.askToFilter)),
		kit.On("f").Does("count the column's values in a frequency table").Hint("count").When(filled && v.tally == nil).Run(v.refining(func(r refinement) { v.descend(v.frequencies(r)) })),
		timeline,
		kit.On("i").Does("sum up the column: nulls, distinct, range, top values").When(filled).Run(v.profile),
		kit.On("y").Does("copy the cell").When(filled).Run(func() { copyToClipboard(v.host, "cell", copiedCell(g.row()[g.column])) }),
		kit.On("Y").Does("copy the row, with tabs between its cells").When(filled).Run(func() { copyToClipboard(v.host, "row", copiedRow(g.row())) }),
	})
}
