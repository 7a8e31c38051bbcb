// Package answerview shows the answers for a period: headline figures, a table, and the rows behind it.
package answerview

import (
	"context"
	"slices"

	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/storage/answers"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// Engine switches on the streams that an answer lacks.
type Engine interface {
	Switch(stream string, on bool)
	Estimate(ctx context.Context, stream string, proposed sync.Proposal) (sync.Estimate, error)
}

type view struct {
	kit.NoHooks
	host   kit.Host
	engine Engine
	loader loader
	table  table
	// behind, if set, covers the table with the rows behind one of its own.
	behind    *behind
	dashboard kit.Job
	// targets are what can be clicked, as last drawn.
	targets []target
}

// New returns the view. engine may be nil.
func New(host kit.Host, engine Engine, database string, ready []recipes.Recipe) kit.View {
	return &view{host: host, engine: engine, loader: loader{host: host, database: database, ready: ready}}
}

func (v *view) Title() string { return "Answers" }

func (v *view) Legend() string {
	return "▲ and ▼ are the change from the period before; a running period is compared with the same part of it. " +
		"Under a figure is its course over the period, with · where the file lacks a day. A period that the file does not have whole is marked, and is not compared."
}

func (v *view) Enter(string) {
	if v.loader.period.Empty() {
		now := v.host.Frame().Now
		v.loader.period = period.Month.Around(now, now.Location()).Step(-1)
	}
	v.loader.refresh(true)
}

func (v *view) Refresh() { v.loader.refresh(false) }

func (v *view) Actions() []kit.Action {
	if v.behind != nil {
		return slices.Concat(v.behind.table.actions(), []kit.Action{
			kit.On("left", "right").WithKey(v.behind.table.scroll),
			kit.On("enter").Does("show the whole row").Hint("whole row").Run(func() { v.behind.table.openRow(v.host) }),
			kit.On("esc", "backspace").Shown("esc").Does("go back to the answer").Hint("back").Run(v.back),
		})
	}
	s, _ := v.loader.current()
	steps := map[string]int{"left": -1, "right": 1, "shift+tab": -1, "tab": 1}
	return slices.Concat([]kit.Action{
		kit.On(" ").Shown("space").Does("switch on the streams that the answer lacks").Hint("switch on").When(len(v.switchedOff(s)) > 0).Run(func() { v.offerStreams(s) }),
		kit.On("left", "right").Shown("←→").Does("step to the period before, or after").Hint("period").WithKey(func(key string) { v.step(steps[key]) }),
		kit.On("tab", "shift+tab").Does("go to the next answer, or the one before").Hint("answer").WithKey(func(key string) { v.choose(v.loader.chosen + steps[key]) }),
		kit.On("enter").Does("show the rows behind this one").Hint("rows").When(len(s.Table.Rows) > 0).Run(func() { v.drillDown(s) }),
		kit.On("d").Does("write the dashboard for this period, as .html or .xlsx").Hint("dashboard").Run(v.askDashboard),
		kit.On("p").Does("type a period, such as 2026-Q4, 30d or this-week").Hint("type period").Run(v.askPeriod),
		kit.On("u").Does("go by week, month, quarter or year").Hint("unit").Run(v.nextUnit),
		kit.On("i").Does("show the definition, every figure, and how complete they are").Hint("definition").Run(v.openDefinition),
		kit.On("a").Does("list the alerts that are raised").Run(v.openAlerts),
	}, v.table.actions())
}

func (v *view) choose(answer int) {
	v.back()
	v.table = table{}
	v.loader.choose(answer)
}

func (v *view) show(p period.Period) {
	v.back()
	v.table = table{first: v.table.first}
	v.loader.show(p)
}

func (v *view) step(by int) {
	if p := v.loader.period.Step(by); p.From.Before(v.host.Frame().Now) || by < 0 {
		v.show(p)
	} else {
		v.host.Say("%s has not begun", p.Title())
	}
}

func (v *view) askPeriod() {
	v.host.Ask("Period:", "", kit.Prompt{Example: "2026-12, 2026-Q4, 2026, last-month, this-week, 30d or A..B", Submit: func(text string) error {
		p, err := period.Parse(text, v.host.Frame().Now)
		if err == nil {
			v.show(p)
		}
		return err
	}})
}

// nextUnit keeps the period's last day so far in sight.
func (v *view) nextUnit() {
	units, p, now := []period.Unit{period.Week, period.Month, period.Quarter, period.Year}, v.loader.period, v.host.Frame().Now
	last := p.To.Add(-1)
	if last.After(now) {
		last = now
	}
	v.show(units[(slices.Index(units, p.Unit)+1)%len(units)].Around(last, p.Zone))
}

// behind is the rows behind one row of an answer.
type behind struct {
	title string
	table table
	err   error
	job   kit.Job
}

// mostBehind is how many such rows are held.
const mostBehind = 10_000

func (v *view) drillDown(s answers.Section) {
	v.table.hold(s.Table)
	if s.Rows == "" {
		v.table.openRow(v.host)
		return
	}
	row, file := s.Table.Rows[v.table.list.Cursor], v.loader.file()
	b := &behind{title: s.Title + " › rows"}
	if len(s.Keys) > 0 {
		b.title = s.Title + " › " + v.table.cell(row, 0)
	}
	v.behind = b
	kit.Start(v.host, &b.job, "reading the rows", func(ctx context.Context) (answers.Table, error) {
		return file.Behind(ctx, s, row, mostBehind+1)
	}, func(t answers.Table, err error) {
		b.table.cut, b.err = len(t.Rows) > mostBehind, err
		t.Rows = t.Rows[:min(len(t.Rows), mostBehind)]
		b.table.hold(t)
	})
}

func (v *view) back() {
	if v.behind != nil {
		v.behind.job.Stop()
		v.behind = nil
	}
}
