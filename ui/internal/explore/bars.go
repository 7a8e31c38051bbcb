package explore

import (
	"math"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// bars draws a bar for each row of the grid, so the grid's keys go on working.
type bars struct {
	labels []int
	// measure is drawn while the selected column is not one of measures.
	measure  int
	measures []int
}

// measures are the columns of numbers that are no ids.
func (g *grid) measures() (columns []int) {
	for i, c := range g.page.Columns {
		if g.numeric[i] && !strings.HasSuffix("_"+strings.ToLower(c.Name), "_id") {
			columns = append(columns, i)
		}
	}
	return columns
}

func (v *view) toggleBars() {
	v.chart = nil
	if v.bars != nil {
		v.bars = nil
		return
	}
	g, b := &v.grid, &bars{measures: v.grid.measures()}
	const mostLabels = 2
	for _, i := range g.order {
		if !g.numeric[i] && len(b.labels) < mostLabels {
			b.labels = append(b.labels, i)
		}
	}
	if b.labels == nil && len(g.page.Columns) > 1 {
		b.labels, b.measures = []int{0}, slices.DeleteFunc(b.measures, func(i int) bool { return i == 0 })
	}
	if len(b.measures) == 0 {
		v.host.Say("A chart needs a column of numbers; f counts the values of this one")
		return
	}
	b.measure, v.bars = b.measures[0], b
}

func (b *bars) drawn(g *grid) int {
	if slices.Contains(b.measures, g.column) {
		return g.column
	}
	return b.measure
}

func (b *bars) draw(g *grid, width, height int) []string {
	if len(g.page.Rows) == 0 {
		return g.draw(width, height)
	}
	column := b.drawn(g)
	of := chartColumns{groups: b.labels}
	label := func(row []query.Value) string { return of.label(func(i int) string { return cellText(row[i]) }) }
	size := func(row []query.Value) float64 {
		if !row[column].IsNumber() || math.IsInf(row[column].Float(), 0) {
			return 0
		}
		return row[column].Float()
	}
	heading := of.label(func(i int) string { return show.Clean(g.page.Columns[i].Name) })
	least, most, labelWidth, valueWidth := 0.0, 0.0, kit.Cells(heading), g.widths[column]
	for _, row := range g.page.Rows {
		least, most, labelWidth = min(least, size(row)), max(most, size(row)), max(labelWidth, kit.Cells(label(row)))
	}
	labelWidth = min(labelWidth, width*2/5)
	lines := []string{"   " + kit.Bold.Render(kit.Left(heading, labelWidth)+"  "+kit.Right(g.heading(column), valueWidth))}
	from, to := g.list.Window(len(g.page.Rows), height-1)
	for n, row := range g.page.Rows[from:to] {
		lead := kit.Marker(from+n == g.list.Cursor) + kit.Left(label(row), labelWidth) + "  " + kit.Right(g.text(column, row[column]), valueWidth) + " "
		lines = append(lines, lead+kit.Bar(size(row), least, most, width-kit.Cells(lead)-1))
	}
	return lines
}
