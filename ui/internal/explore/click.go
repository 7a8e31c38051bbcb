package explore

import (
	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/ui/internal/kit"
)

// Click selects what is under the pointer, opens what was selected already, and sorts by a heading.
func (v *view) Click(x, line int) {
	if !v.open {
		v.catalog.click(x, line)
		return
	}
	g := &v.grid
	v.editor.focused = line < v.editorLines
	if v.typing() || v.failure != nil || v.chart != nil || g.page.Columns == nil {
		return
	}
	column, onColumn := g.columnAt(x)
	if v.bars != nil {
		column, onColumn = g.column, false
	}
	row := g.list.Cursor
	switch line -= v.resultLine; {
	case line == 0 && onColumn:
		g.column = column
		press(v.gridActions(), tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("s")})
	case !g.list.Pick(line - 1):
	case row == g.list.Cursor && column == g.column:
		press(v.gridActions(), tea.KeyMsg{Type: tea.KeyEnter})
	default:
		g.column = column
		v.readOn()
	}
}

func (c *catalog) click(x, line int) {
	if c.imports.file != "" {
		return
	}
	if line == 0 {
		c.sortBy(c.headingAt(x))
		return
	}
	was := c.list.Cursor
	if c.list.Pick(line-1) && (was == c.list.Cursor || c.selected().isHeading()) {
		press(c.actions(), tea.KeyMsg{Type: tea.KeyEnter})
	}
}

// press has a click do just what a key does.
func press(actions []kit.Action, key tea.KeyMsg) { _, _ = kit.Dispatch(actions, key) }
