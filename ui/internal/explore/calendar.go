package explore

import (
	"regexp"
	"slices"
	"time"

	"tapdeck/internal/parse"
	timespan "tapdeck/internal/span"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// calendar is the days, weeks or months that a chart's rows stand for, from the first to the last.
type calendar struct {
	starts []time.Time
	// fetched says for each whether the file has all of it.
	fetched []bool
}

// calendarOf takes points in order. It is empty unless all are dates.
func calendarOf(points []point, tables []query.Fetched, zone *time.Location) (c calendar) {
	const mostDays = 100 * 366
	all := func(test func(time.Time) bool) bool {
		return !slices.ContainsFunc(points, func(p point) bool { return !test(p.at) })
	}
	first, last := points[0].at, points[len(points)-1].at
	if last.Sub(first) > mostDays*24*time.Hour || !all(func(t time.Time) bool { return t.Equal(t.Truncate(24 * time.Hour)) }) {
		return c
	}
	months, days := 0, 1
	if all(func(t time.Time) bool { return t.Weekday() == first.Weekday() }) {
		days = 7
	}
	for _, length := range []int{1, 3, 12} {
		if all(func(t time.Time) bool { return t.Day() == 1 && int(t.Month()-1)%length == 0 }) {
			months, days = length, 0
		}
	}
	for at := first; !at.After(last); {
		next := at.AddDate(0, months, days)
		// The query may have taken its days in UTC or in the zone.
		wanted := timespan.Ranges{{From: at, To: next}}.With(timespan.Range{From: parse.FromWall(at, zone), To: parse.FromWall(next, zone)})
		c.fetched = append(c.fetched, !slices.ContainsFunc(tables, func(t query.Fetched) bool { return lacksSomeOf(t, wanted) }))
		c.starts, at = append(c.starts, at), next
	}
	return c
}

func lacksSomeOf(t query.Fetched, wanted timespan.Ranges) bool {
	if !t.ByTime {
		return t.LastPass.Before(wanted[len(wanted)-1].To)
	}
	return len(wanted.Without(t.Ranges...)) > 0 || len(wanted.Within(t.PartlyExpired...)) > 0
}

// filled gives a series a value for every date that lacks one: 0 if it adds up and the date was fetched, and otherwise a gap.
func (c calendar) filled(sparse kit.Series, addsUp bool) (s kit.Series, zeros int) {
	next := 0
	for i, fetched := range c.fetched {
		switch at := c.starts[i]; {
		case next < len(sparse.Times) && sparse.Times[next].Equal(at):
			s.Add(at, sparse.Values[next])
			next++
		case fetched && addsUp:
			s.Add(at, 0)
			zeros++
		default:
			s.Gaps = append(s.Gaps, at)
		}
	}
	return s, zeros
}

// unfetchedIn reports whether a filled series has a gap that a sync could close.
func (c calendar) unfetchedIn(s kit.Series) bool {
	return slices.ContainsFunc(s.Gaps, func(at time.Time) bool {
		i, _ := slices.BinarySearchFunc(c.starts, at, time.Time.Compare)
		return !c.fetched[i]
	})
}

var noSum = regexp.MustCompile(`(?i)(^|_)(avg|average|mean|median|min|max|cumulative|running|rolling|ratio|percent|pct|per)(_|\(|$)|/`)

// addsUp guesses whether a column is a count or a sum, which is 0 where there is no row, as an average or a running total is not.
// Nor is anything 0 for lack of a row if the query picks among its rows.
func addsUp(sql, column string) bool {
	if answers.FormatOf(column) != answers.Figure || noSum.MatchString(column) {
		return false
	}
	code, depth := sqltext.Code(sql), 0
	for i, t := range code {
		depth += nesting(t)
		if depth == 0 && t.Is("LIMIT", "HAVING") {
			return false
		}
		if i > 0 && t.Name() == column && code[i-1].Is("AS", ")") && slices.ContainsFunc(lastExpression(code[:i]), func(t sqltext.Token) bool {
			return t.Is("OVER", "/", "AVG", "MEDIAN", "MIN", "MAX")
		}) {
			return false
		}
	}
	return true
}

// lastExpression is the item of a SELECT with which some code ends.
func lastExpression(code []sqltext.Token) []sqltext.Token {
	depth := 0
	for i, t := range slices.Backward(code) {
		depth += nesting(t)
		if depth >= 0 && t.Is(",", "SELECT") {
			return code[i+1:]
		}
	}
	return code
}

func nesting(t sqltext.Token) int {
	if t.Is("(") {
		return 1
	} else if t.Is(")") {
		return -1
	}
	return 0
}
