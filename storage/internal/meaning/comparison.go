package meaning

import (
	"cmp"
	"fmt"
	"regexp"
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
		return
	}
	var why string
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
		why, spellings = m.why, append(spellings, map[bool]string{true: "the date year first, as in "}[m.example]+m.spelling())
		if !m.ambiguous {
			break
		}
	}
	c.refuse(&sqltext.Expr{Start: e.Args[0].Start, End: e.End}, s, restsOn, why, spellings...)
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

var (
	truths      = map[string]string{"true": "1", "t": "1", "yes": "1", "y": "1", "false": "0", "f": "0", "no": "0", "n": "0"}
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// pairNumbers rests on SQLite putting every number before any text.
func (m *comparison) pairNumbers(other *side) {
	subject, isText := &m.subject, other.form != number && other.form != blank
	switch {
	case isOperation(m.whole, "like", "glob") && other.form != truth:
	case subject.counts != "" && other.form.isDate():
		m.fault(other, "%[1]s is a number, which is less than any text such as %[2]s")
		other.sql = fmt.Sprintf(subject.counts, other.sql)
		m.asNumber(subject)
	case subject.form == digits && other.form == number && !other.converts:
		m.fault(other, "%[1]s is text, which is greater than any number such as %[2]s")
		m.asNumber(subject)
	case subject.form == digits:
	case other.form == digits && !subject.converts, isText && other.known && plainNumber.MatchString(other.text) && !subject.converts:
		m.fault(other, "%[1]s is a number, which is less than any text such as %[2]s")
		if other.Shape == sqltext.Atom && !other.typed {
			other.sql = other.text
		} else {
			other.sql = "CAST(" + other.sql + " AS NUMERIC)"
		}
	case isText && other.known && truths[strings.ToLower(other.text)] != "" && (subject.boolean || other.form == truth || subject.sampled) && !m.isStored(other):
		m.fault(other, "%[1]s holds 1 for true and 0 for false, and so is never the text %[2]s")
		other.sql = truths[strings.ToLower(other.text)]
	}
}

// pairNumerals refuses to hold text against a number if all of it spells numbers, and some then falls on the wrong side.
func (m *comparison) pairNumerals(op string, other *side) {
	o, test := m.subject.origins[0], " "+op+" "+other.constant
	if op == "=" && m.subject.converts || m.whole.Op == "is" {
		return
	}
	if m.holds(o, "v != '' AND (v"+test+") != (CAST(v AS NUMERIC)"+test+")") && !m.holds(o, "v != '' AND v != CAST(v AS NUMERIC)") {
		m.fault(other, "%[1]s is text, and so is not compared with %[2]s as a number")
		m.subject.sql = "CAST(nullif(" + m.scope.source(m.subject.Expr) + ", '') AS NUMERIC)"
	}
}

func (m *comparison) asNumber(s *side) {
	if s.form == digits {
		s.sql = "CAST(" + m.scope.source(s.Expr) + " AS INTEGER)"
	}
}

// isStored reports a constant that the subject's column does hold, since a value that does not fit is kept as sent.
func (m *comparison) isStored(other *side) bool {
	return other.known && m.why == "" && m.subject.Shape == sqltext.Column && len(m.subject.origins) == 1 && m.subject.origins[0].Column != "" && m.holds(m.subject.origins[0], "v = "+other.constant)
}
