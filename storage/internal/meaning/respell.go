package meaning

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/sqltext"
)

var today = regexp.MustCompile(`(?i)\bcurrent_date\b|\b(date\(\s*)'now'`)

var namedDays = map[string]string{"today": "local_day(now())", "yesterday": "date(local_day(now()), '-1 day')", "tomorrow": "date(local_day(now()), '+1 day')", "now": "now()", "now()": "now()"}

// respellDate puts in the other side's place what the text was meant as, or else an example.
func (m *comparison) respellDate(other *side, text string) {
	text = strings.TrimSpace(text)
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		a, _ := strconv.Atoi(parts[1])
		b, _ := strconv.Atoi(parts[2])
		m.ambiguous = m.ambiguous || a != b && max(a, b) <= 12
		if a > 12 || b <= 12 && m.reading == 1 {
			a, b = b, a
		}
		text = fmt.Sprintf("%s%s-%02d-%02d%s", "20"[:4-len(parts[3])], parts[3], a, b, parts[4])
	}
	age := strings.TrimSuffix(strings.TrimPrefix(text, "-"), " ago")
	_, ageErr := parse.Age(age)
	t, wholeDay, err := parse.Date(text, time.UTC)
	first, isMonth := monthOf(text)
	switch named := namedDays[strings.ToLower(text)]; {
	case named == "now()":
		other.sql, other.form = named, utcTime
	case named != "":
		other.sql, other.form = named, day
	case year.MatchString(text):
		other.sql, other.form = sqltext.Literal(text), digits
	case err == nil && wholeDay:
		other.sql, other.form = sqltext.Literal(t.Format(time.DateOnly)), day
	case err == nil:
		other.sql, other.form = m.spelledTime(text), m.subject.form
	case isMonth:
		other.sql, other.form = sqltext.Literal(first.Format("2006-01")), month
	case ageErr == nil:
		other.sql, other.form = "ago("+sqltext.Literal(age)+")", utcTime
	default:
		m.example = true
		other.sql, other.form = sqltext.Literal(m.Now.In(m.Zone).Format(time.DateOnly)), day
	}
}

func monthOf(text string) (first time.Time, found bool) {
	for _, layout := range []string{"2006-1", "2006/1", "1/2006", "1-2006", "Jan 2006", "January 2006"} {
		if first, err := time.Parse(layout, text); err == nil {
			return first, true
		}
	}
	return first, false
}

// alignDays makes the subject of a refused comparison as coarse as the days, months or years that it is held against.
func (m *comparison) alignDays(operators []string) {
	if m.instead != "" || m.subject.form < month || m.subject.sql != m.scope.source(m.subject.Expr) {
		return
	}
	var subjects, tests []string
	for i, op := range operators {
		// SQLite's today is that of UTC.
		if other := &m.others[i]; other.form == day && m.subject.form == utcTime && !m.inUTC() {
			other.sql = today.ReplaceAllString(other.sql, "${1}local_day(now())")
		}
		subjects = append(subjects, m.subjectAs(m.others[i].form))
		tests = append(tests, subjects[i]+" "+op+" "+m.others[i].sql)
	}
	if len(slices.Compact(subjects)) == 1 {
		m.subject.sql = subjects[0]
		return
	}
	m.instead = "(" + strings.Join(tests, map[string]string{"between": " AND ", "in": " OR "}[m.whole.Op]) + ")"
	if m.whole.Not {
		m.instead = "NOT " + m.instead
	}
}

func (m *comparison) subjectAs(f form) string {
	sql := m.subject.sql
	if f >= m.subject.form || f != digits && f != month && f != day {
		return sql
	}
	if m.subject.form > month {
		sql = dayOf(m.subject.Expr, m.scope, m.subject.value)
	}
	if width := map[form]int{digits: len("2006"), month: len("2006-01")}[f]; width > 0 {
		return fmt.Sprintf("substr(%s, 1, %d)", sql, width)
	}
	return sql
}
