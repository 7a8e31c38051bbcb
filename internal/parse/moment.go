package parse

import (
	"regexp"
	"time"
)

var secondFraction = regexp.MustCompile(`:\d\d\.\d`)

// Through reads a day or a time in now's zone, or an age such as 7d, as the last millisecond that it names.
// A day counts whole, and so does a second: a time noted just after something happened must not come before it.
func Through(text string, now time.Time) (time.Time, error) {
	if IsAge(text) {
		age, err := Age(text)
		return age.Before(now).Truncate(time.Millisecond), err
	}
	t, wholeDay, err := Date(text, now.Location())
	switch {
	case err != nil, secondFraction.MatchString(text):
		return t.Truncate(time.Millisecond), err
	case wholeDay:
		t, err = End(text, now.Location())
	default:
		t = t.Add(time.Second)
	}
	return t.Add(-time.Millisecond), err
}

// After is Through for the start of a period, which lies after the time that it gives. A day is part of the period.
func After(text string, now time.Time) (time.Time, error) {
	if start, wholeDay, err := Date(text, now.Location()); err == nil && wholeDay {
		return start.Add(-time.Millisecond), nil
	}
	return Through(text, now)
}
