// Package explore is the view that browses, queries, charts and exports the file.
package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/recipes"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/advice"
	"tapdeck/ui/internal/kit"
)

// view is the catalog or, once something is open, the SQL editor above its result.
type view struct {
	kit.NoHooks
	host     kit.Host
	database string
	catalog  catalog
	editor   editor
	// open is false while the catalog shows. subject is what the grid, or the chart in its place, is of.
	open    bool
	subject storage.Subject
	grid    grid
	chart   *resultChart
	failure error
	// caveats are about the query, and about the streams as they were when the result was read.
	caveats []string
	// reading fills the grid, and asking sums up or charts it. Only esc stops exporting.
	reading, asking, exporting kit.Job
}

// New returns the view of a database. history is the file that keeps its queries, if any.
func New(host kit.Host, database, history string, ready []recipes.Recipe) kit.View {
	v := &view{host: host, database: database, editor: newEditor(history)}
	v.catalog = catalog{explore: v, recipes: ready, counts: map[string]int64{}}
	return v
}

func (v *view) Title() string { return "Explore" }

func (v *view) Legend() string {
	return "In the editor, enter runs the query, ctrl+j breaks the line, and ctrl+p and ctrl+n go through the history. " +
		"In a grid, ∅ is null. In a chart, the line is the mean of the rows that fall on each of its columns, and ░ is the rolling min and max."
}

func (v *view) Enter(string) { v.catalog.load() }

func (v *view) typing() bool { return v.open && v.editor.Focused() }

func (v *view) Typist() func(tea.KeyMsg) {
	if !v.typing() {
		return nil
	}
	return func(msg tea.KeyMsg) { v.editor.Model, _ = v.editor.Update(msg) }
}

// show starts on a table or a query.
func (v *view) show(subject storage.Subject) {
	v.asking.Stop()
	v.open, v.subject, v.grid, v.chart, v.caveats = true, subject, grid{}, nil, nil
	v.editor.SetValue(subject.SQL)
	v.editor.Blur()
	v.read(storage.ToStart)
}

func (v *view) read(move storage.Move) {
	if rows, live := v.catalog.liveRows(v.subject.Table); live {
		v.subject.Rows = rows
	}
	path, subject, page, asOf := v.database, v.subject, v.grid.page, v.host.Frame()
	v.failure = nil
	kit.Start(v.host, &v.reading, "running", func(ctx context.Context) (storage.Page, error) {
		return storage.Browse(ctx, path, subject, page, move)
	}, func(page storage.Page, err error) {
		v.failure = advice.MissingTable(err, asOf.Streams, switchAdvice)
		if err == nil {
			v.grid.setPage(page, move)
			v.caveats = caveatsOf(asOf, page)
		} else if _, mistaken := errors.AsType[*storage.QueryError](err); mistaken {
			v.editor.Focus()
		}
	})
}

func (v *view) Draw(f kit.Frame, width, height int) []string {
	if !v.open {
		return v.catalog.draw(f, width, height)
	}
	lines := v.editor.draw(width, height/3)
	warned := v.caveatLines(width)
	if most := max(height/5, 1); len(warned) > most {
		warned = append(warned[:most-1], kit.Warning.Render("   … ! shows all warnings"))
	}
	lines = append(lines, warned...)
	title, note := cmp.Or(v.subject.Table, "Result"), v.grid.place(v.subject.Rows)
	if doing := cmp.Or(v.asking.Doing, v.reading.Doing, v.exporting.Doing); doing != "" {
		note = doing + "; esc cancels"
	} else if v.chart != nil {
		title, note = v.chart.title(), v.chart.note()
	}
	lines = append(lines, kit.Rule(title, note, width, !v.typing()))
	switch room := height - len(lines); {
	case v.failure != nil:
		return append(lines, kit.Styled(kit.Alarm, kit.Wrap(v.failure.Error(), "   ", width))...)
	case v.chart != nil:
		return append(lines, v.chart.draw(width, room)...)
	default:
		return append(lines, v.grid.draw(width, room)...)
	}
}

// caveatsOf are the reasons not to take a page at its word.
func caveatsOf(f kit.Frame, page storage.Page) []string {
	caveats := slices.Clone(page.Warnings)
	if incomplete := advice.Incomplete(f.Streams, page.Tables); incomplete != nil {
		caveats = append(caveats, "When this was read (r reads it again), "+strings.Join(incomplete, "; "))
	}
	return caveats
}

func (v *view) caveatLines(width int) (lines []string) {
	for _, text := range v.caveats {
		lines = append(lines, kit.Styled(kit.Warning, kit.Wrap(text+".", "   ", width))...)
	}
	return lines
}

func switchAdvice(s sync.StreamStatus) string {
	if s.State == sync.Off {
		return "that stream is off; switch it on in the Streams view (1)"
	}
	return "that stream is not read yet; the Streams view (1) shows how far it is"
}

func (v *view) Actions() []kit.Action {
	switch {
	case !v.open:
		return v.catalog.actions()
	case v.typing():
		return v.editorActions()
	}
	var own []kit.Action
	if v.chart != nil {
		own = v.chart.actions()
	} else {
		own = v.gridActions()
	}
	filled := len(v.grid.page.Rows) > 0
	return append(own,
		kit.On("c").Does("chart the selected or last number over time, or stop").Hint("chart").When(filled).Run(v.toggleChart),
		kit.On("x").Does("export the whole result").Hint("export").When(v.grid.page.Columns != nil && v.exporting.Doing == "").Run(v.askToExport),
		kit.On("e", "tab", ":").Shown("e tab").Does("edit the SQL").Hint("edit").Run(func() { v.editor.Focus() }),
		kit.On("!").Does("show all warnings").When(len(v.caveats) > 0).Run(func() {
			v.host.Page("Warnings", func(_ kit.Frame, width int) []string { return v.caveatLines(width) })
		}),
		kit.On("r").Does("read it again").Run(func() { v.show(v.subject) }),
		kit.On("esc").Does("cancel what is running, or go back").Hint("back").Run(v.back),
	)
}

func (v *view) back() {
	switch {
	case v.asking.Doing != "" || v.reading.Doing != "":
		v.asking.Stop()
		v.reading.Stop()
		v.host.Say("Cancelled")
	case v.exporting.Doing != "":
		v.exporting.Stop()
		v.host.Say("The export was cancelled, and no file was written")
	case v.chart != nil:
		v.chart = nil
	default:
		v.open = false
		v.catalog.load()
	}
}

func (v *view) editorActions() []kit.Action {
	e := &v.editor
	return []kit.Action{
		kit.On("enter").Hint("run").Run(func() {
			if query := strings.TrimSpace(e.Value()); query != "" {
				e.history.add(query)
				v.show(storage.Subject{SQL: query})
			}
		}),
		kit.On("ctrl+j", "alt+enter").Hint("new line").Run(func() { e.InsertRune('\n') }),
		kit.On("ctrl+p").Hint("earlier").Run(func() { e.recall(-1) }),
		kit.On("ctrl+n").Hint("later").Run(func() { e.recall(1) }),
		kit.On("up").When(e.atTop()).Run(func() { e.recall(-1) }),
		kit.On("down").When(e.atBottom()).Run(func() { e.recall(1) }),
		kit.On("ctrl+l").Hint("clear").Run(e.Reset),
		kit.On("esc", "tab").Hint("leave").Run(func() {
			if e.Blur(); v.subject.SQL == "" {
				v.open = false
			}
		}),
	}
}
