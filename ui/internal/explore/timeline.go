package explore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/wording"
)

var emailPattern = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.[^@\s]+$`)

// person is a column of the timelines, and its value in SQL.
type person struct{ column, value, shown string }

// personIn reads one cell of the selected row.
func (g *grid) personIn(column int) (p person, found bool) {
	value, name := g.row()[column], strings.ToLower(g.page.Columns[column].Name)
	// A bare id says whose it is only if it can come from one table.
	if tables := g.page.Tables; name == "id" && len(tables) == 1 {
		name = strings.TrimSuffix(tables[0], "s") + "_id"
	}
	const longest = 1000
	if len(value.Bytes) > longest {
		return p, false
	}
	text := value.String()
	lead, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err == nil && (strings.HasSuffix("_"+name, "_lead_id") || name == "_merged_into"):
		return person{"lead_id", fmt.Sprint(lead), "lead " + text}, true
	case text != "" && strings.HasSuffix("_"+name, "_visitor_id"):
		return person{"visitor_id", sqlText(text), "visitor " + text}, true
	default:
		return byEmail(strings.TrimSpace(text)), emailPattern.MatchString(strings.TrimSpace(text))
	}
}

func byEmail(email string) person { return person{"email", "lower(" + sqlText(email) + ")", email} }

// person is the one in the selected cell, or else the first in its row.
func (g *grid) person() (p person, found bool) {
	if len(g.page.Rows) == 0 {
		return p, false
	}
	p, found = g.personIn(g.column)
	for column := 0; !found && column < len(g.page.Columns); column++ {
		p, found = g.personIn(column)
	}
	return p, found
}

// sourcesRead are those that the selected row can be from, since two sources can have the same ids.
func (g *grid) sourcesRead(streams []sync.StreamStatus) (names []string) {
	at := slices.IndexFunc(g.page.Columns, func(c query.Column) bool { return c.Name == "source" })
	for _, s := range streams {
		if !slices.Contains(g.page.Tables, s.Name) || slices.Contains(names, s.Source) {
			continue
		}
		if at >= 0 && g.row()[at].String() == s.Source {
			return []string{s.Source}
		}
		names = append(names, s.Source)
	}
	return names
}

func (v *view) openTimeline() {
	who, found := v.grid.person()
	if !found {
		v.host.Say("This row has no lead_id, visitor_id or email")
		return
	}
	timeline, test := wording.PeopleTimeline, who.column+" = "+who.value
	var from []string
	for _, source := range v.grid.sourcesRead(v.host.Frame().Streams) {
		from = append(from, sqlText(source))
		if !v.catalog.has(timeline) && v.catalog.has(source+"_timeline") {
			timeline = source + "_timeline"
		}
	}
	if lacking := v.catalog.missing[timeline]; lacking != nil {
		sayFailure(v.host, errors.New("a timeline "+v.catalog.needs(lacking)))
		return
	}
	open := func(who person, test string) {
		sql := "SELECT time, source, what, email, lead_id, visitor_id FROM " + sqltext.Name(timeline) + " WHERE " + test + " ORDER BY time DESC"
		v.descend(place{title: "Timeline of " + who.shown, subject: query.Subject{SQL: sql, Rows: -1}})
	}
	if who.column == "email" {
		open(who, test)
		return
	}
	if from != nil {
		test += " AND source IN (" + strings.Join(from, ", ") + ")"
	}
	// The email, if the id has one, finds the person in the other sources too.
	// For an id that has done nothing in its own source, the row may still have it.
	var beside []query.Value
	if at := slices.IndexFunc(v.grid.page.Columns, func(c query.Column) bool { return c.Name == "email" }); at >= 0 {
		beside = v.grid.row()[at:]
	}
	path, emails := v.database, query.Subject{SQL: "SELECT DISTINCT email FROM " + sqltext.Name(timeline) + " WHERE " + test + " LIMIT 2", AsOf: v.past.at}
	kit.Start(v.host, &v.asking, "finding "+who.shown, func(ctx context.Context) (query.Page, error) {
		return query.Browse(ctx, path, emails, query.Page{}, query.ToStart)
	}, func(page query.Page, _ error) { // A failure comes again as the timeline opens, and is shown there.
		if len(page.Rows) == 0 && beside != nil {
			page.Rows = append(page.Rows, beside)
		}
		if len(page.Rows) == 1 && emailPattern.Match(page.Rows[0][0].Bytes) {
			who = byEmail(page.Rows[0][0].String())
			test = "email = " + who.value
		}
		open(who, test)
	})
}
