// Package explore is the view that browses, queries, charts and exports the file.
package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/recipes"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/wording"
)

// view is the catalog or, once something is open, the SQL editor above its result.
type view struct {
	kit.NoHooks
	host     kit.Host
	database string
	catalog  *catalog
	saver    saver
	export   fileExport
	editor   editor
	past     *past
	// open is false while the catalog shows. trail is the places that led to this one, which esc goes back through.
	open bool
	place
	trail []place
	// reading fills the grid, and asking sums up or charts it.
	reading, asking kit.Job
	// editorLines and resultLine are where the editor ended and the result began, as last drawn.
	editorLines, resultLine int
}

// place is a result as it is on show: in the grid, as bars, or as a chart.
type place struct {
	title   string
	subject query.Subject
	// refined is set once the result is sorted or filtered, and tally if it is a frequency table.
	refined *refinement
	tally   *tally
	grid    grid
	bars    *bars
	chart   *resultChart
	failure error
	// spansTime is set for changes and versions, which are of no one time.
	spansTime bool
	// caveats are about the query, and about the streams as they were when the result was read.
	caveats []string
}

// New returns the view of a database. history is the file that keeps its queries, if any.
func New(host kit.Host, database, history string, ready []recipes.Recipe) kit.View {
	v := &view{host: host, database: database, editor: newEditor(history)}
	c := &catalog{host: host, database: database, recipes: ready, counts: map[string]int64{}, browse: v.start}
	v.past = &past{host: host, database: database, catalog: c}
	c.past = v.past
	c.covered = func() bool { return v.open }
	c.open = func(at place) {
		v.trail = nil
		v.replace(at)
	}
	c.writeSQL = func() {
		v.open = true
		v.editor.resume()
	}
	c.saver = saver{host: host, database: database, changed: c.showNew}
	c.imports = fileImport{host: host, database: database, imported: c.showNew, cancelled: c.load}
	v.catalog, v.saver, v.export = c, c.saver, fileExport{host: host, database: database}
	return v
}

func (v *view) Title() string { return "Explore" }

func (v *view) Legend() string {
	return "In the editor, enter runs the query, tab and shift+tab complete a name, ctrl+j breaks the line, ctrl+l clears it, ctrl+z undoes, ctrl+y redoes, ctrl+s saves it, and ctrl+p and ctrl+n go through the history. " +
		"In a grid, ∅ is null. A filter is text that the cell holds, or = != < <= > >= and a value; = alone finds empty cells. A click on a heading sorts, and one on what is selected opens it. " +
		"In a chart, a line or mark is the mean of the rows that fall on its column, a day without rows is 0 if it was fetched, ░ is the rolling min and max, and # is where series meet."
}

func (v *view) Enter(string) { v.catalog.load() }

func (v *view) typing() bool { return v.open && v.editor.focused }

func (v *view) Typist() func(tea.KeyMsg) {
	if !v.typing() {
		return nil
	}
	return v.typed
}

// start opens a table or a query, with nothing but the catalog to go back to.
func (v *view) start(title string, subject query.Subject) {
	v.trail = nil
	v.replace(place{title: title, subject: subject})
}

// descend opens a place from which esc leads back to this one.
func (v *view) descend(next place) {
	// Each keeps its page of rows.
	const longestTrail = 20
	v.trail = append(v.trail[max(len(v.trail)+1-longestTrail, 0):], v.place)
	v.replace(next)
}

func (v *view) replace(next place) {
	if !next.spansTime {
		next.subject.AsOf = v.past.at
	}
	v.arrive(next)
	v.read(query.ToStart)
}

func (v *view) arrive(at place) {
	v.asking.Stop()
	v.open, v.place = true, at
	v.editor.show(at.subject.SQL)
	v.editor.focused = false
}

// unread is the place without its rows.
func (p place) unread() place {
	return place{title: p.title, subject: p.subject, refined: p.refined, tally: p.tally, spansTime: p.spansTime, grid: grid{sorted: p.grid.sorted, order: p.grid.order, column: p.grid.column}}
}

func (v *view) read(move query.Move) {
	if rows, live := v.catalog.liveRows(v.subject.Table); live {
		v.subject.Rows = rows
	}
	if !v.subject.AsOf.IsZero() {
		v.subject.Rows = -1
	}
	path, subject, page, asOf := v.database, v.subject, v.grid.page, v.host.Frame()
	v.failure = nil
	kit.Start(v.host, &v.reading, "running", func(ctx context.Context) (query.Page, error) {
		return query.Browse(ctx, path, subject, page, move)
	}, func(page query.Page, err error) {
		v.failure = wording.MissingTable(err, asOf.Streams, switchAdvice)
		if err == nil {
			v.grid.tallied = v.tally != nil
			v.grid.setPage(page, move, selectsAll(subject.SQL))
			v.caveats = caveatsOf(asOf, page)
		} else if missing, unbound := errors.AsType[*query.MissingParamsError](err); unbound {
			v.failure = errors.New("the query needs a value for " + strings.Join(missing.Names, ", ") + "; p asks again")
			v.askForParams(missing.Names)
		} else if _, mistaken := errors.AsType[*query.Error](err); mistaken {
			// The mistake may be the time, and its key is text to the editor.
			v.editor.focused = subject.AsOf.IsZero()
			v.markMistake(err)
		}
	})
}

