package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/recipes"
	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// catalog lists the saved and ready-made queries, and the file's models, tables and views.
type catalog struct {
	host     kit.Host
	database string
	saver    saver
	imports  fileImport
	past     *past
	// browse, open and writeSQL put a result or the editor over the catalog, which is then covered.
	browse   func(title string, subject query.Subject)
	open     func(place)
	writeSQL func()
	covered  func() bool

	list    kit.List
	recipes []recipes.Recipe
	// sought is the name to select once it is listed.
	sought string
	// nameWidth is as last drawn.
	nameWidth int
	outline
	listing
	failure error
	// counts are of the relations that the engine does not count; -1 is too slow to count.
	counts  map[string]int64
	loading kit.Job
}

// entry is one line of the catalog.
type entry struct {
	name, kind string
	subject    query.Subject
	columns    []query.Column
	definition string
	// lacking are the streams without which a model is not made.
	lacking []string
	group   group
	// members counts a heading's entries.
	members int
}

func (c *catalog) load() {
	path := c.database
	if c.definitions == nil {
		c.seek(entry{})
	}
	first := c.list.Cursor
	kit.Start(c.host, &c.loading, "listing", func(ctx context.Context) (listing, error) { return readListing(ctx, path) },
		func(l listing, err error) {
			if c.definitions == nil && c.list.Cursor == first {
				c.listing = l
				c.seek(entry{})
			}
			c.keepingSelection(func() { c.listing, c.failure = l, err })
			if at := slices.IndexFunc(c.all(), func(e entry) bool { return e.name == c.sought }); at >= 0 {
				e := c.all()[at]
				c.fold(e.group, false)
				c.seek(e)
				c.sought = ""
			}
			c.count(l.relations)
		})
}

func (c *catalog) selected() (e entry) {
	if entries := c.entries(); len(entries) > 0 {
		return entries[min(c.list.Cursor, len(entries)-1)]
	}
	return e
}

// seek selects an entry, or else its heading, or else the first that is no heading.
func (c *catalog) seek(sought entry) {
	entries := c.entries()
	at := slices.IndexFunc(entries, func(e entry) bool { return e.name == sought.name && e.kind == sought.kind })
	if at < 0 && sought.name != "" {
		at = slices.IndexFunc(entries, func(e entry) bool { return e.isHeading() && e.group == sought.group })
	}
	if at < 0 {
		at = slices.IndexFunc(entries, func(e entry) bool { return !e.isHeading() })
	}
	c.list.Cursor = max(at, 0)
}

func (c *catalog) keepingSelection(change func()) {
	was := c.selected()
	change()
	c.seek(was)
}

func (c *catalog) setFilter(text string) {
	if text == "" {
		c.keepingSelection(func() { c.filter = "" })
	} else {
		c.filter, c.list.Cursor = text, 0
	}
}

func (c *catalog) sortBy(column int) {
	c.keepingSelection(func() { c.sorted = nextSort(c.sorted, column) })
}

// The widths of the list's columns after the name.
const kindWidth, rowsWidth, columnsWidth = 6, 8, 9

// headingAt counts the list's columns from 1.
func (c *catalog) headingAt(x int) int {
	kind := gridMargin + c.nameWidth + 1
	before, _ := slices.BinarySearch([]int{kind, kind + kindWidth, kind + kindWidth + rowsWidth}, x+1)
	return before + 1
}

// showNew selects a table or a saved query that has just been made or replaced.
func (c *catalog) showNew(name string) {
	delete(c.counts, name)
	c.setFilter("")
	c.sought = name
	c.load()
}

// count goes through the relations one by one. It gives each only a moment, because a long read lets the WAL grow.
func (c *catalog) count(left []query.Relation) {
	const patience = 500 * time.Millisecond
	left = slices.DeleteFunc(slices.Clone(left), func(r query.Relation) bool {
		_, live := c.liveRows(r.Name)
		return live || c.counts[r.Name] < 0
	})
	if len(left) == 0 || c.covered() {
		return
	}
	// Tables go first, since in a large file most views take all of their moment.
	at := max(slices.IndexFunc(left, func(r query.Relation) bool { return !r.IsView }), 0)
	path, name := c.database, left[at].Name
	kit.Start(c.host, &c.loading, "counting", func(ctx context.Context) (int64, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return query.Count(ctx, path, name)
	}, func(rows int64, err error) {
		if err != nil {
			rows = -1
		}
		c.keepingSelection(func() { c.counts[name] = rows })
		c.count(slices.Delete(left, at, at+1))
	})
}

