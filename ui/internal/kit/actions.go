package kit

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// Action is a key, what it does, and how help and footer speak of it.
type Action struct {
	binding key.Binding
	// footer is the short name, if the action is important enough for the last line.
	footer string
	// basic puts it first in the help, as a place in the footer does.
	basic bool
	do    func(key string) tea.Cmd
}

// On starts an action for some keys.
func On(keys ...string) Action {
	return Action{binding: key.NewBinding(key.WithKeys(keys...), key.WithHelp(strings.Join(keys, " "), ""))}
}

// Shown is how the help writes the keys.
func (a Action) Shown(keys string) Action {
	a.binding.SetHelp(keys, a.binding.Help().Desc)
	return a
}

// Does puts the action in the help.
func (a Action) Does(what string) Action {
	a.binding.SetHelp(a.binding.Help().Key, what)
	return a
}

// Hint puts the action in the footer.
func (a Action) Hint(name string) Action {
	a.footer = name
	return a
}

// Basic marks an everyday key that the footer need not name.
func (a Action) Basic() Action {
	a.basic = true
	return a
}

// When switches the action on or off.
func (a Action) When(enabled bool) Action {
	a.binding.SetEnabled(enabled)
	return a
}

// Command has the keys give Bubble Tea a command.
func (a Action) Command(do func() tea.Cmd) Action {
	a.do = func(string) tea.Cmd { return do() }
	return a
}

// WithKey is Run, told which key it was.
func (a Action) WithKey(do func(key string)) Action {
	a.do = func(key string) tea.Cmd {
		do(key)
		return nil
	}
	return a
}

// Run has the keys call do.
func (a Action) Run(do func()) Action { return a.WithKey(func(string) { do() }) }

// Dispatch runs the first action that has the key.
func Dispatch(actions []Action, msg tea.KeyMsg) (command tea.Cmd, handled bool) {
	for _, a := range actions {
		if key.Matches(msg, a.binding) {
			return a.do(msg.String()), true
		}
	}
	return nil, false
}

// FooterHints drops hints from the middle until the line fits, so that help and quit stay.
func FooterHints(actions []Action, width int) string {
	var hints []string
	for _, a := range actions {
		if a.footer != "" && a.binding.Enabled() {
			name, _, _ := strings.Cut(a.binding.Help().Key, " ")
			hints = append(hints, Accent.Render(name)+" "+a.footer)
		}
	}
	const lastKept = 2
	for len(hints) > lastKept && Cells(strings.Join(hints, "  ")) >= width {
		hints = append(hints[:len(hints)-lastKept-1], hints[len(hints)-lastKept:]...)
	}
	return " " + strings.Join(hints, "  ")
}

// HelpLines lists the actions that say what they do, the everyday ones first.
func HelpLines(actions []Action) []string {
	var everyday, others []string
	for _, a := range actions {
		help := a.binding.Help()
		line := " " + Accent.Render(Left(help.Key, 16)) + help.Desc
		switch {
		case help.Desc == "":
		case a.basic || (a.footer != "" && a.binding.Enabled()):
			everyday = append(everyday, line)
		default:
			others = append(others, line)
		}
	}
	if others == nil {
		return everyday
	}
	return slices.Concat(everyday, []string{"", " " + Faint.Render("Less often")}, others)
}
