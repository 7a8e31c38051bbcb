package meaning

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/sqltext"
)

var (
	// startOfDate is what sorts among dates as it should, such as 2026 or 2026-12-31T24.
	startOfDate = regexp.MustCompile(`^\d{1,4}(-([01]\d(-([0-3]\d(T|T\d\d.*|[~Zz_].*))?)?)?)?$`)
	hasOffset   = regexp.MustCompile(`T\d\d:.*[+-]\d\d:?\d\d$`)
	yearLast    = regexp.MustCompile(`^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b(.*)`)
	bareDate    = regexp.MustCompile(`^(\d+[/-]\d+([/-]\d+)?|\d{8}|\d{4})$`)
	year        = regexp.MustCompile(`^\d{4}$`)
	lengthAgo   = regexp.MustCompile(`(?i)^datetime\(\s*'now'\s*,\s*'-(\d+) (d|h|min)[a-z]*'\s*\)$`)
	// otherUnit is a modifier as other databases, or ago(), would take it.
	otherUnit = regexp.MustCompile(`(?i)'([+-]?)\s*(\d+)\s*(d|days?|w|weeks?|h|hours?|mo|months?|quarters?|y|years?)( ago)?'`)
)

// pairDates judges a subject that is a month, a day or a time. All are text, and compare letter by letter.
func (m *comparison) pairDates(op string, other *side) {
	switch subject := m.subject.form; {
	case m.pairBound(op, other):
	case other.form == blank:
		m.pairNull(other)
	case other.form == number || other.form == digits && other.counts != "":
		m.pairNumber(op, other)
	case other.form == words || other.form == truth:
		m.pairWords(op, other)
	case other.form == digits, other.known && slices.Contains(m.subject.standIns, other.text):
	case other.form == month && subject > month, other.form == day && subject > day:
		m.pairCoarser(op, other)
	case subject == month && other.form > month && op != "<=" && op != ">" && (op == "=" || strings.HasPrefix(other.text[min(len(other.text), 7):], "-01")):
		m.fault(other, "%[1]s is a month, which comes before every day of it, such as %[2]s")
		other.sql = "substr(" + dayOf(other.Expr, m.scope, other.value) + ", 1, 7)"
	case subject == day && other.form.isTime() && (op == "=" || other.midnight && (op == ">=" || op == "<")):
		m.fault(other, "%[1]s is a day, which comes before every time of it, such as %[2]s")
		if other.Shape == sqltext.Atom && other.known && !other.typed {
			other.sql = sqltext.Literal(other.text[:len(time.DateOnly)])
		} else {
			other.sql = dayOf(other.Expr, m.scope, other.value)
		}
	case subject.isTime() && other.form.isTime():
		m.pairTimes(op, other)
	}
}

// pairCoarser has a time against a day, or either against a month. That is right where the period's start is meant.
func (m *comparison) pairCoarser(op string, other *side) {
	const farOff = 2
	switch start := m.moment(other.value); {
	case op == "=" && !m.isStored(other):
		m.fault(other, "%[1]s is "+nounOf(m.subject.form)+", and so never equals "+nounOf(other.form)+" such as %[2]s")
	case op != "<=", other.dayAfter, start.After(m.Now.AddDate(farOff, 0, 0)), other.known && start.IsZero(), m.isAsOf(other):
		// The day after the period, one that stands for never, or one such as February 31.
	case m.whole.Op == "between" && other.form == day && strings.HasSuffix(other.text, "-01") && strings.HasSuffix(m.others[0].text, "-01") && m.others[0].text != other.text:
		m.warn("%s ends as %s starts, and so leaves that day out", shown(m.scope.source(m.whole)), other.text)
	default:
		m.fault(other, "%[1]s is "+nounOf(m.subject.form)+", so all of %[2]s comes after the bound and is lost")
	}
}

func nounOf(f form) string {
	return cmp.Or(map[form]string{month: "a month", day: "a day"}[f], "a time")
}

func (m *comparison) pairTimes(op string, other *side) {
	subject := &m.subject
	switch {
	case (subject.form == localTime && other.form == utcTime || subject.form == utcTime && other.form == localTime) && !m.inUTC():
		m.fault(other, "of %[1]s and %[2]s, one is a local time and the other is in UTC")
		for _, s := range []*side{subject, other} {
			if s.form == utcTime {
				s.sql = "local_time(" + m.scope.source(s.Expr) + ")"
			}
		}
	case (subject.form == spacedTime) == (other.form == spacedTime):
		if op == "=" && subject.form == utcTime && other.form == clockTime && other.known && len(other.text) < len(time.DateTime) && !m.isStored(other) {
			m.fault(other, "%[1]s has seconds, and so never equals %[2]s")
			subject.sql = fmt.Sprintf("substr(local_time(%s), 1, %d)", m.scope.source(subject.Expr), len(other.text))
		}
	case other.form == spacedTime && other.midnight && op != "=" && op != "<=":
		// It is right as it is, but if the other bound is refused, both are to be read alike.
		if m.whole.Op == "between" {
			other.sql = m.withT(other)
		}
	case other.form == spacedTime:
		m.fault(other, "%[2]s has a space where %[1]s has a T, so times of the same day compare wrongly")
		other.sql = m.withT(other)
	default:
		m.fault(other, "%[1]s has a space where %[2]s has a T, so times of the same day compare wrongly")
		other.sql = "datetime(" + other.sql + ")"
		if other.Shape == sqltext.Subquery && m.whole.Op == "in" {
			subject.sql, other.sql = asStored(subject.sql, other.layout), m.scope.source(other.Expr)
		}
	}
}

