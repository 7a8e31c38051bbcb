package rolling

import (
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// OnCalendar reports a span of whole days or months, which goes by a zone's clocks and not by elapsed time.
func OnCalendar(s parse.Span) bool { return s.Length%day == 0 }

// calendar relates the times of a result, in microseconds, to the days of a zone.
type calendar struct {
	// zone is UTC where the times are labels, since those are on the zone's clocks already.
	zone *time.Location
	// suffix ends the layout of a time that is given back.
	suffix string
}

// calendarFor goes by a result's first time.
func calendarFor(first query.Value, zone *time.Location) calendar {
	if zone != time.UTC && isLabel(first) {
		return calendar{zone: time.UTC}
	}
	return calendar{zone: zone, suffix: "Z07:00"}
}

func isLabel(v query.Value) bool { return parse.IsLocal(v.Bytes) }

func (c calendar) wall(at int64) time.Time { return parse.Wall(time.UnixMicro(at).In(c.zone)) }

func (c calendar) moment(wall time.Time) int64 { return parse.FromWall(wall, c.zone).UnixMicro() }

// before is the time that lies a span before another. It never goes back while that goes on.
func (c calendar) before(at int64, s parse.Span) int64 {
	if s.Months == 0 && (c.zone == time.UTC || !OnCalendar(s)) {
		return at - s.Length.Microseconds()
	}
	wall := c.wall(at)
	if c.moment(wall) != at {
		// The clocks show this hour for the second time, so the window waits for them.
		setBack, _ := time.UnixMicro(at).In(c.zone).ZoneBounds()
		wall = c.wall(setBack.UnixMicro() - 1)
	}
	then := parse.AddMonths(wall, -s.Months)
	if then.Day() != wall.Day() {
		then = then.Truncate(day).Add(day - time.Microsecond) // The end of a shorter month.
	}
	return c.moment(then.Add(-s.Length))
}

// grid numbers the windows of a result.
type grid struct {
	calendar
	every, period parse.Span
	// origin is where window 0 starts: on the clocks if every is on the calendar, and otherwise in UTC.
	origin int64
}

func newGrid(c calendar, every, period parse.Span, first int64) *grid {
	g := &grid{calendar: c, every: every, period: period}
	if !OnCalendar(every) {
		g.origin = first - c.wall(first).UnixMicro()
	} else if every.Length%week == 0 {
		g.origin = time.Date(1970, 1, 5, 0, 0, 0, 0, time.UTC).UnixMicro() // A Monday.
	}
	return g
}

// last is the number of the last window that starts at or before a time.
func (g *grid) last(at int64) int64 {
	if g.every.Months > 0 {
		wall := g.wall(at)
		return floorDiv(int64((wall.Year()-1970)*12+int(wall.Month()-time.January)), int64(g.every.Months))
	}
	if OnCalendar(g.every) {
		at = g.wall(at).UnixMicro()
	}
	return floorDiv(at-g.origin, g.every.Length.Microseconds())
}

func (g *grid) window(n int64) (start, end int64) {
	start = g.origin + n*g.every.Length.Microseconds()
	if !OnCalendar(g.every) {
		return start, start + g.period.Length.Microseconds()
	}
	wall := time.UnixMicro(start).UTC()
	if g.every.Months > 0 {
		wall = time.Unix(0, 0).UTC().AddDate(0, int(n)*g.every.Months, 0)
	}
	start = g.moment(wall)
	if g.period.Months == 0 && !OnCalendar(g.period) {
		return start, start + g.period.Length.Microseconds()
	}
	return start, g.moment(parse.AddMonths(wall, g.period.Months).Add(g.period.Length))
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }
