package explore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// mostAcross is how many values get a column of their own. The rest share one.
const mostAcross = 50

// dimension is what rows are grouped by.
type dimension struct{ name, sql string }

// is has a plus, which keeps SQLite from converting the value, as GROUP BY did not.
func (d dimension) is(value query.Value) string { return "+" + d.sql + " IS " + sqlValue(value) }

// pivot groups the rows of a place down the side, and perhaps across the top. Without sums it counts them.
type pivot struct {
	of           place
	rows         refinement
	down, across dimension
	sums         []int
}

func (v *view) askToPivot(r refinement) {
	p, now := pivot{of: v.place, rows: r}, v.host.Frame().Now
	askSums := func() {
		v.host.Ask("Sum of:", "", kit.Prompt{Example: "columns of numbers; empty counts the rows", Submit: func(typed string) (err error) {
			if p.sums, err = p.sumsNamed(typed); err == nil {
				v.openPivot(p)
			}
			return err
		}})
	}
	askAcross := func() {
		v.host.Ask("A column for each:", "", kit.Prompt{Example: "a column's name; empty for none", Submit: func(typed string) (err error) {
			if strings.TrimSpace(typed) != "" {
				p.across, err = p.dimensionNamed(typed, now)
			}
			if err == nil {
				askSums()
			}
			return err
		}})
	}
	selected := v.grid.page.Columns[v.grid.column].Name
	if f := filterOf("", &v.grid, v.grid.column, now); f.dates && !f.others {
		selected += " by month"
	}
	v.host.Ask("Pivot, with a row for each:", selected, kit.Prompt{Example: "a column's name", Submit: func(typed string) (err error) {
		if p.down, err = p.dimensionNamed(typed, now); err == nil {
			askAcross()
		}
		return err
	}})
}

// columnNamed takes a name, or a part of just one.
func (p pivot) columnNamed(typed string) (int, error) {
	var names []string
	var like []int
	columns := p.of.grid.page.Columns
	if selected := p.of.grid.column; columns[selected].Name == typed {
		return selected, nil
	}
	for i, c := range columns {
		if strings.EqualFold(c.Name, typed) {
			return i, nil
		} else if kit.Contains(c.Name, typed) {
			like = append(like, i)
		}
		names = append(names, c.Name)
	}
	if len(like) != 1 {
		return 0, fmt.Errorf("no column is called %.24q; %s", typed, parse.Suggest(typed, names))
	}
	return like[0], nil
}

var byPeriod = regexp.MustCompile(`(?is)^(.*?)(?:\s+by\s+(day|week|month|quarter|year))?$`)

func (p pivot) dimensionNamed(typed string, now time.Time) (dimension, error) {
	parts := byPeriod.FindStringSubmatch(strings.TrimSpace(typed))
	column, err := p.columnNamed(parts[1])
	if err != nil {
		return dimension{}, err
	}
	d, period := dimension{p.of.grid.page.Columns[column].Name, p.rows.names[column]}, strings.ToLower(parts[2])
	if period == "" {
		return d, nil
	}
	f := filterOf(d.sql, &p.of.grid, column, now)
	if f.others {
		return d, fmt.Errorf("%.24s holds more than times; leave out by %s", d.name, period)
	}
	return dimension{period, fmt.Sprintf(map[string]string{
		"day": "%s", "week": "date(%s, '-6 days', 'weekday 1')", "month": "substr(%s, 1, 7)", "year": "substr(%s, 1, 4)",
		"quarter": "(substr(%[1]s, 1, 5) || 'Q' || ((substr(%[1]s, 6, 2) + 2) / 3))",
	}[period], f.day())}, nil
}

// distinctCount matches the columns in which the models count each visitor or account once a row.
var distinctCount = regexp.MustCompile(`(?i)(^|_)(visitors|accounts|[dwm]au)$`)

func (p pivot) sumsNamed(typed string) (sums []int, err error) {
	g := &p.of.grid
	for part := range strings.SplitSeq(typed, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		column, err := p.columnNamed(strings.TrimSpace(part))
		if err != nil {
			return nil, err
		}
		switch name := g.page.Columns[column].Name; {
		case g.rates[column] || isID(name) || answers.FormatOf(name) == answers.Score && g.holds(column, func(v query.Value) bool { return v.Kind == query.Real }):
			return nil, fmt.Errorf("%.24s does not add up; name a count or an amount", name)
		case distinctCount.MatchString(name) && slices.ContainsFunc(g.page.Tables, func(table string) bool { return strings.HasSuffix(table, "_events") }):
			return nil, errors.New("a sum would count people twice; the Answers view (6) counts them once")
		case g.holds(column, func(v query.Value) bool { return v.String() != "" && !v.IsNumber() && !numberPattern.Match(v.Bytes) }):
			return nil, fmt.Errorf("%.24s holds text; name a count or an amount", name)
		}
		sums = append(sums, column)
	}
	if len(sums) > 1 && p.across.sql != "" {
		return nil, errors.New("name one column to sum across")
	}
	return sums, nil
}

// openPivot has first to find the values that go across.
func (v *view) openPivot(p pivot) {
	if p.across.sql == "" {
		v.descend(p.place(nil, false))
		return
	}
	commonest := p.rows.selecting(p.across.sql+" AS value") + fmt.Sprint("\nGROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ", mostAcross+1)
	path, subject := v.database, p.of.derive("", "SELECT value FROM ("+commonest+") ORDER BY 1 NULLS LAST").subject
	kit.Start(v.host, &v.asking, "pivoting", func(ctx context.Context) (query.Page, error) {
		return query.Browse(ctx, path, subject, query.Page{}, query.ToStart)
	}, func(page query.Page, err error) {
		if err != nil {
			sayFailure(v.host, err)
			return
		}
		v.descend(p.place(page.Rows[:min(len(page.Rows), mostAcross)], len(page.Rows) > mostAcross))
	})
}

func (p pivot) place(values [][]query.Value, more bool) place {
	t := &tally{rows: p.rows, by: p.down, of: p.of, cells: map[int]cell{}}
	columns, total, title := []string{p.down.sql + " AS " + sqltext.Name(p.down.name)}, "count(*)", "rows"
	if p.across.sql == "" || p.sums == nil {
		columns = append(columns, total+" AS rows")
	}
	for _, column := range p.sums {
		total, title = "sum("+p.rows.names[column]+")", "sums"
		columns = append(columns, total+" AS "+sqltext.Name("sum_"+p.of.grid.page.Columns[column].Name))
	}
	add := func(heading string, c cell) {
		t.cells[len(columns)] = c
		columns = append(columns, total+" FILTER (WHERE "+c.condition+") AS "+sqltext.Quote(heading))
	}
	var tests []string
	for _, row := range values {
		heading := cellText(row[0])
		if heading == "" {
			heading = "(empty)"
		}
		tests = append(tests, p.across.is(row[0]))
		add(heading, cell{p.across.name + " = " + heading, p.across.is(row[0])})
	}
	if more {
		add("(other)", cell{"other " + p.across.name, "NOT (" + strings.Join(tests, " OR ") + ")"})
	}
	by := slices.DeleteFunc([]string{p.down.name, p.across.name}, func(name string) bool { return name == "" })
	next := p.of.derive(p.of.title+" › "+title+" by "+strings.Join(by, " and "), p.rows.selecting(strings.Join(columns, ", "))+"\nGROUP BY 1 ORDER BY 1 NULLS LAST")
	next.tally = t
	return next
}
