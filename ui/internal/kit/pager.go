package kit

import "fmt"

// Pager covers a view with text that scrolls. The text is asked for on every frame, so it stays live.
type Pager struct {
	Title   string
	Content func(f Frame, width int) []string
	// More are the keys of the view below that still work.
	More func() []Action
	// list's cursor is the first line shown.
	list List
}

// Actions scroll, and go back.
func (p *Pager) Actions(back func()) []Action {
	actions := append(p.list.Actions("scroll", nil), On("esc", "enter").Hint("back").Run(back))
	if p.More != nil {
		actions = append(actions, p.More()...)
	}
	return actions
}

// Draw gives the title and the lines in sight.
func (p *Pager) Draw(f Frame, width, height int) []string {
	lines, shown := p.Content(f, width), height-1
	p.list.Window(max(len(lines)-shown+1, 1), shown)
	from := p.list.Cursor
	to := min(from+shown, len(lines))
	var place string
	if len(lines) > shown {
		place = fmt.Sprintf("↑↓ lines %d-%d of %d", from+1, to, len(lines))
	}
	return append([]string{Rule(p.Title, place, width, true)}, lines[from:to]...)
}
