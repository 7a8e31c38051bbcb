package meaning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/sqltext"
)

// side is an operand of a comparison, with what to write for it.
type side struct {
	value
	*sqltext.Expr
	sql string
}

// comparison is an operator with its subject, the side that varies, and the one or more that it is held against.
// Judging a pair may respell either, and notes why.
type comparison struct {
	*checker
	scope   *scope
	whole   *sqltext.Expr
	subject side
	others  []side
	why     string
	// reading picks between the two that a date such as 12/01/2026 has; ambiguous says that one was met.
	reading   int
	ambiguous bool
	// instead is a spelling of the whole, where that is not the same operator between other sides.
	instead string
	// certain says that the fault is one whatever the sides hold, and example that the date which was meant is not known.
	certain, example bool
}

var flipped = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}

// operatorsOf gives what each of the other sides is to the first. All tests of equality count as =.
func operatorsOf(e *sqltext.Expr) []string {
	switch e.Op {
	case "<", "<=", ">", ">=":
		return []string{e.Op}
	case "between":
		return []string{">=", "<="}
	case "like", "glob":
		if pattern := e.Args[1]; pattern.Shape != sqltext.Atom || pattern.Token.Kind != sqltext.Text || strings.ContainsAny(pattern.Token.Source, "%_*?[") {
			return nil
		}
		return []string{"="}
	case "=", "==", "!=", "<>", "is", "in", sqltext.When:
		return slices.Repeat([]string{"="}, len(e.Args)-1)
	default:
		return nil
	}
}

func (c *checker) checkComparison(e *sqltext.Expr, s *scope, group *sqltext.Expr) {
	c.checkPattern(e, s)
	operators := operatorsOf(e)
	if len(operators) == 0 || c.mistake != nil {
		return
	}
	if e.Not || e.Op == "!=" || e.Op == "<>" {
		group = nil
	}
	switch first := e.Args[0]; {
	case first.Shape == sqltext.Row && len(first.Args) > 1:
		for _, row := range e.Args[1:] {
			for i := 0; operators[0] == "=" && row.Shape == sqltext.Row && i < len(row.Args) && i < len(first.Args); i++ {
				c.judgePair(e, s, nil, first.Args[i], row.Args[i], "=")
			}
		}
	case e.Op == "between" && c.valueOf(first, s).constant != "":
		// A day between two times may well stand for its start.
		c.judgePair(e, s, nil, first, e.Args[1], ">")
		c.judgePair(e, s, nil, first, e.Args[2], "<=")
	case len(e.Args) == 2 && e.Op != "in":
		c.judgePair(e, s, group, first, e.Args[1], operators[0])
	default:
		c.judge(e, s, group, e.Args, operators)
	}
}

func (c *checker) judgePair(e *sqltext.Expr, s *scope, group, left, right *sqltext.Expr, op string) {
	if c.comesSecond(left, right, s) {
		left, right, op = right, left, flipped[op]
	}
	c.judge(e, s, group, []*sqltext.Expr{left, right}, []string{op})
}

// checkShared is for the columns that USING or NATURAL holds equal.
func (c *checker) checkShared(left, right column, s *scope) {
	a, b := left.value(), right.value()
	if a.form == day && b.form == utcTime || a.form == utcTime && b.form == day {
		why := "the join's " + left.name + " is a day on one side and a time on the other, which are never equal"
		c.refuse(new(sqltext.Expr), s, []value{a, b}, why, "the join with ON, and local_day() around the time")
	}
}

// comesSecond makes the subject the side that is no constant, or else the finer one.
func (c *checker) comesSecond(a, b *sqltext.Expr, s *scope) bool {
	left, right := c.valueOf(a, s), c.valueOf(b, s)
	if (left.constant == "") != (right.constant == "") {
		return right.constant == ""
	}
	return right.form == utcTime && left.form != utcTime || right.form.isTime() && !left.form.isTime() || right.form.isDate() && !left.form.isDate()
}

func (c *checker) judge(e *sqltext.Expr, s *scope, group *sqltext.Expr, operands []*sqltext.Expr, operators []string) {
	subject := c.valueOf(operands[0], s)
	if subject.constant != "" {
		c.checkQuotedName(e, s, operands)
		return
	}
	var why string
	var example bool
	var spellings []string
	restsOn := c.valuesOf(operands, s)
	for reading := range 2 {
		m := &comparison{checker: c, scope: s, whole: e, reading: reading, subject: side{subject, operands[0], s.source(operands[0])}}
		for _, other := range operands[1:] {
			v := c.valueOf(other, s)
			if subject.form != unknown {
				v = c.workedOut(v)
			}
			next := side{v, other, s.source(other)}
			if other.Shape == sqltext.Column && next.sql == `"`+v.text+`"` {
				next.sql = v.constant
			}
			m.others = append(m.others, next)
		}
		for i, op := range operators {
			m.pair(op, &m.others[i])
		}
		if m.why == "" {
			m.accept(operators, group)
			return
		}
		m.alignDays(operators)
		if m.certain {
			restsOn = nil
		}
		why, spellings = m.why, append(spellings, m.spelling())
		example = m.example
		if !m.ambiguous {
			break
		}
	}
	c.refuse(&sqltext.Expr{Start: e.Args[0].Start, End: e.End}, s, restsOn, why, spellings...)
	if c.mistake != nil && c.mistake.why == why {
		c.mistake.example = example
	}
}

