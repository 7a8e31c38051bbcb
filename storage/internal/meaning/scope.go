package meaning

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/sqltext"
)

// text is the SQL of the query or of a view.
type text struct {
	sql, view string
	ours      bool
}

// scope is what names mean at one place in a query.
type scope struct {
	text    *text
	outer   *scope
	named   map[string]*relation
	sources []source
	// aliases are the SELECT's own names for its columns, which those of its sources hide.
	aliases []column
}

func (s *scope) source(e *sqltext.Expr) string { return s.text.sql[e.Start:e.End] }

type source struct {
	alias string
	*relation
}

// relation is a table, a view or a subquery. It is open if it may have more columns than are known.
type relation struct {
	columns []column
	open    bool
	// define fills in one of a WITH clause on first use, since those may name each other in any order.
	define func()
}

// column finds its value only when asked: most are never compared.
type column struct {
	name  string
	value func() value
}

// once works a value out on first use. To a recursive query that asks meanwhile, it is blank.
func once(work func() value) func() value {
	v, begun := value{form: blank}, false
	return func() value {
		if !begun {
			begun = true
			v = work()
		}
		return v
	}
}

func find(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
}

// part is a SELECT, with the scopes of its columns and of its other clauses.
type part struct {
	*sqltext.Part
	columns, clauses *scope
	// shared are the pairs of columns that its joins hold equal by name.
	shared [][2]column
}

// query fills in the relation part by part, so that a recursive part finds the columns of the first.
func (c *checker) query(q *sqltext.Select, outer *scope, into *relation, names ...string) {
	with := &scope{text: outer.text, outer: outer, named: map[string]*relation{}}
	for _, n := range q.With {
		r := new(relation)
		r.define = func() { c.query(n.Select, with, r, n.Columns...) }
		with.named[strings.ToLower(n.Name)] = r
	}
	var parts [][]column
	for _, p := range q.Parts {
		columns, open := c.part(p, with)
		into.open = into.open || open
		if parts == nil {
			into.columns = slices.Clone(columns)
			for i := range into.columns {
				into.columns[i].value = once(func() value { return c.united(parts, i, into.open, outer.text.ours) })
			}
			into.rename(names)
		}
		parts = append(parts, columns)
	}
}

func (r *relation) rename(names []string) {
	if len(names) > 0 && len(names) != len(r.columns) {
		r.columns, r.open = nil, true
		return
	}
	for i, name := range names {
		r.columns[i].name = name
	}
}

// united is a column of all the parts of a UNION.
func (c *checker) united(parts [][]column, i int, open, ours bool) value {
	if open && len(parts) > 1 {
		return value{}
	}
	values := make([]value, len(parts))
	for n, columns := range parts {
		if len(columns) == len(parts[0]) {
			values[n] = columns[i].value()
		}
	}
	return oneOf(values, ours)
}

func (c *checker) part(p *sqltext.Part, outer *scope) (columns []column, open bool) {
	s := &scope{text: outer.text, outer: outer}
	var all []column
	var shared [][2]column
	for _, from := range p.From {
		r := new(relation)
		if from.Select != nil {
			c.query(from.Select, outer, r)
		} else {
			r = c.relationIn(outer, from.Name)
		}
		s.sources = append(s.sources, source{from.Alias, r})
		for _, next := range r.columns {
			at := -1
			if from.Natural || slices.ContainsFunc(from.Using, func(name string) bool { return strings.EqualFold(name, next.name) }) {
				at = find(all, next.name)
			}
			if at < 0 {
				all = append(all, next)
			} else {
				shared = append(shared, [2]column{all[at], next})
			}
		}
	}
	clauses := *s
	for _, result := range p.Columns {
		if result.Expr != nil {
			next := column{result.Alias, func() value { return c.valueOf(result.Expr, s) }}
			switch {
			case next.name != "":
				clauses.aliases = append(clauses.aliases, next)
			case result.Expr.Shape == sqltext.Column:
				next.name = result.Expr.Token.Value()
			default:
				next.name = fmt.Sprint("column", len(columns)+1)
			}
			columns = append(columns, next)
			continue
		}
		if result.Table == "" {
			columns = append(columns, all...)
		}
		for _, from := range s.sources {
			named := result.Table != "" && strings.EqualFold(from.alias, result.Table)
			open = open || from.open && (named || result.Table == "")
			if named {
				columns = append(columns, from.columns...)
			}
		}
	}
	if !s.text.ours {
		c.unchecked = append(c.unchecked, &part{p, s, &clauses, shared})
	}
	return columns, open
}

func (c *checker) relationIn(s *scope, name string) *relation {
	name = strings.ToLower(name)
	for ; s != nil; s = s.outer {
		if r := s.named[name]; r != nil {
			if define := r.define; define != nil {
				r.define = nil
				define()
			}
			return r
		}
	}
	if r := c.relations[name]; r != nil {
		return r
	}
	r := new(relation)
	c.relations[name] = r
	stored, found := c.file.Relation(name)
	if view := sqltext.Parse(stored.Query); view != nil {
		c.query(view, &scope{text: &text{stored.Query, stored.Name, stored.Ours}}, r, stored.Columns...)
		if stored.Plain {
			c.sampleUnknown(r, stored.Name)
		}
		return r
	}
	r.open = !found || stored.Query != ""
	if !r.open {
		for _, name := range stored.Columns {
			r.columns = append(r.columns, column{name, once(func() value { return c.stored(stored, name) })})
		}
	}
	return r
}

// lookUp finds a column as SQLite does. It reports one that is sure to be none.
func (s *scope) lookUp(table, name string) (v value, absent bool) {
	for ; s != nil; s = s.outer {
		open := false
		for _, from := range s.sources {
			if table != "" && !strings.EqualFold(from.alias, table) {
				continue
			}
			if at := find(from.columns, name); at >= 0 {
				return from.columns[at].value(), false
			}
			open = open || from.open
		}
		if open {
			return value{}, false
		}
		if at := find(s.aliases, name); at >= 0 && table == "" {
			return s.aliases[at].value(), false
		}
	}
	return value{}, true
}
