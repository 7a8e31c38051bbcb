package sqltext

import "slices"

// Select is a query. Its Parts are joined by UNION or the like; each row of a VALUES is one too.
type Select struct {
	With  []Named
	Parts []*Part
}

// Named is a query of a WITH clause, which may rename its Columns.
type Named struct {
	Name    string
	Columns []string
	Select  *Select
}

// Part is one SELECT. Clauses are the expressions outside its list of columns: ON, WHERE, GROUP BY and so on.
type Part struct {
	Columns []Result
	From    []Source
	Clauses []*Expr
}

// Result is a column of a SELECT. Without an Expr it is a star, of one Table or of all.
type Result struct {
	Expr         *Expr
	Alias, Table string
}

// Source is what a FROM or a JOIN reads: a Name or a Select. With neither it is a function.
type Source struct {
	Name, Alias string
	Select      *Select
	// Natural and Using say which columns it shares with the sources before it.
	Natural bool
	Using   []string
}

// Parse reads a SELECT that SQLite has accepted, and so checks little. It gives nil for any other statement.
func Parse(sql string) *Select {
	p := &parser{tokens: Code(sql)}
	s := p.query()
	for p.take(";") {
	}
	if p.failed || p.at < len(p.tokens) {
		return nil
	}
	return s
}

type parser struct {
	tokens []Token
	at     int
	failed bool
}

func (p *parser) peek(ahead int) Token {
	if p.failed || p.at+ahead >= len(p.tokens) {
		return Token{}
	}
	return p.tokens[p.at+ahead]
}

func (p *parser) next() Token {
	t := p.peek(0)
	if t.Source == "" {
		p.failed = true
	} else {
		p.at++
	}
	return t
}

// take passes the next token if it is one of the words.
func (p *parser) take(words ...string) bool {
	found := p.peek(0).Is(words...)
	if found {
		p.at++
	}
	return found
}

func (p *parser) need(word string) {
	if !p.take(word) {
		p.failed = true
	}
}

// list reads items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.take(",") {
		items = append(items, item())
	}
	return items
}

// names reads a list in parentheses, if one follows.
func (p *parser) names() []string {
	if !p.take("(") {
		return nil
	}
	defer p.need(")")
	return list(p, func() string { return p.next().Value() })
}

func (p *parser) atQuery() bool { return p.peek(0).Is("SELECT", "WITH", "VALUES") }

func (p *parser) query() *Select {
	s := new(Select)
	if p.take("WITH") {
		p.take("RECURSIVE")
		s.With = list(p, p.named)
	}
	for more := true; more; more = p.take("UNION", "EXCEPT", "INTERSECT") {
		p.take("ALL")
		if p.take("VALUES") {
			s.Parts = append(s.Parts, list(p, p.valuesRow)...)
		} else {
			s.Parts = append(s.Parts, p.part())
		}
	}
	last := s.Parts[len(s.Parts)-1]
	last.Clauses = append(last.Clauses, p.by("ORDER")...)
	for p.take("LIMIT", "OFFSET") {
		last.Clauses = append(last.Clauses, list(p, p.expr)...)
	}
	return s
}

func (p *parser) named() Named {
	n := Named{Name: p.next().Value(), Columns: p.names()}
	p.need("AS")
	p.take("NOT")
	p.take("MATERIALIZED")
	p.need("(")
	n.Select = p.query()
	p.need(")")
	return n
}

func (p *parser) valuesRow() *Part {
	p.need("(")
	defer p.need(")")
	return &Part{Columns: list(p, func() Result { return Result{Expr: p.expr()} })}
}

func (p *parser) part() *Part {
	p.need("SELECT")
	p.take("DISTINCT", "ALL")
	part := &Part{Columns: list(p, p.result)}
	if p.take("FROM") {
		p.from(part)
	}
	if p.take("WHERE") {
		part.Clauses = append(part.Clauses, p.expr())
	}
	part.Clauses = append(part.Clauses, p.by("GROUP")...)
	if p.take("HAVING") {
		part.Clauses = append(part.Clauses, p.expr())
	}
	for more := p.take("WINDOW"); more; more = p.take(",") {
		p.next()
		p.need("AS")
		part.Clauses = append(part.Clauses, p.window()...)
	}
	return part
}

// by reads a GROUP BY, ORDER BY or PARTITION BY, if one follows.
func (p *parser) by(word string) []*Expr {
	if !p.take(word) {
		return nil
	}
	p.need("BY")
	return list(p, func() *Expr {
		e := p.expr()
		p.take("ASC", "DESC")
		if p.take("NULLS") {
			p.next()
		}
		return e
	})
}

// window reads a window's name or definition, and passes over its frame.
func (p *parser) window() []*Expr {
	if !p.next().Is("(") {
		return nil
	}
	if !p.peek(0).Is("PARTITION", "ORDER", ")") {
		p.next()
	}
	terms := slices.Concat(p.by("PARTITION"), p.by("ORDER"))
	p.skipToClose()
	return terms
}

func (p *parser) skipToClose() {
	for depth := 1; depth > 0 && !p.failed; {
		if t := p.next(); t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
	}
}

func (p *parser) result() Result {
	if p.take("*") {
		return Result{}
	}
	if p.peek(1).Is(".") && p.peek(2).Is("*") {
		table := p.next().Value()
		p.at += 2
		return Result{Table: table}
	}
	return Result{Expr: p.expr(), Alias: p.alias()}
}

var clauseWords = []string{"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT"}

var joinWords = []string{"NATURAL", "LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS"}

func (p *parser) alias() string {
	t := p.peek(0)
	bare := t.Kind == Word && !t.Is(joinWords...) && (!t.Is("WINDOW") || !p.peek(2).Is("AS")) &&
		!t.Is(clauseWords...) && !t.Is("JOIN", "ON", "USING", "INDEXED", "NOT")
	if p.take("AS") || bare || t.Kind == Quoted || t.Kind == Text {
		return p.next().Value()
	}
	return ""
}

func (p *parser) from(part *Part) {
	for natural, more := false, true; more; more = p.take(",", "JOIN") {
		p.source(part)
		joined := &part.From[len(part.From)-1]
		joined.Natural = natural
		if p.take("ON") {
			part.Clauses = append(part.Clauses, p.expr())
		} else if p.take("USING") {
			joined.Using = p.names()
		}
		for natural = false; p.peek(0).Is(joinWords...); {
			natural = p.next().Is("NATURAL") || natural
		}
	}
}

func (p *parser) source(part *Part) {
	var s Source
	switch {
	case !p.take("("):
		s.Name = p.next().Value()
		if p.take(".") {
			s.Name = p.next().Value()
		}
		s.Alias = s.Name
		if p.take("(") {
			s.Name, part.Clauses = "", append(part.Clauses, p.arguments()...)
		}
	case p.atQuery():
		s.Select = p.query()
		p.need(")")
	default:
		s.Select = &Select{Parts: []*Part{{Columns: []Result{{}}}}}
		p.from(s.Select.Parts[0])
		p.need(")")
		// Joins in parentheses keep their tables' names, unless they get one of their own.
		s.Alias = p.alias()
		if s.Alias == "" {
			inner := s.Select.Parts[0]
			part.From, part.Clauses = append(part.From, inner.From...), append(part.Clauses, inner.Clauses...)
			return
		}
	}
	if alias := p.alias(); alias != "" {
		s.Alias = alias
	}
	if p.take("INDEXED") {
		p.need("BY")
		p.next()
	} else if p.take("NOT") {
		p.need("INDEXED")
	}
	part.From = append(part.From, s)
}
