package explore

import (
	"fmt"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sources/row"
	"tapdeck/storage/importer"
	"tapdeck/ui/internal/kit"
)

// previewGrid shows the first and last rows of a file in their order: as they will be stored, or else as they are written.
type previewGrid struct {
	columns []row.Column
	lines   []importer.Line
	widths  []int
	list    kit.List
	// column is the selected one, and left the first that is drawn.
	column, left int
}

func (g *previewGrid) set(p *importer.Preview) {
	g.columns, g.lines, g.widths = p.Columns, p.Lines, nil
	for i, c := range g.columns {
		width := min(max(kit.Cells(show.Clean(c.Name))+1, len(c.Type)), widestCell)
		for _, line := range g.lines {
			if line.Values != nil {
				width = max(width, min(kit.Cells(storedText(line.Values[i])), widestCell))
			}
		}
		g.widths = append(g.widths, width)
	}
	g.list.Count = len(g.lines)
	g.list.Move(0)
	g.step(0)
}

func storedText(value *string) string {
	if value == nil {
		return "∅"
	}
	return show.Clean(*value)
}

func (g *previewGrid) line() (line importer.Line) {
	if len(g.lines) > 0 {
		return g.lines[g.list.Cursor]
	}
	return line
}

func (g *previewGrid) step(by int) { g.column = max(min(g.column+by, len(g.columns)-1), 0) }

func (g *previewGrid) actions() []kit.Action {
	return append(g.list.Actions("select a row", nil), columnKeys(len(g.columns), g.step))
}

// fit scrolls to the selected column, and says where the columns end that have room. None is cut, since it would read as another value.
func (g *previewGrid) fit(width int) (end int) {
	for g.left = min(g.left, g.column); ; g.left++ {
		used := -cellGap
		for end = g.left; end < len(g.widths) && used+cellGap+g.widths[end] <= width; end++ {
			used += cellGap + g.widths[end]
		}
		if end > g.column || g.left >= g.column {
			return end
		}
	}
}

func (g *previewGrid) draw(width, height int, focused bool) (lines []string) {
	if len(g.lines) == 0 {
		return nil
	}
	digits := len(fmt.Sprint(g.lines[len(g.lines)-1].Number))
	room := width - gridMargin - digits - 2*cellGap
	end := g.fit(room)
	cells := func(text func(i int) string) string {
		var drawn []string
		for i := g.left; i < end; i++ {
			drawn = append(drawn, text(i))
		}
		return strings.Join(drawn, kit.Spaces(cellGap))
	}
	if len(g.columns) > 0 {
		before, after := map[bool]string{true: "‹ ", false: "  "}[g.left > 0], map[bool]string{true: " ›"}[end < len(g.columns)]
		lines = []string{kit.Spaces(gridMargin+digits) + before + cells(func(i int) string {
			if i == g.column {
				return kit.Accent.Render(kit.Left("▾"+show.Clean(g.columns[i].Name), g.widths[i]))
			}
			return kit.Bold.Render(kit.Left(show.Clean(g.columns[i].Name), g.widths[i]))
		}) + after, kit.Spaces(gridMargin+digits+cellGap) + cells(func(i int) string {
			return kit.Special.Render(kit.Left(string(g.columns[i].Type), g.widths[i]))
		})}
	}
	from, to := g.list.Window(len(g.lines), max(height-len(lines), 1))
	for n, line := range g.lines[from:to] {
		selected := focused && from+n == g.list.Cursor
		start := kit.Marker(selected) + kit.Faint.Render(kit.Right(fmt.Sprint(line.Number), digits)+map[bool]string{true: "⋮ ", false: "  "}[line.AfterGap])
		if line.Values == nil {
			lines = append(lines, start+kit.Faint.Render(kit.Clip(g.written(line), room)))
			continue
		}
		lines = append(lines, start+cells(func(i int) string {
			align := kit.Left
			if kind := g.columns[i].Type; kind == row.Integer || kind == row.Number {
				align = kit.Right
			}
			text := align(storedText(line.Values[i]), g.widths[i])
			if selected && i == g.column {
				return kit.Accent.Render(text)
			}
			return text
		}))
	}
	return lines
}

// written is a row that is not stored.
func (g *previewGrid) written(line importer.Line) string {
	text := show.Clean(strings.Join(line.Written, " │ "))
	switch {
	case line.Header:
		return "header: " + text
	case len(g.columns) > 0:
		return "left out: " + text
	}
	return text
}
