package functions

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/sqlite"
)

func (s *Set) now([]sqlite.Argument) (any, error) { return s.Now.UTC().Format(s.Layout), nil }

func (s *Set) ago(args []sqlite.Argument) (any, error) {
	span, err := parse.ReadSpan(args[0].Text())
	return span.Before(s.Now.In(s.Zone)).Format(s.Layout), err
}

// moment reads a time and an optional zone.
// The layout is empty for text that is no time, which gives null as in SQLite.
func (s *Set) moment(args []sqlite.Argument) (t time.Time, layout string, err error) {
	zone := s.Zone
	if len(args) > 1 {
		if zone, err = remembered(s.zones, args[1].Text(), parse.Zone); err != nil {
			return t, "", fmt.Errorf("%.60q is no time zone; write one such as America/Los_Angeles", args[1].Text())
		}
	}
	text := args[0].Text()
	if strings.EqualFold(text, "now") {
		return s.Now.In(zone), s.Layout, nil
	}
	// A model's day, a typed one and the result of local_time are local already.
	if len(text) >= len(time.DateOnly) && text[len("2006")] == '-' && parse.IsLocal([]byte(text)) {
		if t, _, err := parse.Date(text, zone); err == nil {
			return t.In(zone), s.layoutOf(text), nil
		}
	}
	t, ok := row.ParseTime([]byte(text))
	if ok {
		return t.In(zone), s.layoutOf(text), nil
	} else if _, isNumber := args[0].Number(); isNumber {
		return t, "", errors.New("a number is no time; for seconds since 1970, pass datetime(n, 'unixepoch')")
	}
	return t, "", nil
}

func (s *Set) layoutOf(text string) string {
	_, fraction, _ := strings.Cut(text, ".")
	switch digits := len(fraction) - len(strings.TrimLeft(fraction, "0123456789")); {
	case digits == 0:
		return s.Layout
	case digits <= len("000") && s.Layout != row.MicrosLayout:
		return row.MillisLayout
	default:
		return row.MicrosLayout
	}
}

// localTime is what the zone's clocks show. It has no offset, because date() would undo one.
func (s *Set) localTime(args []sqlite.Argument) (any, error) {
	t, layout, err := s.moment(args)
	if layout == "" {
		return nil, err
	}
	return t.Format(strings.TrimSuffix(layout, "Z")), nil
}

// localDay is the date that the zone's calendar shows.
func (s *Set) localDay(args []sqlite.Argument) (any, error) {
	t, layout, err := s.moment(args)
	if layout == "" {
		return nil, err
	}
	return t.Format(time.DateOnly), nil
}

// dateTrunc is the moment, in UTC, at which the zone's unit began.
func (s *Set) dateTrunc(args []sqlite.Argument) (any, error) {
	t, layout, err := s.moment(args[1:])
	if layout == "" {
		return nil, err
	}
	year, month, day := t.Date()
	from := func(month time.Month, day int) time.Time {
		return parse.FromWall(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
	}
	switch unit := args[0].Text(); strings.TrimSuffix(strings.ToLower(unit), "s") {
	case "second":
		t = t.Truncate(time.Second)
	case "minute":
		t = t.Truncate(time.Minute)
	case "hour":
		t = t.Truncate(time.Minute).Add(-time.Duration(t.Minute()) * time.Minute)
	case "day":
		t = from(month, day)
	case "week":
		t = from(month, day-(int(t.Weekday())+6)%7)
	case "month":
		t = from(month, 1)
	case "quarter":
		t = from(month-(month-1)%3, 1)
	case "year":
		t = from(time.January, 1)
	default:
		return nil, fmt.Errorf("%.40q is no unit; %s", unit, parse.Suggest(unit, strings.Fields("second minute hour day week month quarter year")))
	}
	return t.UTC().Format(layout), nil
}
