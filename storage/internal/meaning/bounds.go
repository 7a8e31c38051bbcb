package meaning

import (
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/sqltext"
)

// pairBound judges a comparison with the :from or :to of a period, and reports whether that settles it.
// Against a column of days, a bound is the local day that it begins.
func (m *comparison) pairBound(op string, other *side) bool {
	if other.Shape != sqltext.Atom || !other.typed || m.Params["from"] == "" || m.Params["to"] == "" {
		return false
	}
	name := other.Token.Source[1:]
	at, err := time.Parse(time.RFC3339, other.text)
	switch {
	case err != nil || (name != "from" && name != "to"):
		return false
	case name == "to" && op == "<=" && parse.Wall(at.In(m.Zone)).Format(time.TimeOnly) == "00:00:00":
		m.fault(other, "%[2]s is the first moment after the period")
		m.instead = m.subject.sql + " < " + other.sql
		if m.whole.Op == "between" {
			m.instead = "(" + m.subject.sql + " >= " + m.others[0].sql + " AND " + m.instead + ")"
		}
		return true
	case m.subject.form != day:
		return false
	}
	// A day that the period only begins or ends in counts with it.
	if name == "to" {
		at = parse.Wall(at.Add(-time.Millisecond).In(m.Zone)).AddDate(0, 0, 1)
	} else {
		at = at.In(m.Zone)
	}
	m.edits = append(m.edits, edit{span{other.Start, other.End}, " " + sqltext.Literal(at.Format(time.DateOnly)) + " "})
	return true
}
