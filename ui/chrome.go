package ui

import (
	"fmt"
	"path/filepath"
	"strings"

	"tapdeck/internal/show"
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
		return strings.Join(wrap(text, "", m.width), "\n")
	}
	bodyHeight := m.height - 2
	var body []string
	if m.pager != nil {
		body = m.pager.draw(m.frame, m.width, bodyHeight)
	} else {
		body = m.views[m.current].draw(m.frame, m.width, bodyHeight)
	}
	lines := append(append([]string{m.header()}, exactly(body, bodyHeight)...), m.footer())
	for i, line := range lines {
		lines[i] = clip(line, m.width)
	}
	return strings.Join(lines, "\n")
}

func (m *Model) header() string {
	tabs := bold.Render(" tapdeck ")
	for i, v := range m.views {
		// Brackets, so that the current view shows without colour too.
		if name := fmt.Sprintf("%d %s", i+1, v.title()); i == m.current {
			tabs += accent.Render("[" + name + "]")
		} else {
			tabs += " " + name + " "
		}
	}
	size := " · " + show.Bytes(m.frame.size) + " "
	room := m.width - cells(tabs) - cells(size) - 1
	return tabs + " " + faint.Render(right(show.Clean(filepath.Base(m.options.Database)), room)+size)
}

func (m *Model) footer() string {
	switch {
	case m.question != nil:
		return " " + warning.Render(m.question.text) + "  " + accent.Render("y") + " yes  " + accent.Render("n") + " no"
	case m.prompt != nil:
		return m.prompt.draw(m.width)
	case m.frame.Now.Before(m.notice.until):
		return " " + bold.Render(m.notice.text)
	default:
		return footerHints(m.actions(), m.width)
	}
}
