package explore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// refinement is a query with what the keys have added. It all becomes SQL, so it holds for the whole result and its export.
type refinement struct {
	// with and from name the rows of the first query, whose columns go by names.
	with, from string
	names      []string
	conditions []string
	// sorted counts columns from 1, and is negative for descending.
	sorted int
}

func newRefinement(subject query.Subject, columns []query.Column) (*refinement, error) {
	// Comments stay, because they give parameters their defaults.
	sql, code := []byte(subject.SQL), sqltext.Code(subject.SQL)
	for _, t := range code {
		if t.Is(";") {
			sql[t.Start] = ' '
		}
	}
	code = slices.DeleteFunc(code, func(t sqltext.Token) bool { return t.Is(";") })
	if code[0].Is("PRAGMA", "EXPLAIN") {
		return nil, errors.New("only a SELECT can be sorted, filtered or counted; try SELECT * FROM pragma_…")
	}
	r := &refinement{from: "(" + string(sql) + "\n)"}
	if len(code) == 4 && code[1].Source == "*" && code[3].Name() != "" {
		r.from = code[3].Source
	}
	// A subquery renames columns that repeat, and some that are no plain word.
	taken, renamed := map[string]bool{}, false
	for _, c := range columns {
		name := c.Name
		for n := 2; taken[strings.ToLower(name)] || name == "" || strings.EqualFold(name, "true") || strings.EqualFold(name, "false"); n++ {
			name = fmt.Sprint(c.Name, "_", n)
		}
		taken[strings.ToLower(name)], r.names = true, append(r.names, sqltext.Name(name))
		renamed = renamed || sqltext.Name(name) != c.Name
	}
	if renamed && strings.HasPrefix(r.from, "(") {
		r.with, r.from = fmt.Sprintf("WITH _result (%s) AS %s\n", strings.Join(r.names, ", "), r.from), "_result"
	}
	return r, nil
}

func (r refinement) selecting(what string) string {
	query := r.with + "SELECT " + what + " FROM " + r.from
	if len(r.conditions) > 0 {
		query += "\nWHERE " + strings.Join(r.conditions, " AND ")
	}
	return query
}

func (r refinement) query() string {
	switch {
	case r.sorted > 0:
		return r.selecting("*") + "\nORDER BY " + r.names[r.sorted-1] + " NULLS LAST"
	case r.sorted < 0:
		return r.selecting("*") + "\nORDER BY " + r.names[-r.sorted-1] + " DESC"
	default:
		return r.selecting("*")
	}
}

func (r refinement) where(condition string) refinement {
	r.conditions = append(slices.Clip(r.conditions), condition)
	return r
}

// tally is what a frequency table or a pivot sums up: the rows of a place.
type tally struct {
	rows refinement
	by   dimension
	of   place
	// cells are for the columns that take only some of a group's rows.
	cells map[int]cell
}

type cell struct{ title, condition string }

// refining starts the place's refinement on first use.
func (v *view) refining(do func(refinement)) func() {
	return func() {
		var err error
		if v.refined == nil {
			v.refined, err = newRefinement(v.subject, v.grid.page.Columns)
		}
		if err != nil {
			sayFailure(v.host, err)
			return
		}
		do(*v.refined)
	}
}

// derive is a place for another query, with the same parameters.
func (p place) derive(title, query string) place {
	subject := p.subject
	subject.SQL, subject.Table, subject.Rows = query, "", -1
	return place{title: title, subject: subject, spansTime: p.spansTime}
}

// refine is the place with other rows of the same columns.
func (p place) refine(r refinement) place {
	next := p.derive(p.title, r.query())
	next.refined, next.tally, next.bars = &r, p.tally, p.bars
	next.grid = grid{column: p.grid.column, order: p.grid.order, left: p.grid.left, sorted: r.sorted}
	return next
}

func (p place) sortedByColumn(r refinement) place {
	r.sorted = nextSort(r.sorted, p.grid.column+1)
	return p.refine(r)
}

func (v *view) askToFilter(r refinement) {
	column, from := v.grid.column, v.place
	name := kit.Clip(v.grid.page.Columns[column].Name, 24)
	example := "text it holds, or = != < <= > >= a value"
	if v.grid.rates[column] {
		example = "such as > 20% or > 0.2"
	}
	v.host.Ask("Keep rows whose "+name+":", "", kit.Prompt{Example: example, Submit: func(typed string) error {
		typed = strings.TrimSpace(typed)
		if typed == "" {
			return nil
		}
		test, err := filterOf(r.names[column], &from.grid, column, v.host.Frame().Now).condition(typed)
		if err == nil {
			next := from.refine(r.where(test))
			next.title += " › " + name + " " + typed
			v.descend(next)
		}
		return err
	}})
}

func (p place) frequencies(r refinement) place {
	column := p.grid.column
	query := r.selecting(r.names[column]+", count(*) AS rows, round(100.0 * count(*) / sum(count(*)) OVER (), 1) AS percent") + "\nGROUP BY 1 ORDER BY 2 DESC, 1"
	next := p.derive(p.title+" › by "+p.grid.page.Columns[column].Name, query)
	next.tally = &tally{rows: r, by: dimension{p.grid.page.Columns[column].Name, r.names[column]}, of: p}
	return next
}

func (p place) talliedRows() place {
	t, value := p.tally, p.grid.row()[0]
	rows, title := t.rows.where(t.by.is(value)), " › "+t.by.name+" = "+p.grid.text(0, value)
	if c, found := t.cells[p.grid.column]; found {
		rows, title = rows.where(c.condition), title+", "+c.title
	}
	next := t.of.refine(rows)
	next.subject.Params = p.subject.Params
	next.title += title
	return next
}
