// Package extract is the form that extracts some rows of one stream.
package extract

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// Engine runs extracts. Each method blocks.
type Engine interface {
	Extract(ctx context.Context, stream string, q sync.Extract) error
	Estimate(ctx context.Context, stream string, proposed sync.Proposal) (sync.Estimate, error)
	Choices(ctx context.Context, source, key string) ([]sources.Choice, error)
}

type view struct {
	kit.NoHooks
	host     kit.Host
	engine   Engine
	database string

	stream string
	// values are what was entered, by key. They outlast a change of stream.
	values map[string][]string
	list   kit.List
	picker *picker

	// asking fetches a list; running is the extract, of the stream in extracting.
	asking, running kit.Job
	extracting      string
	outcome         outcome
}

// outcome is the last estimate, result or error.
type outcome struct {
	title    string
	text     string
	warnings []string
	failed   bool
}

// New returns the view.
func New(host kit.Host, engine Engine, database string) kit.View {
	return &view{host: host, engine: engine, database: database, values: map[string][]string{}}
}

func (v *view) Title() string { return "Extract" }

func (v *view) Legend() string {
	return "An extract writes exactly the rows asked for. They go through the file, so only what it lacks is fetched, " +
		"and a later sync does not pay for them again. It leaves the sync's own start and selection alone, unless S saves a field. Days are in " + v.host.Frame().Now.Location().String() + "."
}

func (v *view) SelectedStream() string { return v.stream }

// Enter takes up the stream that was in sight, until the form has been filled in.
func (v *view) Enter(stream string) {
	offered := v.streams()
	if len(v.values) == 0 && slices.ContainsFunc(offered, func(s sync.StreamStatus) bool { return s.Name == stream }) {
		v.stream = stream
	} else if v.stream == "" && len(offered) > 0 {
		v.stream = offered[0].Name
	}
}

// streams leaves out taps and wildcards.
func (v *view) streams() []sync.StreamStatus {
	return slices.DeleteFunc(slices.Clone(v.host.Frame().Streams), func(s sync.StreamStatus) bool {
		_, configured := v.host.Source(s.Source)
		return !configured || s.Shared || sources.IsGlob(s.Name)
	})
}

// subject is the form's stream.
type subject struct {
	sync.StreamStatus
	source config.Source
}

// bare is the name without the source's.
func (s subject) bare() string { return strings.TrimPrefix(s.Name, s.Source+"_") }

func (v *view) subject() (s subject, found bool) {
	s.StreamStatus, found = v.host.Frame().Stream(v.stream)
	if found {
		s.source, found = v.host.Source(s.Source)
	}
	return s, found
}

func (v *view) Typist() func(tea.KeyMsg) {
	if v.picker == nil {
		return nil
	}
	return v.picker.typed
}

func (v *view) Actions() []kit.Action {
	if v.picker != nil {
		return v.picker.actions(func() {
			v.asking.Stop()
			v.picker = nil
		})
	}
	s, found := v.subject()
	if !found {
		return nil
	}
	fields := fieldsOf(s)
	v.list.Count = len(fields)
	v.list.Move(0)
	f := fields[v.list.Cursor]
	return append(v.list.Actions("select a field", nil),
		kit.On("esc").Does("stop the extract; x carries on from there").Hint("stop").When(v.running.Doing != "").Run(v.stop),
		kit.On("enter").Does("change the field").Hint("change").Run(func() { v.edit(s, f) }),
		kit.On("backspace", "delete").Shown("backspace").Does("clear the field").Hint("clear").Run(func() { delete(v.values, f.key) }),
		kit.On("x").Does("show the cost, then extract").Hint("extract").Run(func() { v.offer(s, false) }),
		kit.On("X").Does("the same, but fetch even what the file holds").Run(func() { v.offer(s, true) }),
		kit.On("S").Does("make the field the sync's own setting, in the config").Hint("save for the sync").Run(func() { v.offerToSave(s, f) }),
	)
}

func (v *view) stop() {
	v.running.Stop()
	v.outcome = outcome{title: "Stopped", text: "Nothing was written. What was fetched is kept, and x carries on from there."}
}

func (v *view) Draw(f kit.Frame, width, height int) []string {
	if v.picker != nil {
		return v.picker.draw(width, height)
	}
	s, found := v.subject()
	if !found {
		return kit.Wrap("There is no stream to extract from. A tap's rows are in Explore once it has synced.", " ", width)
	}
	const labelWidth = 16
	valueWidth := (width - labelWidth - 4) * 3 / 5
	lines := []string{kit.Rule("This extract", "", 3+labelWidth+valueWidth, true) + kit.Rule("In the sync", "", width-3-labelWidth-valueWidth, false)}
	for i, one := range fieldsOf(s) {
		value, style := strings.Join(v.values[one.key], ", "), kit.Plain
		if one.key == streamKey {
			value = s.Name
		} else if value == "" {
			value, style = one.otherwise, kit.Faint
		}
		lines = append(lines, kit.Marker(i == v.list.Cursor)+kit.Left(one.title, labelWidth)+style.Render(kit.Left(show.Clean(value), valueWidth))+"   "+kit.Faint.Render(show.Clean(one.inSync)))
	}
	if report := v.report(f, width); report != nil {
		lines = append(append(lines, ""), report...)
	}
	return slices.Concat(lines, []string{"", kit.Rule("As a command", "", width, false)}, kit.Styled(kit.Faint, v.command(s, width)))
}

func (v *view) report(f kit.Frame, width int) []string {
	o := v.outcome
	if s, found := f.Stream(v.extracting); v.running.Doing != "" {
		lines := []string{kit.Rule(v.running.Doing, "", width, false)}
		if !found || !s.Extracting {
			return lines
		}
		progress := show.Plural(s.Loaded, "row") + " fetched"
		if s.Progress >= 0 {
			progress = kit.Busy.Render(kit.Gauge(s.Progress, 20)) + "  " + progress
		}
		lines = append(lines, " "+progress)
		if s.Wait.Reason != "" {
			lines = append(lines, kit.Styled(kit.Warning, kit.Wrap(kit.WaitText(s.Wait, f.Now), " ", width))...)
		}
		return lines
	} else if o.title == "" {
		return nil
	}
	style := kit.Plain
	if o.failed {
		style = kit.Alarm
	}
	lines := append([]string{kit.Rule(o.title, "", width, false)}, kit.Styled(style, kit.Wrap(o.text, " ", width))...)
	for _, warning := range o.warnings {
		lines = append(lines, kit.Styled(kit.Warning, kit.Wrap(kit.Sentence(warning), " ", width))...)
	}
	return lines
}

func (v *view) fail(title string, err error) {
	v.outcome = outcome{title: title, text: kit.Sentence(err.Error()), failed: true}
}
