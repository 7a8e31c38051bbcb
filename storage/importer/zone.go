package importer

import (
	"strings"
	"sync"
	"time"

	"tapdeck/internal/parse"
)

func region(name string) func() *time.Location {
	return sync.OnceValue(func() *time.Location {
		zone, _ := parse.Zone(name)
		return zone
	})
}

var eastern, central, mountain, pacific = region("America/New_York"), region("America/Chicago"), region("America/Denver"), region("America/Los_Angeles")

// scanZone reads what follows a time of day: Z, +02:00, CEST, UTC+2, "GMT+0200 (CEST)" or "+0000 UTC".
func (r *reading) scanZone(s *scanner) bool {
	s.spaces()
	if s.done() {
		r.marks |= local
		return true
	}
	wrapped := s.take("(")
	name := s.word()
	universal := name == "" || isAmong(name, []string{"Z", "UTC", "GMT", "UT"})
	if !universal {
		return r.nameZone(name) && wrapped == s.take(")")
	}
	ahead := *s
	ahead.spaces()
	minus := ahead.takeMinus()
	if !minus && !ahead.take("+") {
		return name != "" && wrapped == s.take(")")
	}
	*s = ahead
	hours, width := s.digits()
	minutes, minutesWidth := 0, 2
	if width > 2 {
		hours, minutes = hours/100, hours%100
	} else if s.take(":") {
		minutes, minutesWidth = s.digits()
	}
	r.offset = (hours*hourSeconds + minutes*60) * (1 - 2*oneIf(minus))
	if wrapped != s.take(")") {
		return false
	}
	// A name after the offset only repeats it.
	s.spaces()
	if (strings.HasPrefix(s.rest, "(") && strings.HasSuffix(s.rest, ")")) || (strings.HasPrefix(s.rest, "[") && strings.HasSuffix(s.rest, "]")) {
		s.rest = ""
	} else if ahead = *s; new(reading).nameZone(ahead.word()) {
		*s = ahead
	}
	return width > oneIf(name == "") && width <= 4 && minutesWidth == 2 && hours <= 14 && minutes < 60
}

// nameZone takes an abbreviation in its usual meaning. One that has others is also the reading's unit.
func (r *reading) nameZone(name string) bool {
	var hours float64
	switch name {
	case "ET":
		r.region = eastern()
	case "CT":
		r.region = central()
	case "MT":
		r.region = mountain()
	case "PT":
		r.region = pacific()
	case "UTC", "GMT", "WET":
	case "BST":
		hours, r.unit = 1, name
	case "CST":
		hours, r.unit = -6, name
	case "AST":
		hours, r.unit = -4, name
	case "IST":
		hours, r.unit = 5.5, name
	case "CET", "MEZ", "WEST", "WAT":
		hours = 1
	case "CEST", "MESZ", "EET", "SAST", "CAT":
		hours = 2
	case "EEST", "MSK", "EAT", "IDT", "TRT":
		hours = 3
	case "GST":
		hours = 4
	case "PKT":
		hours = 5
	case "ICT", "WIB":
		hours = 7
	case "SGT", "HKT", "AWST", "PHT", "MYT":
		hours = 8
	case "JST", "KST":
		hours = 9
	case "ACST":
		hours = 9.5
	case "AEST":
		hours = 10
	case "ACDT":
		hours = 10.5
	case "AEDT":
		hours = 11
	case "NZST":
		hours = 12
	case "NZDT":
		hours = 13
	case "NDT":
		hours = -2.5
	case "BRT", "ART", "ADT":
		hours = -3
	case "NST":
		hours = -3.5
	case "EDT":
		hours = -4
	case "EST", "CDT":
		hours = -5
	case "MDT":
		hours = -6
	case "MST", "PDT":
		hours = -7
	case "PST", "AKDT":
		hours = -8
	case "AKST":
		hours = -9
	case "HST":
		hours = -10
	default:
		return false
	}
	r.offset = int(hours * hourSeconds)
	r.marks |= when(r.unit == "" && (hours < -3 || name == "ADT"), american)
	return true
}

// offsetNamed is the offset that a zone calls by an abbreviation, in the winter or the summer of a time's year.
func offsetNamed(name string, zone *time.Location, wall time.Time) (offset int, found bool) {
	for _, month := range []time.Month{time.January, time.July} {
		if own, offset := time.Date(wall.Year(), month, 15, 0, 0, 0, 0, zone).Zone(); own == name {
			return offset, true
		}
	}
	return 0, false
}

// clockZone is the zone whose clocks show a time, or nil if the time has an offset.
func (r *reading) clockZone(way int, usual *time.Location) *time.Location {
	if r.marks&local != 0 || r.ways[way].precision == whole {
		return usual
	}
	return r.region
}

func (r *reading) wall(way int) time.Time {
	return time.Unix(int64(r.ways[way].number), int64(r.nanos)).UTC()
}

func (r *reading) utc(way int, usual *time.Location, known *offsets) time.Time {
	wall, offset := r.wall(way), r.offset
	if zone := r.clockZone(way, usual); zone != nil && zone != time.UTC {
		if offset, steady := known.around(wall, zone); steady {
			return wall.Add(-time.Duration(offset) * time.Second)
		}
		return parse.FromWall(wall, zone)
	}
	if r.unit != "" {
		if own, found := offsetNamed(r.unit, usual, wall); found {
			offset = own
		}
	}
	return wall.Add(-time.Duration(offset) * time.Second)
}

// offsets remembers a zone's offset on the days that were asked for, since looking it up costs more than reading a time.
type offsets struct {
	zone *time.Location
	days *[4096]dayOffset
}

type dayOffset struct {
	day, seconds  int32
	known, steady bool
}

// around is steady if the clocks do not change within a day of the time.
func (o *offsets) around(wall time.Time, zone *time.Location) (seconds int32, steady bool) {
	if o.zone == nil {
		o.zone, o.days = zone, new([4096]dayOffset)
	} else if o.zone != zone {
		return 0, false
	}
	day := wall.Unix() / daySeconds
	d := &o.days[uint64(day)%uint64(len(o.days))]
	if !d.known || d.day != int32(day) {
		before := time.Unix((day-2)*daySeconds, 0).In(zone)
		_, offset := before.Zone()
		_, change := before.ZoneBounds()
		*d = dayOffset{int32(day), int32(offset), true, change.IsZero() || change.Unix() > (day+3)*daySeconds}
	}
	return d.seconds, d.steady
}

// timesShown is how often a zone's clocks show a time: never or twice, when they change.
func (o *offsets) timesShown(wall time.Time, zone *time.Location) int {
	if _, steady := o.around(wall, zone); steady {
		return 1
	}
	offsetAt := func(seconds int) int {
		_, offset := wall.Add(time.Duration(seconds) * time.Second).In(zone).Zone()
		return offset
	}
	before, after := offsetAt(-daySeconds), offsetAt(daySeconds)
	if before == after {
		return 1
	}
	return oneIf(offsetAt(-before) == before) + oneIf(offsetAt(-after) == after)
}
