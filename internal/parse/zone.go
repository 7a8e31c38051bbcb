package parse

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A zone must not depend on the machine having zone files.
	"unicode"
)

// Zone reads a name of the IANA database, whose words it also tries with capitals.
func Zone(text string) (*time.Location, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), " ", "_")
	before := '/'
	capitalised := strings.Map(func(r rune) rune {
		r = unicode.ToLower(r)
		if !unicode.IsLetter(before) {
			r = unicode.ToUpper(r)
		}
		before = r
		return r
	}, text)
	for _, name := range []string{text, capitalised, strings.ToUpper(text)} {
		// Local would give other days on another machine.
		if zone, err := time.LoadLocation(name); err == nil && name != "Local" {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a time zone; write one such as America/Los_Angeles or UTC", text)
}

// Wall is what the clocks of t's zone show, as a time in UTC, where every day has 24 hours.
func Wall(t time.Time) time.Time { return t.UTC().Add(offsetAt(t)) }

// FromWall is the first moment, in UTC, at which the zone's clocks show wall. If they skip it, it is when they jump.
func FromWall(wall time.Time, zone *time.Location) time.Time {
	before, after := offsetAt(wall.Add(-day).In(zone)), offsetAt(wall.Add(day).In(zone))
	for _, offset := range []time.Duration{before, after} {
		if t := wall.Add(-offset); offsetAt(t.In(zone)) == offset {
			return t.UTC()
		}
	}
	jump, _ := wall.Add(-before).In(zone).ZoneBounds()
	return jump.UTC()
}

// IsLocal reports whether a day or time that SQL gave, year first, is on the zone's clocks: whether it has no offset,
// and is not what SQLite's datetime() writes, which is UTC.
func IsLocal(text []byte) bool {
	clock := text[min(len(text), len(time.DateOnly)):]
	return !bytes.ContainsAny(clock, "Zz+-") && (len(text) < len(time.DateTime) || clock[0] != ' ')
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