func (c *catalog) liveRows(name string) (rows int64, live bool) {
	s, live := c.host.Frame().Stream(name)
	return s.Rows, live
}

// entries are the lines of the list.
func (c *catalog) entries() []entry { return c.lay(c.all()) }

func (c *catalog) all() (entries []entry) {
	for _, q := range c.saved {
		entries = append(entries, entry{name: "@" + q.Name, kind: "saved", subject: query.Subject{SQL: q.SQL, Rows: -1}, definition: headComment(q.SQL)})
	}
	for _, recipe := range c.recipes {
		entries = append(entries, entry{name: recipe.Title, kind: "query", group: readyQueries, subject: query.Subject{SQL: recipe.SQL, Rows: -1}, definition: headComment(recipe.SQL)})
	}
	var models, others []entry
	for _, name := range slices.Sorted(maps.Keys(c.missing)) {
		if !c.has(name) {
			models = append(models, entry{name: name, kind: "model", lacking: c.missing[name], definition: "This model " + c.needs(c.missing[name]) + "."})
		}
	}
	for _, r := range c.relations {
		e := entry{name: r.Name, kind: "table", columns: r.Columns, subject: query.Subject{SQL: "SELECT * FROM " + sqltext.Name(r.Name)}}
		rows, known := c.liveRows(r.Name)
		if !known {
			rows, known = c.counts[r.Name]
		}
		e.subject.Rows = rows
		if !known {
			e.subject.Rows = -1
		}
		if r.IsView {
			e.kind = "view"
		} else if r.HasRowids {
			e.subject.Table = r.Name
		}
		e.definition = c.definitions[r.Name]
		if e.definition != "" {
			e.kind = "model"
			models = append(models, e)
		} else {
			others = append(others, e)
		}
	}
	slices.SortFunc(models, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	for _, e := range slices.Concat(models, others) {
		e.group = c.groupOf(e)
		entries = append(entries, e)
	}
	return entries
}

// needs says what to do about the streams that a model lacks.
func (c *catalog) needs(lacking []string) string {
	off := slices.DeleteFunc(slices.Clone(lacking), func(name string) bool {
		s, found := c.host.Frame().Stream(name)
		return found && s.State != sync.Off
	})
	if len(off) == 0 {
		return "waits for the first rows of " + english.WordSeries(lacking, "and") + "; the Streams view (1) shows how far they are"
	}
	return "needs " + english.WordSeries(off, "and") + "; switch " + english.PluralWord(len(off), "it", "them") + " on in the Streams view (1)"
}

func (c *catalog) draw(f kit.Frame, width, height int) []string {
	if c.imports.file != "" {
		return c.imports.draw(width, height)
	}
	entries, detailHeight := c.entries(), max(height/4, 5)
	c.nameWidth = min(width-28, 60)
	row := func(name, kind, rows, columns string) string {
		return kit.Left(name, c.nameWidth) + " " + kit.Left(kind, kindWidth) + kit.Right(rows, rowsWidth) + kit.Right(columns, columnsWidth)
	}
	mark := func(column int) string { return sortMark(c.sorted, column) }
	lines := []string{kit.Faint.Render("   " + row(mark(1)+"NAME", mark(2)+"KIND", mark(3)+"ROWS", mark(4)+"COLUMNS"))}
	from, to := c.list.Window(len(entries), height-2-detailHeight)
	for i, e := range entries[from:to] {
		if e.isHeading() {
			sign := map[bool]string{true: "+ ", false: "- "}[c.folded(e.group)]
			lines = append(lines, kit.Marker(from+i == c.list.Cursor)+kit.Bold.Render(sign+e.name)+kit.Faint.Render(fmt.Sprintf(" (%d)", e.members)))
			continue
		}
		rows, columns := "", ""
		if e.lacking != nil {
			rows = "not made"
		} else if !e.isQuery() {
			rows, columns = "…", fmt.Sprint(len(e.columns))
			// The counts are today's.
			if e.subject.Rows >= 0 && c.past.at.IsZero() {
				rows = show.Count(e.subject.Rows)
			}
		}
		lines = append(lines, kit.Marker(from+i == c.list.Cursor)+row("  "+show.Clean(e.name), e.kind, rows, columns))
	}
	switch {
	case c.failure != nil:
		return append(lines, kit.Styled(kit.Alarm, kit.Wrap(c.failure.Error(), "   ", width))...)
	case len(entries) == 0:
		return append(lines, "   Nothing to list; esc clears the filter.")
	}
	selected, place := entries[c.list.Cursor], groupTexts[entries[c.list.Cursor].group].title
	if selected.isHeading() {
		place = show.Plural(int64(selected.members), "item")
	} else if c.filter != "" {
		place = fmt.Sprintf("/%s · %d of %d", c.filter, c.list.Cursor+1, len(entries))
	}
	if !c.past.at.IsZero() {
		place = "opens " + asOfText(c.past.at, f) + " · " + place
	}
	lines = append(kit.Exactly(lines, height-1-detailHeight), kit.Rule(selected.name, place, width, false))
	about := selected.about(width)
	if len(about) > detailHeight {
		about = append(about[:detailHeight-1], kit.Faint.Render("   … i shows all"))
	}
	return append(lines, about...)
}

func (e entry) isQuery() bool { return e.kind == "query" || e.kind == "saved" }

func (e entry) about(width int) (lines []string) {
	for paragraph := range strings.Lines(e.definition) {
		lines = append(lines, kit.Wrap(strings.TrimSpace(paragraph), "   ", width)...)
	}
	if e.isQuery() {
		return append(lines, kit.Wrap(flattened(e.subject.SQL), "   ", width)...)
	}
	names := make([]string, len(e.columns))
	for i, c := range e.columns {
		names[i] = c.Name
	}
	return append(lines, kit.Wrap(strings.Join(names, ", "), "   ", width)...)
}

func (c *catalog) actions() []kit.Action {
	if c.imports.file != "" {
		return c.imports.actions()
	}
	entries := c.entries()
	c.list.Count = len(entries)
	c.list.Move(0)
	var e entry
	if len(entries) > 0 {
		e = entries[c.list.Cursor]
	}
	describe := func() { c.host.Page(e.name, func(_ kit.Frame, width int) []string { return e.about(width) }) }
	fold := func(folded bool) { c.keepingSelection(func() { c.fold(e.group, folded) }) }
	isItem := e.name != "" && !e.isHeading()
	return append(c.list.Actions("select a query, model, table or view", nil),
		kit.On("left", "right", "h", "l").Shown("← → h l").Does("fold or unfold the group").When(e.name != "" && c.filter == "").WithKey(func(key string) { fold(key == "left" || key == "h") }),
		kit.On("enter").Hint(map[bool]string{true: "unfold", false: "fold"}[c.folded(e.group)]).When(e.isHeading()).Run(func() { fold(!c.folded(e.group)) }),
		kit.On("enter").When(e.lacking != nil).Run(describe),
		kit.On("enter").Does("browse its rows").Hint("open").When(isItem).Run(func() { c.browse(e.name, e.subject) }),
		kit.On("i").Does("show its whole definition and its columns").Hint("about").When(isItem).Run(describe),
		kit.On("e", "tab", ":").Shown("e tab").Does("write SQL").Hint("write SQL").Run(c.writeSQL),
		c.past.asOfAction(func() {}),
		kit.On("v").Does("show the table's changes of the last 7 days").Hint("changes").When(c.versioned[e.name] != nil).Run(func() { c.past.openChanges(e.name, c.open) }),
		kit.On("/").Does("filter by name or kind, in folded groups too").Hint("filter").Run(func() { c.host.Ask("Filter:", c.filter, kit.Prompt{Change: c.setFilter}) }),
		kit.On("I").Does("preview a CSV, TSV or xlsx file, and import it as a table").Hint("import").Run(c.imports.ask),
		kit.On("d").Does("delete the saved query").Hint("delete").When(e.kind == "saved").Run(func() {
			c.host.Confirm("Delete the saved query "+kit.Clip(e.name, 36)+"?", func() { c.saver.save(e.name, "", "Deleted "+e.name) })
		}),
		kit.On("r").Does("list and count again").Run(c.load),
		kit.On("esc").Run(func() { c.setFilter("") }),
	)
}
