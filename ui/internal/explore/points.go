package explore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
)

// chartColumns are the columns of a result that give a point its time, its value and its group. With several of what, each is a group.
type chartColumns struct {
	when         int
	what, groups []int
}

func (g *grid) chartColumns() (of chartColumns, possible bool) {
	var numbers, others []int
	of.when = -1
	for i := range g.page.Columns {
		switch {
		case of.when < 0 && g.holds(i, isTime):
			of.when = i
		case g.holds(i, query.Value.IsNumber):
			numbers = append(numbers, i)
		default:
			others = append(others, i)
		}
	}
	if of.when < 0 || numbers == nil {
		return of, false
	}
	times := map[string]bool{}
	for _, row := range g.page.Rows {
		times[row[of.when].String()] = true
	}
	switch measures := g.measures(); {
	case slices.Contains(numbers, g.column):
		of.what = []int{g.column}
	case len(measures) > 1 && len(times) == len(g.page.Rows):
		of.what = measures
		return of, true
	case len(measures) > 0:
		of.what = measures[len(measures)-1:]
	default:
		of.what = numbers[len(numbers)-1:]
	}
	// Other numbers are more measures, unless nothing else tells rows apart.
	of.groups = others
	if others == nil {
		numbers = slices.DeleteFunc(numbers, func(i int) bool { return i == of.what[0] })
		of.groups = numbers[:min(len(numbers), 1)]
	}
	return of, true
}

func (of chartColumns) label(text func(column int) string) string {
	parts := make([]string, len(of.groups))
	for i, column := range of.groups {
		parts[i] = text(column)
	}
	return strings.Join(parts, " / ")
}

func (of chartColumns) read(ctx context.Context, path string, request query.Request, zone *time.Location) (*resultChart, error) {
	c := &resultChart{sums: map[int]bool{0: true}, rates: true}
	var fetched []query.Fetched
	numbers := map[string]int{}
	err := query.Read(ctx, path, request, func(result *query.Result) error {
		name := func(column int) string { return result.Columns()[column].Name }
		c.subject = name(of.what[0]) + " by " + name(of.when)
		if len(of.what) > 1 {
			c.subject = "numbers by " + name(of.when)
		}
		fetched = result.Fetched()
		sums := map[int]bool{}
		for _, what := range of.what {
			sums[what] = addsUp(request.SQL, name(what))
			c.sums[0] = c.sums[0] && sums[what]
			c.rates = c.rates && answers.FormatOf(name(what)) == answers.Rate
		}
		return query.EachRow(result, func(row []query.Value) error {
			at, isTime := row[of.when].Time()
			before := len(c.points)
			for _, what := range of.what {
				if !isTime || !row[what].IsNumber() || math.IsInf(row[what].Float(), 0) {
					continue
				}
				group := of.label(func(column int) string { return cellText(row[column]) })
				if len(of.what) > 1 {
					group = show.Clean(name(what))
				}
				if numbers[group] == 0 && len(c.groups) <= mostGroups {
					c.groups = append(c.groups, group)
					numbers[group], c.sums[len(c.groups)] = len(c.groups), sums[what]
				}
				c.points = append(c.points, point{at, row[what].Float(), numbers[group]})
			}
			c.instants = c.instants || isInstant(row[of.when])
			if len(c.points) == before {
				c.leftOut++
			}
			if len(c.points) > mostPoints {
				return fmt.Errorf("a chart takes up to %s values; group them by hour or day", humanize.Comma(mostPoints))
			}
			return nil
		})
	})
	if err == nil && len(c.points) == 0 {
		err = errors.New("no row has both a time and a number; select a column of each")
	}
	slices.SortStableFunc(c.points, func(a, b point) int { return a.at.Compare(b.at) })
	if _, sharing := c.seriesOf(0); (sharing == 1 && len(of.what) == 1) || len(c.groups) == 1 || len(c.groups) > mostGroups {
		c.groups = nil
	}
	if err == nil {
		c.calendar = calendarOf(c.points, fetched, zone)
	}
	c.pick(0)
	return c, err
}