// withT respells a spaced time as the subject is spelled.
func (m *comparison) withT(other *side) string {
	source := m.scope.source(other.Expr)
	switch ago := lengthAgo.FindStringSubmatch(source); {
	case other.Shape == sqltext.Subquery && m.whole.Op == "in":
		m.subject.sql = "datetime(" + m.scope.source(m.subject.Expr) + ")"
		return source
	case other.known && (other.Shape == sqltext.Atom || other.Shape == sqltext.Column && other.Token.Value() == other.text) && other.Token.Kind != sqltext.Word:
		return m.spelledTime(other.text)
	case m.subject.form != utcTime:
		return "strftime('%FT%T', " + source + ")"
	case ago != nil:
		return "ago('" + ago[1] + strings.ToLower(ago[2]) + "')"
	case slices.Contains([]string{"current_timestamp", "datetime()", "datetime('now')"}, strings.ToLower(source)):
		return "now()"
	case other.Shape == sqltext.Call && other.Op == "datetime" && len(other.Args) > 0:
		return asStored(m.scope.text.sql[other.Args[0].Start:other.Args[len(other.Args)-1].End], m.subject.layout)
	default:
		return asStored(source, m.subject.layout)
	}
}

// spelledTime takes a time as it was typed, in the zone unless it names another.
func (m *comparison) spelledTime(typed string) string {
	t, _, err := parse.Date(typed, m.Zone)
	switch {
	case err != nil:
		return sqltext.Literal(strings.Replace(typed, " ", "T", 1))
	case m.subject.form == day:
		return sqltext.Literal(t.In(m.Zone).Format(time.DateOnly))
	case m.subject.form == utcTime:
		return sqltext.Literal(t.Format(time.RFC3339Nano))
	case m.subject.form == spacedTime:
		return sqltext.Literal(t.In(m.Zone).Format(time.DateTime))
	default:
		return sqltext.Literal(t.In(m.Zone).Format("2006-01-02T15:04:05"))
	}
}

// pairNull refuses a date function that could not read its arguments. A parameter may be left empty on purpose.
func (m *comparison) pairNull(other *side) {
	if other.constant != "NULL" || other.Shape != sqltext.Call || len(other.Args) == 0 || !slices.Contains([]string{"date", "datetime", "strftime", "local_day", "date_trunc"}, other.Op) {
		return
	}
	arguments := m.valuesOf(other.Args, m.scope)
	if slices.ContainsFunc(arguments, func(v value) bool { return v.form == blank || v.typed && !strings.ContainsAny(v.text, "0123456789") }) {
		return
	}
	m.fault(other, "%[2]s is null, since SQLite reads only dates such as '2026-01-31' and steps such as '-7 days'")
	fixed := otherUnit.ReplaceAllStringFunc(other.sql, modifier)
	if fixed != other.sql {
		other.sql = fixed
	} else {
		m.respellDate(other, arguments[len(arguments)-1].text)
	}
}

// modifier spells a match of otherUnit as SQLite takes it.
func modifier(typed string) string {
	parts := otherUnit.FindStringSubmatch(strings.ToLower(typed))
	n, _ := strconv.Atoi(parts[2])
	if parts[1] == "-" || parts[4] != "" {
		n = -n
	}
	initial := parts[3][0]
	n *= max(map[byte]int{'w': 7, 'q': 3}[initial], 1)
	return fmt.Sprintf("'%+d %s'", n, map[byte]string{'d': "days", 'w': "days", 'h': "hours", 'm': "months", 'q': "months", 'y': "years"}[initial])
}

func (m *comparison) pairNumber(op string, other *side) {
	source, counts := m.scope.source(other.Expr), other.counts
	if other.typed && other.Shape == sqltext.Atom {
		source = other.text
	}
	source = strings.ReplaceAll(source, " ", "")
	if counts == "" || other.known {
		counts = cmp.Or(countOfTime(other.text), counts)
	}
	switch {
	case other.text == "0" && !bareDate.MatchString(source), m.whole.Op == "is":
	case year.MatchString(source) && (op == ">=" || op == "<") && m.subject.Shape == sqltext.Column && m.subject.layout != "":
		// A column of text compares with the number's digits.
	case bareDate.MatchString(source):
		m.fault(other, "%[2]s is the number "+other.text+", since it lacks the quotes of a date")
		m.respellDate(other, source)
	case counts != "":
		m.fault(other, "%[1]s is text, which cannot be compared with a number such as %[2]s")
		m.subject.sql = fmt.Sprintf(counts, m.scope.source(m.subject.Expr))
		m.asNumber(other)
	case other.known && !m.isStored(other):
		m.fault(other, "%[1]s is text, which cannot be compared with a number such as %[2]s")
		m.respellDate(other, other.text)
	}
}

func (m *comparison) pairWords(op string, other *side) {
	text := other.text
	_, isNamed := namedDays[strings.ToLower(text)]
	hasDigits := strings.ContainsAny(text, "0123456789")
	switch {
	case !other.known:
	case startOfDate.MatchString(text) && !hasOffset.MatchString(text) && op != "=" && (op != "<=" || !year.MatchString(text) || text > "2100"):
	case !isNamed && !hasDigits && (other.typed || len(text) < 3 || op == "="):
		// It may stand for no date at all, as in :since = 'all' OR t >= :since.
	case m.isStored(other):
	default:
		m.fault(other, "%[2]s is not written as %[1]s is, and the two compare as text")
		m.respellDate(other, text)
	}
}
