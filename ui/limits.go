package ui

import (
	"fmt"
	"slices"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sync"
)

// limitsView shows one source's limits, what uses them up, and the pace.
type limitsView struct {
	app *Model
	// name is the source on show, and span indexes chartSpans.
	name string
	span int
}

func (v *limitsView) title() string { return "Limits" }

func (v *limitsView) legend() string {
	return "Changes of pace last until you quit; rate_limit and concurrency in the config make them permanent. " +
		"In the charts, × marks a refused call, and ░ is the range of the last 20 calls' latency."
}

// enter shows the source of the stream that was selected.
func (v *limitsView) enter() {
	for _, s := range v.app.frame.Streams {
		if s.Name == v.app.streams.name && v.app.current == 0 {
			v.name = s.Source
		}
	}
}

// refresh asks for the vendor's counts only while somebody is looking, because they cost calls.
func (v *limitsView) refresh() { v.app.options.Engine.Survey(v.source().Name, false) }

func (v *limitsView) index() int {
	return max(slices.IndexFunc(v.app.frame.Sources, func(s sync.SourceStatus) bool { return s.Name == v.name }), 0)
}

func (v *limitsView) source() sync.SourceStatus { return v.app.frame.Sources[v.index()] }

func (v *limitsView) draw(f frame, width, height int) []string {
	s, note := v.source(), ""
	if count := len(f.Sources); count > 1 {
		note = "tab: " + f.Sources[(v.index()+1)%count].Name
	}
	lines := []string{rule(s.Name, note, width, true)}
	if s.Pace.Set.Calls == 0 {
		return append(lines, wrap("This source makes its own requests, so tapdeck cannot see or pace them.", "   ", width)...)
	}
	lines = slices.Concat(lines, exactly(verdict(s, f, width), 2), gauges(s, f.Now, width), accounts(s, f.Now, width, height))
	requests, _ := v.app.options.Requests.Items()
	return append(lines, callCharts(requests, s.Name, f.Now, chartSpans[v.span], width, height-len(lines))...)
}

func (v *limitsView) actions() []action {
	all, paced := v.app.frame.Sources, v.source().Pace.Set.Calls > 0
	return []action{
		on("+", "-", "=", "_").shown("+/-").does("raise or lower the pace").hint("pace").when(paced).withKey(v.changePace),
		on("[", "]").shown("[/]").does("lower or raise the calls at once").hint("at once").when(paced).withKey(v.changeConcurrency),
		on("tab", "down", "j", "shift+tab", "up", "k").shown("tab ↑ ↓").does("show another source").hint("source").when(len(all) > 1).withKey(func(key string) {
			step := 1
			if key == "shift+tab" || key == "up" || key == "k" {
				step = len(all) - 1
			}
			v.name = all[(v.index()+step)%len(all)].Name
		}),
		on("u").does("update the vendor's own counts now").hint("update").when(len(v.source().Usage.Tallies) > 0).run(func() {
			v.app.options.Engine.Survey(v.source().Name, true)
			v.app.say("Asking for today's usage and errors")
		}),
		on("z").does("change how far back the charts go").hint("zoom").when(paced).run(func() { v.span = (v.span + 1) % len(chartSpans) }),
	}
}

// changePace steps by a tenth of the setting's order of magnitude, so that up and down retrace each other.
func (v *limitsView) changePace(key string) {
	s := v.source()
	calls, direction := s.Pace.Set.Calls, 1
	if key == "-" || key == "_" {
		direction = -1
	}
	step := 1
	for reached := calls + min(direction, 0); reached >= 20; reached /= 10 {
		step *= 10
	}
	v.app.options.Engine.SetPace(s.Name, max(calls+direction*step, 1), 0)
	v.app.pull()
	v.app.say("The pace of %s is %s", s.Name, rateText(v.source().Pace.Set))
}

func (v *limitsView) changeConcurrency(key string) {
	s := v.source()
	v.app.options.Engine.SetPace(s.Name, 0, max(s.Pace.Concurrency+map[string]int{"[": -1, "]": 1}[key], 1))
	v.app.pull()
	v.app.say("%s makes up to %s at once", s.Name, show.Plural(int64(v.source().Pace.Concurrency), "call"))
}

func rateText(r sources.Rate) string {
	return fmt.Sprintf("%s per %s", show.Plural(int64(r.Calls), "call"), show.Duration(r.Per))
}
