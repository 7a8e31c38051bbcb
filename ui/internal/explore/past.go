package explore

import (
	"context"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// past has the time at which results are read, and opens changes and versions.
type past struct {
	host     kit.Host
	database string
	catalog  *catalog
	// at is zero for the present. typed is how it was given.
	at    time.Time
	typed string
	job   kit.Job
}

func (p *past) asOfAction(changed func()) kit.Action {
	return kit.On("a").Does("read everything as of an earlier time; none is now").Hint("as of").Run(func() {
		p.host.Ask("As of:", p.typed, kit.Prompt{Example: "a day, a time or an age such as 7d; empty for now", Submit: func(typed string) (err error) {
			var at time.Time
			typed = strings.TrimSpace(typed)
			if typed != "" {
				if at, err = parse.Through(typed, p.host.Frame().Now); err != nil {
					return err
				}
			}
			p.at, p.typed = at, typed
			changed()
			return nil
		}})
	})
}

func asOfText(at time.Time, f kit.Frame) string {
	return "as of " + at.In(f.Now.Location()).Format("2006-01-02 15:04:05 MST")
}

// editorNote says what the result depends on besides its SQL.
func (v *view) editorNote(f kit.Frame) string {
	note, at := paramsText(paramsOf(v.subject)), v.subject.AsOf
	if v.typing() {
		at = v.past.at
	}
	if at.IsZero() {
		return note
	}
	return strings.TrimSuffix(asOfText(at, f)+" · "+note, " · ")
}

// open shows the result of a query that has first to be worked out from the file.
func (p *past) open(title string, sql func() (string, error), show func(place)) {
	kit.Start(p.host, &p.job, "running", func(context.Context) (string, error) { return sql() }, func(sql string, err error) {
		if err != nil {
			sayFailure(p.host, err)
			return
		}
		show(place{title: title, subject: query.Subject{SQL: sql, Rows: -1}, spansTime: true})
	})
}

func (p *past) openChanges(table string, show func(place)) {
	const days = 7
	changes := query.Changes{Table: table, After: p.host.Frame().Now.AddDate(0, 0, -days), NewestFirst: true}
	p.open(table+" › changes in 7 days", func() (string, error) {
		sql, _, err := changes.SQL(p.database)
		return sql, err
	}, show)
}

// openVersions needs a result of one table, since a column of a join may be another table's of the same name.
func (p *past) openVersions(g *grid, show func(place)) {
	var tables []string
	for _, name := range g.page.Tables {
		if p.catalog.versioned[name] == nil {
			name = strings.TrimSuffix(name, "_versions")
		}
		if !slices.Contains(tables, name) && p.catalog.has(name) {
			tables = append(tables, name)
		}
	}
	if len(tables) != 1 || p.catalog.versioned[tables[0]] == nil {
		p.host.Say("Only a row of one table that keeps history has versions")
		return
	}
	var key, shown []string
	for _, name := range p.catalog.versioned[tables[0]] {
		at := slices.IndexFunc(g.page.Columns, func(c query.Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			p.host.Say("Select %s too, to see a row's versions", kit.Clip(name, 36))
			return
		}
		key, shown = append(key, sqlValue(g.row()[at])), append(shown, cellText(g.row()[at]))
	}
	p.open(tables[0]+" › versions of "+strings.Join(shown, ", "), func() (string, error) { return query.VersionsSQL(p.database, tables[0], key) }, show)
}
