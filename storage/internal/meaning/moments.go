package meaning

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources/row"
	"tapdeck/storage/sqltext"
)

// firstYear and those before it stand for "ever".
const firstYear = 1970

// moment is when a constant date starts, as SQL compares it with a stored time. It is zero for any other value.
func (m *comparison) moment(v value) time.Time {
	if !v.known || v.form < month {
		return time.Time{}
	}
	t, _, err := parse.Date(v.text+map[form]string{month: "-01"}[v.form], time.UTC)
	if err != nil {
		return time.Time{}
	}
	return t
}

// accept goes on from a comparison that may be meant as typed.
func (m *comparison) accept(operators []string, group *sqltext.Expr) {
	for i, other := range m.others {
		at, op := m.moment(other.value), operators[i]
		if at.IsZero() || !m.subject.form.isDate() {
			continue
		}
		spelledOut := other.Shape == sqltext.Atom && other.Token.Kind != sqltext.Word
		// What is typed as a parameter is in the zone, as on any command line. A day in the SQL means what it does to any client.
		local := other.form != utcTime && !m.inUTC()
		switch {
		case m.subject.form != utcTime:
			if local {
				at = parse.FromWall(at, m.Zone)
			}
		case local && other.typed && (spelledOut || other.form == day):
			at = parse.FromWall(at, m.Zone)
			m.respell(other, op, at)
		case local && spelledOut && at.Year() > firstYear:
			m.warnOfUTC(other)
			fallthrough
		default:
			if other.form == utcTime && spelledOut || other.form == clockTime && spelledOut && op != ">=" && op != "<" {
				m.respell(other, op, at)
			}
		}
		if group != nil {
			m.bounds = append(m.bounds, newBound(group, m.subject.origins, op, at, other.form == day && m.subject.form == day))
		}
	}
}

func (m *comparison) warnOfUTC(other side) {
	local := "local_time(" + m.subject.sql + ")"
	if other.form <= day {
		local = "local_day(" + m.subject.sql + ")"
	}
	m.warn("%s is in UTC, and so are the dates that it is compared with; for those of %s, compare %s", shown(m.subject.sql), m.Zone, shown(local))
}

// respell writes a moment as the subject's column stores it: as text, 00.000Z comes before 00Z.
func (m *comparison) respell(other side, op string, at time.Time) {
	layout := m.subject.layout
	if m.scope.text.view != "" || other.Shape == sqltext.Subquery || layout == "" && other.form == utcTime {
		return
	}
	spelled := at.Format(cmp.Or(layout, "2006-01-02T15:04:05"))
	switch stored, _ := time.Parse(time.RFC3339, spelled); {
	case other.form <= day:
		spelled = at.Format("2006-01-02T15:04:05")
	case (op == "<=" || op == ">") && at.Nanosecond() == 0:
		// The second counts whole.
		spelled = at.Format(row.Time.Layout())
	case layout != "" && !stored.Equal(at):
		// It lies between two that the column can hold.
		spelled += "+"
	}
	if spelled != other.text {
		m.edits = append(m.edits, edit{span{other.Start, other.End}, " " + sqltext.Literal(spelled) + " "})
	}
}

// Period is a range of time that a query asks for, up to but not including To. A zero bound is open.
type Period struct {
	// Origins are the columns that it is asked of, if those are known.
	Origins  []Origin
	From, To time.Time
}

// bound is one comparison's share of a period.
type bound struct {
	Period
	group *sqltext.Expr
	// alone is a test of equality, which in a list is one of several periods.
	alone bool
}

func newBound(group *sqltext.Expr, origins []Origin, op string, at time.Time, wholeDay bool) bound {
	b, end := bound{Period{Origins: origins}, group, op == "="}, at.Add(time.Second)
	if wholeDay {
		end = at.AddDate(0, 0, 1)
	}
	switch op {
	case "=":
		b.From, b.To = at, end
	case ">=":
		b.From = at
	case ">":
		b.From = end
	case "<":
		b.To = at
	default:
		b.To = end
	}
	if b.From.Year() <= firstYear {
		b.From = time.Time{}
	}
	return b
}

// periods joins the bounds that hold together for the same columns.
func (c *checker) periods() (periods []Period) {
	var joined []bound
	for _, b := range c.bounds {
		at := -1
		if !b.alone {
			at = slices.IndexFunc(joined, func(j bound) bool { return !j.alone && j.group == b.group && slices.Equal(j.Origins, b.Origins) })
		}
		if at < 0 {
			joined = append(joined, b)
			continue
		}
		if b.From.After(joined[at].From) {
			joined[at].From = b.From
		}
		if to := joined[at].To; to.IsZero() || !b.To.IsZero() && b.To.Before(to) {
			joined[at].To = b.To
		}
	}
	for _, b := range joined {
		periods = append(periods, b.Period)
	}
	return periods
}
