// Package limits is the view of a source's limits and pace.
package limits

import (
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/ring"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// Engine is the commands that the view gives.
type Engine interface {
	SetPace(source string, calls, concurrency int)
	RefreshUsage(source string, force bool)
}

// view shows one source's limits, what uses them up, and the pace.
type view struct {
	kit.NoHooks
	host     kit.Host
	engine   Engine
	requests *ring.Ring[sources.Request]
	// name is the source on show, and span indexes chartSpans.
	name      string
	span      int
	files     Files
	reporting kit.Job
	// paceChanged is when each source's pace was last changed by a key.
	paceChanged map[string]time.Time
	// week is the user's choice of chart, where only one fits. weekShown is what was drawn last.
	week                 *bool
	weekShown, bothShown bool
}

// New returns the view.
func New(host kit.Host, engine Engine, requests *ring.Ring[sources.Request], files Files) kit.View {
	return &view{host: host, engine: engine, requests: requests, files: files, paceChanged: map[string]time.Time{}}
}

func (v *view) Title() string { return "Limits" }

func (v *view) Legend() string {
	return "A change of pace lasts until you quit, unless s saves it. After rate-limited calls, a pace that would fit is suggested. " +
		"The report names API users, and holds no secret and nothing from rows. " +
		"In the charts, × marks a refused call, and ░ is the range of the last 20 calls' latency."
}

// Enter shows the source of the stream that was selected.
func (v *view) Enter(stream string) {
	if s, found := v.host.Frame().Stream(stream); found {
		v.name = s.Source
	}
}

// Refresh asks for the vendor's counts only while somebody is looking, because they cost calls.
func (v *view) Refresh() { v.engine.RefreshUsage(v.source().Name, false) }

func (v *view) index() int {
	return max(slices.IndexFunc(v.host.Frame().Sources, func(s sync.SourceStatus) bool { return s.Name == v.name }), 0)
}

func (v *view) source() sync.SourceStatus { return v.host.Frame().Sources[v.index()] }

func (v *view) Draw(f kit.Frame, width, height int) []string {
	s, note := v.source(), "times in "+f.Now.Location().String()
	if count := len(f.Sources); count > 1 {
		note = "tab: " + f.Sources[(v.index()+1)%count].Name + " · " + note
	}
	lines := []string{kit.Rule(s.Name, note, width, true)}
	if s.Pace.Set.Calls == 0 {
		return append(lines, kit.Wrap("This source makes its own requests, so tapdeck cannot see or pace them.", "   ", width)...)
	}
	lines = slices.Concat(lines, kit.Exactly(verdict(s, f, width), 2), suggested(v.suggestion(), s.Pace.Set.Per, width), gauges(s, f.Now, width), accounts(s, f.Now, width, height))
	return append(lines, v.charts(s, f.Now, width, height-len(lines))...)
}

// charts are the week's and the recent calls'. If only one fits, it is the week's until a call is answered.
func (v *view) charts(s sync.SourceStatus, now time.Time, width, height int) (lines []string) {
	const leastForCalls = 11
	requests, _ := v.requests.Items()
	span, counted := chartSpans[v.span], len(s.Usage.Tallies) > 0
	v.bothShown = counted && height >= weekHeight+leastForCalls
	if v.week != nil {
		v.weekShown = counted && *v.week
	} else {
		v.weekShown = counted && !slices.ContainsFunc(requests, func(r sources.Request) bool { return r.Source == s.Name && r.Status != 0 && now.Sub(r.At) < span })
	}
	if v.bothShown || v.weekShown {
		lines = weekChart(s.Usage.Days, now, width, height)
		if !v.bothShown {
			return lines
		}
	}
	return append(lines, callCharts(requests, s.Name, now, span, width, height-len(lines))...)
}

func (v *view) Actions() []kit.Action {
	all, paced := v.host.Frame().Sources, v.source().Pace.Set.Calls > 0
	counted, otherChart := len(v.source().Usage.Tallies) > 0, "week"
	if v.weekShown {
		otherChart = "calls"
	}
	return []kit.Action{
		kit.On("+", "-", "=", "_").Shown("+/-").Does("raise or lower the pace").Hint("pace").When(paced).WithKey(v.changePace),
		kit.On("s").Does("take any suggested pace, and save the pace in the config").Hint("save").When(paced).Run(v.savePace),
		kit.On("w").Does("chart the last seven days, or the recent calls").Hint(otherChart).When(counted && !v.bothShown).Run(func() { v.week = new(!v.weekShown) }),
		kit.On("r").Does("write a report for an admin or a bug").Hint("report").When(v.files.Report != nil).Run(v.writeReport),
		kit.On("tab", "down", "j", "shift+tab", "up", "k").Shown("tab ↑ ↓").Does("show another source").Hint("source").When(len(all) > 1).WithKey(func(key string) {
			step := 1
			if key == "shift+tab" || key == "up" || key == "k" {
				step = len(all) - 1
			}
			v.name = all[(v.index()+step)%len(all)].Name
		}),
		kit.On("[", "]").Shown("[/]").Does("lower or raise the calls at once").Hint("at once").When(paced).WithKey(v.changeConcurrency),
		kit.On("u").Does("update the vendor's own counts now").Hint("update").When(counted).Run(func() {
			v.engine.RefreshUsage(v.source().Name, true)
			v.host.Say("Asking for today's usage and errors")
		}),
		kit.On("z").Does("change how far back the charts go").Hint("zoom").When(paced).Run(func() { v.span = (v.span + 1) % len(chartSpans) }),
	}
}

// changePace steps by a tenth of the setting's order of magnitude, so that up and down retrace each other.
func (v *view) changePace(key string) {
	s := v.source()
	calls, direction := s.Pace.Set.Calls, 1
	if key == "-" || key == "_" {
		direction = -1
	}
	step := 1
	for reached := calls + min(direction, 0); reached >= 20; reached /= 10 {
		step *= 10
	}
	v.setPace(max(calls+direction*step, 1), 0)
	v.host.Say("The pace of %s is %s", s.Name, rateText(v.source().Pace.Set))
}

func (v *view) changeConcurrency(key string) {
	s := v.source()
	v.setPace(0, max(s.Pace.Concurrency+map[string]int{"[": -1, "]": 1}[key], 1))
	v.host.Say("%s makes up to %s at once", s.Name, show.Plural(int64(v.source().Pace.Concurrency), "call"))
}

func rateText(r sources.Rate) string {
	return fmt.Sprintf("%s per %s", show.Plural(int64(r.Calls), "call"), show.Duration(r.Per))
}