func (v *view) Draw(f kit.Frame, width, height int) []string {
	if !v.open {
		return v.catalog.draw(f, width, height)
	}
	lines := v.editor.draw(v.editorNote(f), width, height/3)
	v.editorLines = len(lines)
	warned := v.caveatLines(width)
	if most := max(height/5, 1); len(warned) > most {
		warned = append(warned[:most-1], kit.Warning.Render("   … ! shows all warnings"))
	}
	lines = append(lines, warned...)
	title, note := v.title, v.grid.place(v.subject.Rows)
	if doing := cmp.Or(v.asking.Doing, v.reading.Doing, v.export.job.Doing); doing != "" {
		note = doing + "; esc cancels"
	} else if v.chart != nil {
		title, note = v.chart.title(), v.chart.note()
	} else if at, found := v.grid.instant(); found && f.Now.Location() != time.UTC {
		note = at.In(f.Now.Location()).Format("Jan 2 15:04 MST · ") + note
	}
	lines = append(lines, kit.Rule(title, note, width, !v.typing()))
	v.resultLine = len(lines)
	switch room := height - len(lines); {
	case v.failure != nil:
		return append(lines, kit.Styled(kit.Alarm, kit.Wrap(v.failure.Error(), "   ", width))...)
	case v.chart != nil:
		return append(lines, v.chart.draw(f.Now.Location(), width, room)...)
	case v.bars != nil:
		return append(lines, v.bars.draw(&v.grid, width, room)...)
	default:
		return append(lines, v.grid.draw(width, room)...)
	}
}

// caveatsOf are the reasons not to take a page at its word.
func caveatsOf(f kit.Frame, page query.Page) []string {
	caveats := slices.Clone(page.Warnings)
	if page.Note != "" {
		caveats = slices.Insert(caveats, 0, "Read "+page.Note)
	}
	if incomplete := wording.Incomplete(f.Streams, page.Tables); incomplete != nil {
		caveats = append(caveats, "When this was read (r reads it again), "+strings.Join(incomplete, "; "))
	}
	return caveats
}

func (p *place) caveatLines(width int) (lines []string) {
	for _, text := range p.caveats {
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
	parameters := parametersIn(v.subject.SQL)
	own = append(own, kit.On("p").Does("set the query's parameters; no value takes the default").Hint("parameters").When(parameters != nil).Run(func() { v.askForParams(parameters) }))
	filled := len(v.grid.page.Rows) > 0
	return append(own,
		kit.On("c").Does("chart the selected number, or all, over time; or stop").Hint("chart").When(filled).Run(v.toggleChart),
		kit.On("b").Does("draw the selected or first number as bars, or stop").When(filled).Run(v.toggleBars),
		kit.On("e", "tab", ":").Shown("e tab").Does("edit the SQL").Hint("edit").Run(func() { v.editor.focused = true }),
		kit.On("esc").Does("cancel what is running, or go back").Hint("back").Run(v.back),
		kit.On("x").Does("export the whole result").Hint("export").When(v.grid.page.Columns != nil && v.export.job.Doing == "").Run(func() { v.export.ask(v.subject) }),
		v.past.asOfAction(func() {
			if !v.spansTime {
				v.replace(v.unread())
			}
		}),
		kit.On("v").Does("show the versions of the row").Hint("versions").When(filled && v.chart == nil).Run(func() { v.past.openVersions(&v.grid, v.descend) }),
		v.saver.action(v.editor.text, "w", "ctrl+s"),
		kit.On("!").Does("show all warnings").When(len(v.caveats) > 0).Run(func() {
			v.host.Page("Warnings", func(_ kit.Frame, width int) []string { return v.caveatLines(width) })
		}),
		kit.On("r").Does("read it again").Run(func() { v.replace(v.unread()) }),
	)
}

func (v *view) back() {
	switch {
	case v.asking.Doing != "" || v.reading.Doing != "":
		v.asking.Stop()
		v.reading.Stop()
		v.host.Say("Cancelled")
		if v.grid.page.Columns == nil && len(v.trail) > 0 {
			v.ascend()
		}
	case v.export.job.Doing != "":
		v.export.job.Stop()
		v.host.Say("The export was cancelled, and no file was written")
	case v.chart != nil:
		v.chart = nil
	case v.bars != nil:
		v.bars = nil
	case len(v.trail) > 0:
		v.ascend()
	default:
		v.open = false
		v.catalog.load()
	}
}

func (v *view) ascend() {
	last := len(v.trail) - 1
	v.arrive(v.trail[last])
	v.trail = slices.Delete(v.trail, last, last+1)
	if !v.spansTime && !v.subject.AsOf.Equal(v.past.at) {
		v.replace(v.unread())
	}
}
