// Package meaning finds SQL that runs but cannot mean what was typed, such as a time that is to equal a day.
// Where it cannot tell what an expression holds, it lets the query run.
package meaning

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/sqltext"
)

// File is the database that a query is for.
type File interface {
	// Relation finds a table or a view, in either case.
	Relation(name string) (Relation, bool)
	// Value gives the first value of a query: nil, an int64, a float64 or a string.
	Value(query string) (any, error)
}

// Relation is a table, or a view with its Query. The views that are Ours are not checked.
type Relation struct {
	Name, Query string
	Ours        bool
	// Plain says that a view only picks from one table, so that its first rows come cheaply.
	Plain   bool
	Columns []string
	// Types are by column in lower case. Only a stream's table has them.
	Types map[string]row.Type
}

// Query is a statement that SQLite has accepted.
type Query struct {
	SQL string
	// Params are the bound values as SQL, by name without the sign.
	Params map[string]string
	Zone   *time.Location
	Now    time.Time
}

// Findings are about a query that may run.
type Findings struct {
	// SQL is what to run: the query, with the moments that it names spelled as their columns store them.
	SQL      string
	Warnings []string
	Periods  []Period
}

// Mistake is why a query is refused, with what to write instead.
type Mistake struct {
	why, view string
	// The first spelling takes the place of at. Any other is a second reading.
	at        span
	spellings []string
	// example says that the date in the spelling is not the one that was meant, which is unknown.
	example bool
}

func (m *Mistake) Error() string {
	text := m.why
	if m.view != "" {
		text = "in the view " + m.view + ", " + text
	}
	text += "; write "
	if m.example {
		text += "the date year first, as in "
	}
	return text + strings.Join(m.spellings, " or ")
}

type span struct{ from, to int }

type edit struct {
	at   span
	text string
}

// Check gives a *Mistake as its only error.
func Check(file File, q Query) (Findings, error) {
	c := run(file, q)
	if c.mistake == nil {
		return Findings{applied(q.SQL, c.edits), c.warnings, c.periods()}, nil
	}
	const mostRounds = 4
	for range mostRounds {
		if !c.mistake.takeInNext(file, q) {
			break
		}
	}
	return Findings{}, c.mistake
}

// takeInNext checks the query as the spelling would leave it, and fixes a mistake that then shows in or around it, as in t <= current_date - 1.
func (m *Mistake) takeInNext(file File, q Query) bool {
	if m.view != "" || len(m.spellings) > 1 || m.at.to == 0 {
		return false
	}
	q.SQL = applied(q.SQL, []edit{{m.at, m.spellings[0]}})
	next, spelled := run(file, q).mistake, span{m.at.from, m.at.from + len(m.spellings[0])}
	switch {
	case next == nil || next.view != "":
		return false
	case next.at.from <= spelled.from && next.at.to >= spelled.to:
		m.at, m.spellings = span{next.at.from, next.at.to - spelled.to + m.at.to}, next.spellings
	case next.at.from >= spelled.from && next.at.to <= spelled.to:
		m.spellings[0] = q.SQL[spelled.from:next.at.from] + next.spellings[0] + q.SQL[next.at.to:spelled.to]
	default:
		return false
	}
	m.example = m.example || next.example
	return true
}

// applied leaves out an edit that lies within another.
func applied(sql string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.at.from - b.at.from })
	var text strings.Builder
	from := 0
	for _, e := range edits {
		if e.at.from >= from {
			text.WriteString(sql[from:e.at.from] + e.text)
			from = e.at.to
		}
	}
	return text.String() + sql[from:]
}

type checker struct {
	Query
	sampler
	// relations are the file's that were looked up, by name in lower case.
	relations map[string]*relation
	values    map[*sqltext.Expr]value
	// unchecked are the queries and the user's views that were met, in that order.
	unchecked []*part

	// clause is the whole expression that is being checked.
	clause *sqltext.Expr

	mistake  *Mistake
	edits    []edit
	warnings []string
	bounds   []bound
}

func run(file File, q Query) *checker {
	c := &checker{Query: q, sampler: sampler{file: file, worked: map[string]value{}}, relations: map[string]*relation{}, values: map[*sqltext.Expr]value{}}
	if s := sqltext.Parse(q.SQL); s != nil {
		c.query(s, &scope{text: &text{sql: q.SQL}}, new(relation))
	}
	for i := 0; i < len(c.unchecked) && c.mistake == nil; i++ {
		p := c.unchecked[i]
		for _, column := range p.Columns {
			c.clause = column.Expr
			c.walk(column.Expr, p.columns, nil)
		}
		for _, pair := range p.shared {
			c.checkShared(pair[0], pair[1], p.columns)
		}
		for _, clause := range p.Clauses {
			c.clause = clause
			c.walk(clause, p.clauses, clause)
		}
	}
	return c
}

// walk checks an expression from the inside out. Conditions that must hold together share a group; those that pick no rows have none.
func (c *checker) walk(e *sqltext.Expr, s *scope, group *sqltext.Expr) {
	if e == nil || c.mistake != nil {
		return
	}
	for _, inner := range slices.Concat(e.Args, e.Clauses) {
		switch {
		case e.Shape == sqltext.Row || isOperation(e, "and"):
			c.walk(inner, s, group)
		case isOperation(e, "or") && group != nil:
			c.walk(inner, s, inner)
		default:
			c.walk(inner, s, nil)
		}
	}
	switch e.Shape {
	case sqltext.Subquery:
		c.valueOf(e, s)
	case sqltext.Cast:
		c.checkCast(e, s)
	case sqltext.Call:
		c.checkCall(e, s)
	case sqltext.Operation:
		c.checkArithmetic(e, s)
		c.checkComparison(e, s, group)
	default:
	}
}

func isOperation(e *sqltext.Expr, ops ...string) bool {
	return e.Shape == sqltext.Operation && slices.Contains(ops, e.Op)
}

// refuse keeps the first mistake, unless a value that it rests on was misjudged from its first row.
func (c *checker) refuse(e *sqltext.Expr, s *scope, restsOn []value, why string, spellings ...string) {
	if c.mistake == nil && !slices.ContainsFunc(restsOn, c.misjudged) {
		c.mistake = &Mistake{why: why, view: s.text.view, at: span{e.Start, e.End}, spellings: spellings}
	}
}

func (c *checker) warn(format string, args ...any) {
	const most = 3
	if warning := fmt.Sprintf(format, args...); len(c.warnings) < most && !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

func (c *checker) inUTC() bool {
	_, winter := time.Date(c.Now.Year(), time.January, 1, 0, 0, 0, 0, c.Zone).Zone()
	_, summer := time.Date(c.Now.Year(), time.July, 1, 0, 0, 0, 0, c.Zone).Zone()
	return winter == 0 && summer == 0
}
