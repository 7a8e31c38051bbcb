package meaning

import (
	"fmt"
	"regexp"
	"strings"

	"tapdeck/storage/sqltext"
)

var (
	truths      = map[string]string{"true": "1", "t": "1", "yes": "1", "y": "1", "false": "0", "f": "0", "no": "0", "n": "0"}
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	// shownNumber is written as a report shows it.
	shownNumber = regexp.MustCompile(`^-?([$€£]\d+|[$€£]?[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$`)
	numberMarks = strings.NewReplacer(",", "", "$", "", "€", "", "£", "")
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
	case subject.form == digits && other.form == number && !other.converts && !subject.converts:
		m.fault(other, "%[1]s is text, which is greater than any number such as %[2]s")
		m.asNumber(subject)
	case subject.form == digits && m.lacksZero(other):
		m.fault(other, "%[1]s has two digits, and compares with %[2]s as text")
		other.sql = sqltext.Literal("0" + other.text)
	case subject.form == digits && !subject.boolean:
	case subject.form == number && !subject.converts && (other.form == digits && !other.converts || isText && other.known && plainNumber.MatchString(other.text)):
		m.fault(other, "%[1]s is a number, which is less than any text such as %[2]s")
		if other.Shape == sqltext.Atom && !other.typed {
			other.sql = other.text
		} else {
			other.sql = "CAST(" + other.sql + " AS NUMERIC)"
		}
	case subject.form == number && isText && other.known && shownNumber.MatchString(other.text) && !m.isStored(other):
		m.fault(other, "%[1]s is a number, which is less than any text such as %[2]s")
		other.sql = numberMarks.Replace(other.text)
	case isText && other.known && truths[strings.ToLower(other.text)] != "" && (subject.boolean || other.form == truth || subject.sampled) && !m.isStored(other):
		m.fault(other, "%[1]s holds 1 for true and 0 for false, and so is never the text %[2]s")
		other.sql = truths[strings.ToLower(other.text)]
		if subject.form == digits {
			other.sql = sqltext.Literal(other.sql)
		}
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
