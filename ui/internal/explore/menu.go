package explore

import (
	"tapdeck/internal/show"
	"tapdeck/ui/internal/kit"
)

// menu is a list of things to do, of which enter does one.
type menu struct {
	title string
	items []menuItem
	list  kit.List
	// answers is set if the items settle a refusal, so that there is nothing behind the menu to go back to.
	answers bool
}

type menuItem struct {
	label string
	do    func()
}

func (m *menu) add(label string, do func()) { m.items = append(m.items, menuItem{label, do}) }

func (m *menu) actions() []kit.Action {
	m.list.Count = len(m.items)
	return append(m.list.Actions("select an answer", nil), kit.On("enter").Does("choose it").Hint("choose").Run(func() { m.items[m.list.Cursor].do() }))
}

func (m *menu) draw(width, height int) []string {
	from, to := m.list.Window(len(m.items), max(height-1, 1))
	var more string
	if to-from < len(m.items) {
		more = "↑↓ " + show.Plural(int64(len(m.items)), "choice")
	}
	lines := []string{kit.Rule(kit.Clip(show.Clean(m.title), width*2/3), more, width, true)}
	for i, item := range m.items[from:to] {
		lines = append(lines, kit.Marker(from+i == m.list.Cursor)+kit.Clip(show.Clean(item.label), width-gridMargin))
	}
	return lines
}
