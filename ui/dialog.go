package ui

import (
	"fmt"
	"time"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
)

// notice acknowledges a key in the footer.
type notice struct {
	text  string
	until time.Time
}

func (m *Model) say(format string, args ...any) {
	const shownFor = 4 * time.Second
	m.notice = notice{text: show.Clean(fmt.Sprintf(format, args...)), until: m.frame.Now.Add(shownFor)}
}

// question waits for y; any other key is no.
type question struct {
	text string
	yes  func()
}

func (m *Model) confirm(text string, yes func()) { m.question = &question{show.Clean(text), yes} }

func (m *Model) answer(msg tea.KeyMsg) {
	q := m.question
	if m.question = nil; msg.String() == "y" || msg.String() == "Y" {
		q.yes()
	} else {
		m.say("Nothing was changed")
	}
}

// prompt reads one line in the footer.
type prompt struct {
	input   textinput.Model
	example string
	// change, if set, hears every edit, and "" if the prompt is left with esc.
	change func(string)
	// submit, if set, can refuse the text.
	submit  func(string) error
	refusal string
}

func (m *Model) ask(label, text string, p prompt) {
	const longestInput = 1000
	p.input = textinput.New()
	p.input.Prompt, p.input.PromptStyle, p.input.CharLimit = " "+show.Clean(label)+" ", accent, longestInput
	p.input.Cursor.SetMode(cursor.CursorStatic)
	p.input.KeyMap.Paste.SetEnabled(false) // The terminal pastes; we run no clipboard program.
	p.input.Placeholder, p.input.PlaceholderStyle = p.example, faint
	p.input.SetValue(text)
	p.input.Focus()
	m.prompt = &p
}

func (m *Model) askFilter(filter *string) {
	m.ask("Filter:", *filter, prompt{change: func(text string) { *filter = text }})
}

func (m *Model) edit(msg tea.KeyMsg) {
	p := m.prompt
	p.refusal = ""
	switch msg.Type {
	case tea.KeyEsc:
		m.prompt = nil
		p.input.SetValue("")
	case tea.KeyEnter:
		if m.prompt = nil; p.submit == nil {
			break
		}
		if err := p.submit(p.input.Value()); err != nil {
			m.prompt, p.refusal = p, show.Clean(err.Error())
		}
	default:
		p.input, _ = p.input.Update(msg)
	}
	if p.change != nil {
		p.change(p.input.Value())
	}
}

func (p *prompt) draw(width int) string {
	if p.refusal != "" {
		return " " + alarm.Render(p.refusal)
	}
	p.input.Width = width - cells(p.input.Prompt) - 1
	return p.input.View()
}
