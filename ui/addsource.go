package ui

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/recipes"
	"tapdeck/sources/config"
	"tapdeck/ui/internal/answerview"
	"tapdeck/ui/internal/explore"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/streams"
)

// Added is a source that has joined the config and the engine.
type Added struct {
	Source config.Source
	// Recipes are those of all sources.
	Recipes []recipes.Recipe
	// Note is what the footer says.
	Note string
}

// AddSource has the terminal to itself while it asks for a source, saves it and starts it. It returns nil if the user leaves.
type AddSource func(context.Context) (*Added, error)

// addingActions are offered in Streams, where there is a config to add to.
func (m *Model) addingActions() []kit.Action {
	switch {
	case m.current != 0:
		return nil
	case m.options.AddSource != nil:
		return []kit.Action{kit.On("+").Does("add a source: Marketo, Pendo, a Singer tap or any JSON API").Hint("add source").Command(m.addSource)}
	case m.options.Demo:
		return []kit.Action{kit.On("+").Run(func() { host{m}.Say("The demo has no config to add a source to; quit, and run tapdeck init") })}
	default:
		return nil
	}
}

func (m *Model) addSource() tea.Cmd {
	var added *Added
	var err error
	// Bubble Tea handles no message until it has the terminal back.
	return tea.Sequence(withoutTerminal(func() { added, err = m.options.AddSource(m.ctx) }), func() tea.Msg {
		return kit.Finished(func() { m.welcome(added, err) })
	})
}

func (m *Model) welcome(added *Added, err error) {
	m.pull()
	switch h := (host{m}); {
	case err != nil:
		kit.Explain(h, "Add a source", err.Error())
	case added == nil:
		h.Say("Nothing was changed")
	default:
		m.options.Sources = append(slices.Clip(m.options.Sources), added.Source)
		m.useRecipes(added.Recipes)
		streams.Reveal(m.view(), added.Source.Name)
		h.Say("%s", added.Note)
		m.notice.until = m.frame.Now.AddDate(1, 0, 0) // It may name a variable to set, so it waits for a key.
	}
}

// useRecipes makes the views that list them anew, unless they are as they were.
func (m *Model) useRecipes(ready []recipes.Recipe) {
	if slices.EqualFunc(ready, m.options.Recipes, func(a, b recipes.Recipe) bool { return a.Name == b.Name && a.SQL == b.SQL }) {
		return
	}
	m.options.Recipes = ready
	h, o := host{m}, m.options
	for _, v := range []kit.View{explore.New(h, o.Database, o.History, ready), answerview.New(h, o.Engine, o.Database, ready)} {
		m.views[slices.IndexFunc(m.views, func(old kit.View) bool { return old.Title() == v.Title() })] = v
	}
}
