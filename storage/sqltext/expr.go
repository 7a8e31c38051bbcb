package sqltext

import "strings"

// Shape is what an expression is.
type Shape int

// The shapes, with what Op and Args hold.
const (
	// Operation has its operator in lower case, such as "<=", "is" or "between", and its operands.
	// Those of "in" are the left side and then the list, or one Subquery.
	Operation Shape = iota
	// Atom is one Token: a text, a number, a parameter, NULL or CURRENT_DATE and its like.
	Atom
	// Column has its name in Token, and may have a Table.
	Column
	// Call has the function's name in lower case, and its arguments.
	Call
	// Cast has the type in lower case, and one argument.
	Cast
	// Case has the results. Its tests are among the Clauses, as comparisons if it has a subject.
	Case
	// Row has the expressions between one pair of parentheses, of which there may be only one.
	Row
	// Subquery has a Select.
	Subquery
)

// Expr is an expression, between two offsets of the SQL.
type Expr struct {
	Shape Shape
	Op    string
	// Not is set for NOT IN, IS NOT and their like.
	Not  bool
	Args []*Expr
	// Clauses are those inside it that do not give its value: of FILTER, OVER or WHEN.
	Clauses    []*Expr
	Token      Token
	Table      string
	Select     *Select
	Start, End int
}

// How tightly SQLite's operators bind.
const notLevel, equalLevel, signLevel = 3, 4, 12

var levels = map[string]int{
	"or": 1, "and": 2,
	"=": equalLevel, "==": equalLevel, "!=": equalLevel, "<>": equalLevel, "is": equalLevel, "in": equalLevel, "between": equalLevel, "not": equalLevel,
	"like": equalLevel, "glob": equalLevel, "regexp": equalLevel, "match": equalLevel, "isnull": equalLevel, "notnull": equalLevel,
	"<": 5, "<=": 5, ">": 5, ">=": 5, "escape": 6, "&": 7, "|": 7, "<<": 7, ">>": 7,
	"+": 8, "-": 8, "*": 9, "/": 9, "%": 9, "||": 10, "->": 10, "->>": 10, "collate": 11,
}

func (p *parser) expr() *Expr { return p.above(0) }

// above reads an expression whose operators all bind more tightly than the level.
func (p *parser) above(level int) *Expr {
	left := p.operand()
	for {
		op := strings.ToLower(p.peek(0).Source)
		if levels[op] <= level {
			return left
		}
		p.next()
		e := &Expr{Op: op, Args: []*Expr{left}, Start: left.Start}
		p.rightSide(e, levels[op])
		left = p.ended(e)
	}
}

func (p *parser) ended(e *Expr) *Expr {
	if !p.failed {
		e.End = p.tokens[p.at-1].End
	}
	return e
}

func (p *parser) rightSide(e *Expr, level int) {
	if e.Op == "not" {
		e.Op, e.Not = strings.ToLower(p.next().Source), true
	}
	switch e.Op {
	case "isnull", "notnull", "null":
	case "collate":
		p.next()
	case "in":
		if right := p.operand(); right.Shape == Row {
			e.Args = append(e.Args, right.Args...)
		} else if right.Shape == Subquery {
			e.Args = append(e.Args, right)
		}
	case "between":
		e.Args = append(e.Args, p.above(notLevel))
		p.need("AND")
		e.Args = append(e.Args, p.above(level))
	case "is":
		e.Not = p.take("NOT")
		if p.take("DISTINCT") {
			e.Not = !e.Not
			p.need("FROM")
		}
		fallthrough
	default:
		e.Args = append(e.Args, p.above(level))
	}
}

func (p *parser) operand() *Expr {
	t := p.next()
	e := &Expr{Token: t, Op: strings.ToLower(t.Value()), Start: t.Start}
	switch {
	case p.failed:
	case t.Is("NOT"):
		e.Args = []*Expr{p.above(notLevel)}
	case t.Is("-", "+", "~", "EXISTS"):
		e.Args = []*Expr{p.above(signLevel)}
	case t.Is("(") && p.atQuery():
		e.Shape, e.Select = Subquery, p.query()
		p.need(")")
	case t.Is("("):
		e.Shape, e.Args = Row, p.arguments()
	case t.Is("CASE"):
		p.cases(e)
	case t.Is("CAST") && p.take("("):
		e.Shape, e.Args = Cast, []*Expr{p.expr()}
		p.need("AS")
		e.Op = strings.ToLower(p.peek(0).Value())
		p.skipToClose()
	case t.Kind == Sign:
		p.failed = true
	case t.Kind != Word && t.Kind != Quoted && !p.peek(0).Is("."), t.Is("NULL", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"):
		e.Shape = Atom
	case p.take("("):
		p.call(e)
	default:
		for e.Shape = Column; p.take("."); {
			e.Table, e.Token = e.Token.Value(), p.next()
		}
	}
	return p.ended(e)
}

// arguments reads up to and including the closing parenthesis.
func (p *parser) arguments() (args []*Expr) {
	p.take("DISTINCT", "ALL")
	if !p.take("*") && !p.peek(0).Is(")") {
		args = list(p, p.expr)
	}
	p.by("ORDER")
	p.need(")")
	return args
}

func (p *parser) call(e *Expr) {
	e.Shape, e.Args = Call, p.arguments()
	if p.peek(1).Is("(") && p.take("FILTER") {
		p.need("(")
		p.need("WHERE")
		e.Clauses = []*Expr{p.expr()}
		p.need(")")
	}
	// Without a window after it, OVER is a name for the column.
	if after := p.peek(1); (after.Is("(") || after.Kind == Text || after.Kind == Quoted ||
		after.Kind == Word && !after.Is(clauseWords...)) && p.take("OVER") {
		e.Clauses = append(e.Clauses, p.window()...)
	}
}

// When is the Op of the comparison between the subject of a CASE and one of its values. It spans just that value.
const When = "when"

func (p *parser) cases(e *Expr) {
	e.Shape = Case
	var subject *Expr
	if !p.peek(0).Is("WHEN") {
		subject = p.expr()
	}
	for p.take("WHEN") {
		test := p.expr()
		if subject != nil {
			test = &Expr{Op: When, Args: []*Expr{subject, test}, Start: test.Start, End: test.End}
		}
		p.need("THEN")
		e.Clauses, e.Args = append(e.Clauses, test), append(e.Args, p.expr())
	}
	if p.take("ELSE") {
		e.Args = append(e.Args, p.expr())
	}
	p.need("END")
}
