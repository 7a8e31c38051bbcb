package ui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/advice"
)

// exploreView is the catalog or, once something is open, the SQL editor above its result.
type exploreView struct {
	app     *Model
	catalog catalog
	editor  editor
	// open is false while the catalog shows. subject is what the grid, or the chart in its place, is of.
	open    bool
	subject storage.Subject
	grid    grid
	chart   *resultChart
	failure error
	// caveats are about the query, and about the streams as they were when the result was read.
	caveats []string
	// reading fills the grid, and asking sums up or charts it. Only esc stops exporting.
	reading, asking, exporting job
}

func newExploreView(m *Model) *exploreView {
	v := &exploreView{app: m, editor: newEditor(m.options.History)}
	v.catalog = catalog{explore: v, counts: map[string]int64{}}
	return v
}

func (v *exploreView) title() string { return "Explore" }

func (v *exploreView) legend() string {
	return "In the editor, enter runs the query, ctrl+j breaks the line, and ctrl+p and ctrl+n go through the history. " +
		"In a grid, ∅ is null. In a chart, the line is the mean of the rows that fall on each of its columns, and ░ is the rolling min and max."
}

func (v *exploreView) enter() { v.catalog.load() }

// typing means that keys which are no action are text.
func (v *exploreView) typing() bool { return v.open && v.editor.Focused() }

func (v *exploreView) typed(msg tea.KeyMsg) { v.editor.Model, _ = v.editor.Update(msg) }

func (v *exploreView) path() string { return v.app.options.Database }

// show starts on a table or a query.
func (v *exploreView) show(subject storage.Subject) {
	v.asking.stop()
	v.open, v.subject, v.grid, v.chart, v.caveats = true, subject, grid{}, nil, nil
	v.editor.SetValue(subject.SQL)
	v.editor.Blur()
	v.read(storage.ToStart)
}

func (v *exploreView) read(move storage.Move) {
	if rows, live := v.catalog.liveRows(v.subject.Table); live {
		v.subject.Rows = rows
	}
	path, subject, page, asOf := v.path(), v.subject, v.grid.page, v.app.frame
	v.failure = nil
	start(v.app, &v.reading, "running", func(ctx context.Context) (storage.Page, error) {
		return storage.Browse(ctx, path, subject, page, move)
	}, func(page storage.Page, err error) {
		v.failure = advice.MissingTable(err, asOf.Streams, switchAdvice)
		if err == nil {
			v.grid.turnTo(page, move)
			v.caveats = caveatsOf(asOf, page)
		} else if _, mistaken := errors.AsType[*storage.QueryError](err); mistaken {
			v.editor.Focus()
		}
	})
}

func (v *exploreView) draw(f frame, width, height int) []string {
	if !v.open {
		return v.catalog.draw(f, width, height)
	}
	lines := v.editor.draw(width, height/3)
	warned := v.caveatLines(width)
	if most := max(height/5, 1); len(warned) > most {
		warned = append(warned[:most-1], warning.Render("   … ! shows all warnings"))
	}
	lines = append(lines, warned...)
	title, note := cmp.Or(v.subject.Table, "Result"), v.grid.place(v.subject.Rows)
	if doing := cmp.Or(v.asking.doing, v.reading.doing, v.exporting.doing); doing != "" {
		note = doing + "; esc cancels"
	} else if v.chart != nil {
		title, note = v.chart.title(), v.chart.note()
	}
	lines = append(lines, rule(title, note, width, !v.typing()))
	switch room := height - len(lines); {
	case v.failure != nil:
		return append(lines, styled(alarm, wrap(v.failure.Error(), "   ", width))...)
	case v.chart != nil:
		return append(lines, v.chart.draw(width, room)...)
	default:
		return append(lines, v.grid.draw(width, room)...)
	}
}

// caveatsOf are the reasons not to take a page at its word.
func caveatsOf(f frame, page storage.Page) []string {
	caveats := slices.Clone(page.Warnings)
	if incomplete := advice.Incomplete(f.Streams, page.Tables); incomplete != nil {
		caveats = append(caveats, "When this was read (r reads it again), "+strings.Join(incomplete, "; "))
	}
	return caveats
}

func (v *exploreView) caveatLines(width int) (lines []string) {
	for _, text := range v.caveats {
		lines = append(lines, styled(warning, wrap(text+".", "   ", width))...)
	}
	return lines
}

func switchAdvice(s sync.StreamStatus) string {
	if s.State == sync.Off {
		return "that stream is off; switch it on in the Streams view (1)"
	}
	return "that stream is not read yet; the Streams view (1) shows how far it is"
}

func (v *exploreView) actions() []action {
	switch {
	case !v.open:
		return v.catalog.actions()
	case v.typing():
		return v.editorActions()
	}
	var own []action
	if v.chart != nil {
		own = v.chart.actions()
	} else {
		own = v.gridActions()
	}
	filled := len(v.grid.page.Rows) > 0
	return append(own,
		on("c").does("chart the selected or last number over time, or stop").hint("chart").when(filled).run(v.toggleChart),
		on("x").does("export the whole result").hint("export").when(v.grid.page.Columns != nil && v.exporting.doing == "").run(v.askToExport),
		on("e", "tab", ":").shown("e tab").does("edit the SQL").hint("edit").run(func() { v.editor.Focus() }),
		on("!").does("show all warnings").when(len(v.caveats) > 0).run(func() {
			v.app.page("Warnings", func(_ frame, width int) []string { return v.caveatLines(width) })
		}),
		on("r").does("read it again").run(func() { v.show(v.subject) }),
		on("esc").does("cancel what is running, or go back").hint("back").run(v.back),
	)
}

func (v *exploreView) back() {
	switch {
	case v.asking.doing != "" || v.reading.doing != "":
		v.asking.stop()
		v.reading.stop()
		v.app.say("Cancelled")
	case v.exporting.doing != "":
		v.exporting.stop()
		v.app.say("The export was cancelled, and no file was written")
	case v.chart != nil:
		v.chart = nil
	default:
		v.open = false
		v.catalog.load()
	}
}

func (v *exploreView) editorActions() []action {
	e := &v.editor
	return []action{
		on("enter").hint("run").run(func() {
			if query := strings.TrimSpace(e.Value()); query != "" {
				e.history.add(query)
				v.show(storage.Subject{SQL: query})
			}
		}),
		on("ctrl+j", "alt+enter").hint("new line").run(func() { e.InsertRune('\n') }),
		on("ctrl+p").hint("earlier").run(func() { e.recall(-1) }),
		on("ctrl+n").hint("later").run(func() { e.recall(1) }),
		on("up").when(e.atTop()).run(func() { e.recall(-1) }),
		on("down").when(e.atBottom()).run(func() { e.recall(1) }),
		on("ctrl+l").hint("clear").run(e.Reset),
		on("esc", "tab").hint("leave").run(func() {
			if e.Blur(); v.subject.SQL == "" {
				v.open = false
			}
		}),
	}
}
