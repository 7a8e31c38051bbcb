package extract

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

// picker is a list that is searched by typing.
type picker struct {
	title   string
	all     []sources.Choice
	single  bool
	done    func(picked []string)
	search  []rune
	matches []sources.Choice
	list    kit.List
	ticked  []string
	// changed means that tab has been used, so that enter takes the ticks and not the line under the cursor.
	changed bool
}

func newPicker(title string, current []string, single bool, done func([]string)) *picker {
	return &picker{title: title, single: single, done: done, ticked: slices.Clone(current)}
}

// offer fills the list, which can be searched before that.
func (p *picker) offer(choices []sources.Choice) {
	p.all = choices
	p.match()
	if len(p.search) == 0 {
		p.list.Move(slices.IndexFunc(choices, func(c sources.Choice) bool { return slices.Contains(p.ticked, c.Value) }))
	}
}

func (p *picker) typed(msg tea.KeyMsg) {
	switch msg.Type {
	case tea.KeyRunes, tea.KeySpace:
		p.search = append(p.search, msg.Runes...)
	case tea.KeyBackspace:
		p.search = p.search[:max(len(p.search)-1, 0)]
	case tea.KeyCtrlU:
		p.search = nil
	default:
		return
	}
	p.match()
}

func (p *picker) match() {
	words := strings.Fields(string(p.search))
	p.matches = slices.DeleteFunc(slices.Clone(p.all), func(c sources.Choice) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !kit.Contains(c.Value+" "+c.Label, word) })
	})
	// What matches by its name comes before what matches by its label.
	rank := func(c sources.Choice) int {
		if kit.Contains(c.Value, strings.Join(words, " ")) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(p.matches, func(a, b sources.Choice) int { return rank(a) - rank(b) })
	p.list.Count, p.list.Cursor = len(p.matches), 0
}

func (p *picker) actions(leave func()) []kit.Action {
	const page = 10
	steps := map[string]int{"up": -1, "down": 1, "pgup": -page, "pgdown": page}
	return []kit.Action{
		kit.On("up", "down", "pgup", "pgdown").Shown("↑↓").Hint("move").WithKey(func(key string) { p.list.Move(steps[key]) }),
		kit.On("tab").Hint("tick one of several").When(!p.single && len(p.matches) > 0).Run(p.tick),
		kit.On("enter").Hint("choose").When(p.changed || len(p.matches) > 0).Run(func() {
			if !p.changed {
				p.ticked = []string{p.matches[p.list.Cursor].Value}
			}
			p.done(p.ticked)
			leave()
		}),
		kit.On("esc").Hint("back").Run(leave),
	}
}

func (p *picker) tick() {
	value := p.matches[p.list.Cursor].Value
	p.changed = true
	if slices.Contains(p.ticked, value) {
		p.ticked = slices.DeleteFunc(p.ticked, func(one string) bool { return one == value })
	} else {
		p.ticked = append(p.ticked, value)
	}
}

func (p *picker) draw(width, height int) []string {
	note, search := fmt.Sprintf("%d of %d", len(p.matches), len(p.all)), show.Clean(string(p.search))+"▏"
	if !p.single {
		note += fmt.Sprintf(", %d ticked", len(p.ticked))
	}
	if p.all == nil {
		note = "asking the account…"
	}
	if len(p.search) == 0 {
		search += kit.Faint.Render("type to search")
	}
	lines := []string{kit.Rule(p.title, note, width, true), " " + kit.Accent.Render("Search: ") + search}
	from, to := p.list.Window(len(p.matches), height-len(lines))
	for i, c := range p.matches[from:to] {
		line := kit.Marker(from+i == p.list.Cursor)
		if slices.Contains(p.ticked, c.Value) && !p.single {
			line += "[x] "
		} else if !p.single {
			line += "[ ] "
		}
		lines = append(lines, line+kit.Left(show.Clean(c.Value), min(width*2/5, 50))+" "+kit.Faint.Render(show.Clean(c.Label)))
	}
	return lines
}
