package period

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/span"
)

// Unit is a stretch of the calendar. A week starts on Monday.
type Unit string

// The units.
const (
	Day     Unit = "day"
	Week    Unit = "week"
	Month   Unit = "month"
	Quarter Unit = "quarter"
	Year    Unit = "year"
)

// Units are their names, shortest first.
var Units = []string{string(Day), string(Week), string(Month), string(Quarter), string(Year)}

// ParseUnit reads a unit's name.
func ParseUnit(text string) (Unit, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(Units, name) {
		return "", fmt.Errorf("%.40q is not a unit; %s", text, parse.Suggest(name, Units))
	}
	return Unit(name), nil
}

// Around is the one such period that holds t.
func (u Unit) Around(t time.Time, zone *time.Location) Period {
	return u.at(u.start(parse.Wall(t.In(zone))), zone)
}

// at, start and add take times as the zone's clocks show them.
func (u Unit) at(start time.Time, zone *time.Location) Period {
	return Period{Range: span.Range{From: parse.FromWall(start, zone), To: parse.FromWall(u.add(start, 1), zone)}, Zone: zone, Unit: u}
}

func (u Unit) start(wall time.Time) time.Time {
	year, month, day := wall.Date()
	switch u {
	case Day:
	case Week:
		day -= (int(wall.Weekday()) + 6) % 7
	case Month:
		day = 1
	case Quarter:
		month, day = month-(month-1)%3, 1
	case Year:
		month, day = 1, 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (u Unit) add(start time.Time, n int) time.Time {
	months, days := map[Unit]int{Month: 1, Quarter: 3, Year: 12}[u], map[Unit]int{Day: 1, Week: 7}[u]
	return start.AddDate(0, n*months, n*days)
}