// checkQuotedName refuses a column's name in single quotes that is held against a number or a date, which holds for all rows or none.
func (c *checker) checkQuotedName(e *sqltext.Expr, s *scope, operands []*sqltext.Expr) {
	values := c.valuesOf(operands, s)
	if !slices.ContainsFunc(values, func(v value) bool { return (v.form == number || v.form.isDate()) && v.constant != "" }) {
		return
	}
	for i, operand := range operands {
		name := values[i].text
		isColumn := slices.ContainsFunc(s.sources, func(from source) bool { return find(from.columns, name) >= 0 })
		if isColumn && operand.Shape == sqltext.Atom && operand.Token.Kind == sqltext.Text && values[i].form == words && e.Op != sqltext.When {
			c.refuse(operand, s, nil, s.source(operand)+" is text, and not the column", sqltext.Name(name))
		}
	}
}

// spelling is the comparison as it was typed, with the sides as they should be.
func (m *comparison) spelling() string {
	if m.instead != "" {
		return m.instead
	}
	start := m.whole.Args[0].Start
	var edits []edit
	for _, s := range append(m.others, m.subject) {
		edits = append(edits, edit{span{s.Start - start, s.End - start}, s.sql})
	}
	return applied(m.scope.text.sql[start:m.whole.End], edits)
}

// fault keeps the first reason. The format may name the subject and the other side, as its first two arguments.
func (m *comparison) fault(other *side, format string) {
	if m.why == "" && !m.hasTwin(other) {
		m.why = fmt.Sprintf(format+"%.0[1]s", shown(m.scope.source(m.subject.Expr)), shown(m.scope.source(other.Expr))+other.given())
	}
}

// alsoTests reports a comparison anywhere in the clause, read either way round.
func alsoTests(e *sqltext.Expr, test func(left *sqltext.Expr, op string, right *sqltext.Expr) bool) bool {
	if e.Shape == sqltext.Operation {
		for i, op := range operatorsOf(e) {
			if test(e.Args[0], op, e.Args[i+1]) || test(e.Args[i+1], flipped[op], e.Args[0]) {
				return true
			}
		}
	}
	return slices.ContainsFunc(slices.Concat(e.Args, e.Clauses), func(inner *sqltext.Expr) bool { return alsoTests(inner, test) })
}

// hasTwin knows a test that allows for both spellings, as x IN (1, 'true') does.
func (m *comparison) hasTwin(other *side) bool {
	asNumber := func(v value) string { return cmp.Or(truths[strings.ToLower(v.text)], v.text) }
	return m.subject.form < month && other.known && alsoTests(m.clause, func(left *sqltext.Expr, op string, right *sqltext.Expr) bool {
		if op != "=" || m.scope.source(left) != m.scope.source(m.subject.Expr) {
			return false
		}
		twin := m.valueOf(right, m.scope)
		return twin.known && (twin.form == number) != (other.form == number) && asNumber(twin) == asNumber(other.value)
	})
}

// isAsOf knows a day that stands for its start, as in valid_from <= day AND valid_to > day.
func (m *comparison) isAsOf(other *side) bool {
	return m.whole.Op != "between" && alsoTests(m.clause, func(left *sqltext.Expr, op string, right *sqltext.Expr) bool {
		return (op == ">" || op == ">=") && m.scope.source(right) == m.scope.source(other.Expr) && m.scope.source(left) != m.scope.source(m.subject.Expr)
	})
}

// given tells a parameter's value.
func (s side) given() string {
	if s.Shape == sqltext.Atom && s.typed {
		return " (" + shown(s.text) + ")"
	}
	return ""
}

func (m *comparison) pair(op string, other *side) {
	switch {
	case other.Token.Is("NULL") && other.Shape == sqltext.Atom && isOperation(m.whole, "=", "==", "!=", "<>"):
		m.fault(other, "nothing equals NULL or differs from it, not even where %[1]s is null")
		m.instead, m.certain = m.subject.sql+" IS NULL", true
		if isOperation(m.whole, "!=", "<>") {
			m.instead = m.subject.sql + " IS NOT NULL"
		}
	case other.form == unknown:
	case m.subject.numeral && other.form == number && other.known:
		m.pairNumerals(op, other)
	case m.subject.form >= month:
		m.pairDates(op, other)
	case m.subject.form == number || m.subject.form == digits:
		m.pairNumbers(other)
	case m.subject.form == truth && other.known && other.form == number && (other.text == "0" || other.text == "1") && m.whole.Op != "is":
		m.fault(other, "%[1]s holds true and false as text, which never equals %[2]s")
		m.subject.sql, other.sql = "lower("+m.scope.source(m.subject.Expr)+")", map[string]string{"0": "'false'", "1": "'true'"}[other.text]
	}
}

// isStored reports a constant that the subject's column does hold, since a value that does not fit is kept as sent.
func (m *comparison) isStored(other *side) bool {
	return other.known && m.why == "" && m.subject.Shape == sqltext.Column && len(m.subject.origins) == 1 && m.subject.origins[0].Column != "" && m.holds(m.subject.origins[0], "v = "+other.constant)
}
