package answers

import (
	"regexp"
	"slices"
	"strconv"

	"tapdeck/storage/query"
)

// comparison sets the rows of a period beside those of the one before.
type comparison struct {
	columns []string
	// keys match the rows. figures are compared, and the other columns are only carried along.
	keys, figures []bool
}

var dayOrMonth = regexp.MustCompile(`^\d{4}-\d\d(-\d\d([ T].*)?)?$`)

var errNoKeys = &query.Error{Message: "--compare cannot tell this query's rows apart; name the columns that do in a first line such as `-- keys: type`, " +
	"and leave days and months to --by"}

// newComparison takes the columns of text and ids for the keys, unless those are named. Dates are none, since two periods have different ones.
func newComparison(pieces []piece, keys []string) comparison {
	names := pieces[0].now.Names
	c := comparison{columns: names, keys: make([]bool, len(names)), figures: make([]bool, len(names))}
	for i, name := range names {
		isText := func(row []query.Value) bool { return row[i].Kind == query.Text || row[i].Kind == query.Blob }
		isName := func(row []query.Value) bool { return isText(row) && !dayOrMonth.Match(row[i].Bytes) }
		some := func(is func([]query.Value) bool) bool {
			return slices.ContainsFunc(pieces, func(p piece) bool {
				return slices.ContainsFunc(p.now.Rows, is) || slices.ContainsFunc(p.before.Rows, is)
			})
		}
		label := FormatOf(name) == ID || some(isText)
		c.keys[i] = slices.Contains(keys, name) || (len(keys) == 0 && (FormatOf(name) == ID || some(isName)))
		c.figures[i] = !label && !c.keys[i]
	}
	return c
}

func (c comparison) names() (names []string) {
	for i, name := range c.columns {
		names = append(names, name)
		if c.figures[i] {
			names = append(names, name+"_before", name+"_change")
		}
	}
	return names
}

func (c comparison) keyOf(row []query.Value) string {
	var key []byte
	for i, v := range row {
		if c.keys[i] {
			key = strconv.AppendQuote(append(key, byte(v.Kind)), v.String())
		}
	}
	return string(key)
}

// confuses reports whether two rows of one period have the same key.
func (c comparison) confuses(p piece) bool {
	for _, rows := range [][][]query.Value{p.now.Rows, p.before.Rows} {
		seen := make(map[string]bool, len(rows))
		for _, row := range rows {
			seen[c.keyOf(row)] = true
		}
		if len(seen) < len(rows) {
			return true
		}
	}
	return false
}

// rows are the period's, and then those that only the one before has.
func (c comparison) rows(p piece) (rows [][]query.Value) {
	unmatched := map[string][]query.Value{}
	for _, row := range p.before.Rows {
		unmatched[c.keyOf(row)] = row
	}
	for _, row := range p.now.Rows {
		rows = append(rows, c.pair(p, row, unmatched[c.keyOf(row)]))
		delete(unmatched, c.keyOf(row))
	}
	for _, row := range p.before.Rows {
		if unmatched[c.keyOf(row)] != nil && p.coverage.Whole() && p.behind.Whole() {
			rows = append(rows, c.pair(p, nil, row))
		}
	}
	return rows
}

// pair takes a count that a whole period has no row for as 0. Nothing is compared with a period that is not whole.
func (c comparison) pair(p piece, now, before []query.Value) (row []query.Value) {
	either := now
	if now == nil {
		either = before
	}
	for i, name := range c.columns {
		if !c.figures[i] {
			row = append(row, either[i])
			continue
		}
		figure := func(of []query.Value) query.Value {
			if of != nil {
				return of[i]
			} else if FormatOf(name) == Figure && either[i].IsNumber() {
				return query.IntegerValue(0)
			}
			return query.Value{}
		}
		var was, change query.Value
		if p.behind.Whole() {
			was = figure(before)
		}
		if p.coverage.Whole() {
			change = difference(figure(now), was)
		}
		row = append(row, figure(now), was, change)
	}
	return row
}

func difference(a, b query.Value) query.Value {
	switch {
	case a.Kind == query.Integer && b.Kind == query.Integer:
		return query.IntegerValue(a.Int() - b.Int())
	case a.IsNumber() && b.IsNumber():
		return query.RealValue(a.Float() - b.Float())
	default:
		return query.Value{}
	}
}
