package ui

import (
	"slices"

	"tapdeck/ui/internal/kit"
)

// idleView stands in for a view that has nothing to show without an engine.
type idleView struct {
	kit.NoHooks
	title, why string
}

func (v idleView) Title() string         { return v.title }
func (v idleView) Legend() string        { return v.why }
func (v idleView) Actions() []kit.Action { return nil }

func (v idleView) Draw(_ kit.Frame, width, _ int) []string {
	return append([]string{""}, kit.Wrap(v.why, " ", width)...)
}

// withoutEngine sets aside the views that need one. A file without streams opens in Explore.
func (m *Model) withoutEngine() {
	const readOnly = "This file is open read-only, so no call is made. "
	instead := map[string]string{
		"Limits":   readOnly + "For the calls and quota of its syncs, run tapdeck report --db FILE.",
		"Requests": readOnly + "Those of its syncs are in the table _requests, in Explore.",
		"Extract":  readOnly + "To write out rows that it holds, press x on a table or a query in Explore.",
	}
	for i, v := range m.views {
		if why, idle := instead[v.Title()]; idle {
			m.views[i] = idleView{title: v.Title(), why: why}
		}
	}
	if len(m.frame.Streams) == 0 {
		m.show(slices.IndexFunc(m.views, func(v kit.View) bool { return v.Title() == "Explore" }))
	}
}
