package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// action is a key, what it does, and how help and footer speak of it.
type action struct {
	binding key.Binding
	// footer is the short name, if the action is important enough for the last line.
	footer string
	do     func(key string) tea.Cmd
}

func on(keys ...string) action {
	return action{binding: key.NewBinding(key.WithKeys(keys...), key.WithHelp(strings.Join(keys, " "), ""))}
}

func (a action) shown(keys string) action {
	a.binding.SetHelp(keys, a.binding.Help().Desc)
	return a
}

func (a action) does(what string) action {
	a.binding.SetHelp(a.binding.Help().Key, what)
	return a
}

func (a action) hint(name string) action {
	a.footer = name
	return a
}

func (a action) when(enabled bool) action {
	a.binding.SetEnabled(enabled)
	return a
}

func (a action) command(do func() tea.Cmd) action {
	a.do = func(string) tea.Cmd { return do() }
	return a
}

func (a action) withKey(do func(key string)) action {
	a.do = func(key string) tea.Cmd {
		do(key)
		return nil
	}
	return a
}

func (a action) run(do func()) action { return a.withKey(func(string) { do() }) }

func dispatch(actions []action, msg tea.KeyMsg) (command tea.Cmd, handled bool) {
	for _, a := range actions {
		if key.Matches(msg, a.binding) {
			return a.do(msg.String()), true
		}
	}
	return nil, false
}

// footerHints drops hints from the middle until the line fits, so that help and quit stay.
func footerHints(actions []action, width int) string {
	var hints []string
	for _, a := range actions {
		if a.footer != "" && a.binding.Enabled() {
			name, _, _ := strings.Cut(a.binding.Help().Key, " ")
			hints = append(hints, accent.Render(name)+" "+a.footer)
		}
	}
	const lastKept = 2
	for len(hints) > lastKept && cells(strings.Join(hints, "  ")) >= width {
		hints = append(hints[:len(hints)-lastKept-1], hints[len(hints)-lastKept:]...)
	}
	return " " + strings.Join(hints, "  ")
}

const helpTitle = "Keys"

func (m *Model) toggleHelp() {
	if m.pager != nil && m.pager.title == helpTitle {
		m.pager = nil
		return
	}
	v := m.views[m.current]
	m.page(helpTitle, func(_ frame, width int) (lines []string) {
		for _, a := range append(v.actions(), m.globalActions()...) {
			if help := a.binding.Help(); help.Desc != "" {
				lines = append(lines, " "+accent.Render(left(help.Key, 16))+help.Desc)
			}
		}
		if explained, ok := v.(interface{ legend() string }); ok {
			lines = append(append(lines, ""), wrap(explained.legend(), " ", width)...)
		}
		return lines
	})
}
