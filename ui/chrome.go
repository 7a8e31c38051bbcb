package ui

import (
	"fmt"
	"strings"

	"tapdeck/ui/internal/kit"
)

// The smallest terminal that the screen is laid out for.
const minWidth, minHeight = 80, 24

// View implements tea.Model.
func (m *Model) View() string {
	if m.width == 0 {
		return ""
	}
	if m.width < minWidth || m.height < minHeight {
		text := fmt.Sprintf("tapdeck needs %d×%d, and this terminal is %d×%d. The sync goes on; q quits.", minWidth, minHeight, m.width, m.height)
		return strings.Join(kit.Wrap(text, "", m.width), "\n")
	}
	bodyHeight := m.height - 2
	var body []string
	if m.pager != nil {
		body = m.pager.Draw(m.frame, m.width, bodyHeight)
	} else {
		body = m.view().Draw(m.frame, m.width, bodyHeight)
	}
	lines := append(append([]string{m.header().line}, m.confirmation.cover(kit.Exactly(body, bodyHeight), m.width)...), m.footer())
	for i, line := range lines {
		lines[i] = kit.Clip(line, m.width)
	}
	return strings.Join(lines, "\n")
}

func (m *Model) footer() string {
	switch {
	case m.confirmation != nil:
		return " " + kit.Warning.Render(m.confirmation.text) + "  " + kit.Accent.Render("y") + " yes  " + kit.Accent.Render("n") + " no"
	case m.prompt != nil:
		return m.prompt.draw(m.width)
	case m.frame.Now.Before(m.notice.until):
		return " " + kit.Bold.Render(m.notice.text)
	default:
		return kit.FooterHints(m.actions(), m.width)
	}
}
