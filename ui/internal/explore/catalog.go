package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/recipes"
	"tapdeck/internal/show"
	"tapdeck/storage"
	"tapdeck/ui/internal/kit"
)

// catalog lists the ready-made queries, and the file's tables and views.
type catalog struct {
	explore   *view
	list      kit.List
	recipes   []recipes.Recipe
	filter    string
	relations []storage.Relation
	failure   error
	// counts are of the relations that the engine does not count; -1 is too slow to count.
	counts  map[string]int64
	loading kit.Job
}

// entry is one line of the catalog.
type entry struct {
	name, kind string
	subject    storage.Subject
	columns    []storage.Column
}

func (c *catalog) load() {
	path := c.explore.database
	kit.Start(c.explore.host, &c.loading, "listing", func(context.Context) ([]storage.Relation, error) { return storage.Catalog(path) },
		func(relations []storage.Relation, err error) {
			c.relations, c.failure = relations, err
			c.count(relations)
		})
}

// count goes through the relations one by one. It gives each only a moment, because a long read lets the WAL grow.
func (c *catalog) count(left []storage.Relation) {
	const patience = 500 * time.Millisecond
	at := slices.IndexFunc(left, func(r storage.Relation) bool {
		_, live := c.liveRows(r.Name)
		return !live && c.counts[r.Name] >= 0
	})
	if at < 0 || c.explore.open {
		return
	}
	path, name := c.explore.database, left[at].Name
	kit.Start(c.explore.host, &c.loading, "counting", func(ctx context.Context) (int64, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return storage.Count(ctx, path, name)
	}, func(rows int64, err error) {
		if c.counts[name] = rows; err != nil {
			c.counts[name] = -1
		}
		c.count(left[at+1:])
	})
}

func (c *catalog) liveRows(name string) (rows int64, live bool) {
	for _, s := range c.explore.host.Frame().Streams {
		if s.Name == name {
			return s.Rows, true
		}
	}
	return 0, false
}

func (c *catalog) entries() (entries []entry) {
	for _, recipe := range c.recipes {
		entries = append(entries, entry{name: recipe.Title, kind: "query", subject: storage.Subject{SQL: recipe.SQL, Rows: -1}})
	}
	for _, r := range c.relations {
		e := entry{name: r.Name, kind: "table", columns: r.Columns, subject: storage.Subject{SQL: "SELECT * FROM " + sqlName(r.Name)}}
		rows, known := c.liveRows(r.Name)
		if !known {
			rows, known = c.counts[r.Name]
		}
		if e.subject.Rows = rows; !known {
			e.subject.Rows = -1
		}
		if r.IsView {
			e.kind = "view"
		} else if r.HasRowids {
			e.subject.Table = r.Name
		}
		entries = append(entries, e)
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !kit.Contains(e.name, c.filter) && e.kind != c.filter })
}

func (c *catalog) has(name string) bool {
	return slices.ContainsFunc(c.relations, func(r storage.Relation) bool { return r.Name == name })
}

func (c *catalog) draw(_ kit.Frame, width, height int) []string {
	entries, detailHeight := c.entries(), max(height/4, 5)
	nameWidth := min(width-28, 60)
	row := func(name, kind, rows, columns string) string {
		return kit.Left(name, nameWidth) + " " + kit.Left(kind, 6) + kit.Right(rows, 8) + kit.Right(columns, 9)
	}
	lines := []string{kit.Faint.Render("   " + row("NAME", "KIND", "ROWS", "COLUMNS"))}
	from, to := c.list.Window(len(entries), height-2-detailHeight)
	for i, e := range entries[from:to] {
		rows, columns := "", ""
		if e.kind != "query" {
			if rows, columns = "…", fmt.Sprint(len(e.columns)); e.subject.Rows >= 0 {
				rows = show.Count(e.subject.Rows)
			}
		}
		lines = append(lines, kit.Marker(from+i == c.list.Cursor)+row(show.Clean(e.name), e.kind, rows, columns))
	}
	switch {
	case c.failure != nil:
		return append(lines, kit.Styled(kit.Alarm, kit.Wrap(c.failure.Error(), "   ", width))...)
	case len(entries) == 0:
		return append(lines, "   Nothing to list; esc clears the filter.")
	}
	selected, place := entries[c.list.Cursor], fmt.Sprintf("%d of %d", c.list.Cursor+1, len(entries))
	if c.filter != "" {
		place = "/" + c.filter + " · " + place
	}
	lines = append(kit.Exactly(lines, height-1-detailHeight), kit.Rule(selected.name, place, width, false))
	return append(lines, kit.Wrap(selected.about(), "   ", width)...)
}

func (e entry) about() string {
	if e.kind == "query" {
		return strings.Join(strings.Fields(e.subject.SQL), " ")
	}
	names := make([]string, len(e.columns))
	for i, c := range e.columns {
		names[i] = c.Name
	}
	return strings.Join(names, ", ")
}

func (c *catalog) actions() []kit.Action {
	v, entries := c.explore, c.entries()
	c.list.Count = len(entries)
	c.list.Move(0)
	return append(c.list.Actions("select a query, table or view", nil),
		kit.On("enter").Does("browse its rows").Hint("open").When(len(entries) > 0).Run(func() { v.start(entries[c.list.Cursor].name, entries[c.list.Cursor].subject) }),
		kit.On("e", "tab", ":").Shown("e tab").Does("write SQL").Hint("write SQL").Run(func() {
			v.open = true
			v.editor.Focus()
		}),
		kit.On("/").Does("filter by name or kind").Hint("filter").Run(func() { kit.AskFilter(v.host, &c.filter) }),
		kit.On("r").Does("list and count again").Hint("refresh").Run(c.load),
		kit.On("esc").Run(func() { c.filter = "" }),
	)
}
