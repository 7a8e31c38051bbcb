package ui

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/wording"
)

// host is the Model as a kit.Host, which keeps those methods out of the Model's own.
type host struct{ *Model }

func (m host) Frame() kit.Frame { return m.frame }
func (m host) Pull()            { m.pull() }

func (m host) ConfigPath() string { return m.options.Config }

func (m host) Inputs() query.Inputs {
	in := m.options.Inputs
	in.Databases, in.Config = append([]string{m.options.Database}, in.Databases...), cmp.Or(m.options.Config, in.Config)
	return in
}

func (m host) Page(title string, content func(f kit.Frame, width int) []string) *kit.Pager {
	m.pager = &kit.Pager{Title: title, Content: content}
	return m.pager
}

func (m host) Background(work func(context.Context) kit.Finished) (stop func()) {
	ctx, cancel := context.WithCancel(m.ctx)
	outcome := make(chan kit.Finished, 1)
	m.working.Go(func() { outcome <- work(ctx) })
	m.awaited = append(m.awaited, func() tea.Msg { return <-outcome })
	return cancel
}

// notice acknowledges a key in the footer.
type notice struct {
	text  string
	until time.Time
}

func (m host) Say(format string, args ...any) {
	const shownFor = 4 * time.Second
	m.notice = notice{text: show.Clean(fmt.Sprintf(format, args...)), until: m.frame.Now.Add(shownFor)}
}

// confirmation waits for y; any other key is no.
type confirmation struct {
	text string
	yes  func()
	// cost is shown above it, once it is estimated.
	cost       string
	estimating kit.Job
}

func (m host) Confirm(text string, yes func()) {
	m.confirmation = &confirmation{text: show.Clean(text), yes: yes}
}

func (m host) Offer(text string, estimate func(context.Context) (sync.Estimate, error), yes func()) {
	m.Confirm(text, yes)
	q := m.confirmation
	q.cost = "Estimating the cost…"
	kit.Start(m, &q.estimating, "estimating", estimate, func(e sync.Estimate, err error) {
		e.Err = err
		q.cost = show.Clean("Cost: " + wording.Estimate(e, m.frame.Now) + ".")
	})
}

// cover puts the cost over the last lines of a view.
func (q *confirmation) cover(body []string, width int) []string {
	if q == nil || q.cost == "" {
		return body
	}
	const mostLines = 4
	lines := append([]string{kit.Faint.Render(strings.Repeat("─", width))}, kit.WrapWithin(q.cost, " ", width, mostLines)...)
	return append(body[:len(body)-len(lines)], lines...)
}

func (m *Model) answer(msg tea.KeyMsg) {
	q := m.confirmation
	q.estimating.Stop()
	m.confirmation = nil
	if msg.String() == "y" || msg.String() == "Y" {
		q.yes()
	} else {
		host{m}.Say("Nothing was changed")
	}
}

// prompt reads one line in the footer.
type prompt struct {
	kit.Prompt
	input   textinput.Model
	mistake string
}

func (m host) Ask(label, text string, asked kit.Prompt) {
	const longestInput = 1000
	p := prompt{Prompt: asked, input: textinput.New()}
	p.input.Prompt, p.input.PromptStyle, p.input.CharLimit = " "+show.Clean(label)+" ", kit.Accent, longestInput
	p.input.Cursor.SetMode(cursor.CursorStatic)
	p.input.KeyMap.Paste.SetEnabled(false) // The terminal pastes; we run no clipboard program.
	p.input.Placeholder, p.input.PlaceholderStyle = p.Example, kit.Faint
	p.input.SetValue(text)
	p.input.Focus()
	m.prompt = &p
}

func (m *Model) edit(msg tea.KeyMsg) {
	p := m.prompt
	p.mistake = ""
	switch msg.Type {
	case tea.KeyEsc:
		m.prompt = nil
		p.input.SetValue("")
	case tea.KeyEnter:
		m.prompt = nil
		if p.Submit == nil {
			break
		}
		if err := p.Submit(p.input.Value()); err != nil {
			m.prompt, p.mistake = p, show.Clean(err.Error())
		}
	default:
		p.input, _ = p.input.Update(msg)
	}
	if p.Change != nil {
		p.Change(p.input.Value())
	}
}

func (p *prompt) draw(width int) string {
	if p.mistake != "" {
		return " " + kit.Alarm.Render(p.mistake)
	}
	p.input.Width = width - kit.Cells(p.input.Prompt) - 1
	return p.input.View()
}
