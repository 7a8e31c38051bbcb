package ui

import "fmt"

// pager covers a view with text that scrolls. The text is asked for on every frame, so it stays live.
type pager struct {
	title   string
	content func(f frame, width int) []string
	// more are the keys of the view below that still work.
	more func() []action
	// list's cursor is the first line shown.
	list list
}

func (m *Model) page(title string, content func(f frame, width int) []string) {
	m.pager = &pager{title: title, content: content}
}

func (p *pager) actions(m *Model) []action {
	actions := append(p.list.actions("scroll", nil), on("esc", "enter").hint("back").run(func() { m.pager = nil }))
	if p.more != nil {
		actions = append(actions, p.more()...)
	}
	return actions
}

func (p *pager) draw(f frame, width, height int) []string {
	lines, shown := p.content(f, width), height-1
	p.list.window(max(len(lines)-shown+1, 1), shown)
	from := p.list.cursor
	to := min(from+shown, len(lines))
	var place string
	if len(lines) > shown {
		place = fmt.Sprintf("↑↓ lines %d-%d of %d", from+1, to, len(lines))
	}
	return append([]string{rule(p.title, place, width, true)}, lines[from:to]...)
}
