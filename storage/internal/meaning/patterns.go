package meaning

import (
	"regexp"
	"slices"
	"strings"

	"tapdeck/storage/sqltext"
)

var (
	// dayPattern is a whole day in any order, and spacedPattern goes on to a time of it.
	dayPattern    = regexp.MustCompile(`^(\d+[/.-]\d+[/.-]\d+)[%*]$`)
	spacedPattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d .*[%*]$`)
	storedStart   = regexp.MustCompile(`^\d{4}-\d\d-\d\d?[%*]$`)
	twoDigits     = regexp.MustCompile(`^%[mdHMSWUV]$`)
)

// checkPattern refuses a LIKE or a GLOB that no date can match.
func (c *checker) checkPattern(e *sqltext.Expr, s *scope) {
	if !isOperation(e, "like", "glob") || len(e.Args) != 2 {
		return
	}
	pattern := c.valueOf(e.Args[1], s)
	typedDay := dayPattern.FindStringSubmatch(pattern.text)
	if !pattern.known || storedStart.MatchString(pattern.text) || typedDay == nil && !spacedPattern.MatchString(pattern.text) {
		return
	}
	subject := c.valueOf(e.Args[0], s)
	if !subject.form.isDate() || subject.constant != "" || typedDay == nil && subject.form != utcTime {
		return
	}
	why := shown(s.source(e.Args[1])) + " is not written as " + shown(s.source(e.Args[0])) + " is, and so matches nothing"
	if typedDay == nil {
		c.refuse(e.Args[1], s, []value{subject}, why, sqltext.Literal(strings.Replace(pattern.text, " ", "T", 1)))
		return
	}
	var spellings []string
	for reading := range 2 {
		m := &comparison{checker: c, scope: s, whole: e, reading: reading, subject: side{subject, e.Args[0], s.source(e.Args[0])}}
		var other side
		m.respellDate(&other, typedDay[1])
		if m.example {
			return
		}
		spellings = append(spellings, dayOf(e.Args[0], s, subject)+map[bool]string{false: " = ", true: " != "}[e.Not]+other.sql)
	}
	c.refuse(&sqltext.Expr{Start: e.Args[0].Start, End: e.End}, s, []value{subject}, why, slices.Compact(spellings)...)
}

// lacksZero knows one digit that is held against a part of a date, which strftime gives as two.
func (m *comparison) lacksZero(other *side) bool {
	part := m.subject.Expr
	return other.known && other.form == words && len(other.text) == 1 && wholeNumber.MatchString(other.text) &&
		part.Shape == sqltext.Call && part.Op == "strftime" && twoDigits.MatchString(m.valueOf(part.Args[0], m.scope).text) &&
		!slices.ContainsFunc(m.others, func(twin side) bool { return twin.text == "0"+other.text })
}
