package parse

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var rangeJoint = regexp.MustCompile(`(?i)\s*\.\.+\s*|\s+(?:to|-|–)\s+`)

// Since reads the start of a range, in whole seconds: a date in now's zone, or an age such as 7d.
func Since(text string, now time.Time) (time.Time, error) {
	if IsAge(text) {
		age, err := Age(text)
		return age.Before(now).Truncate(time.Second), err
	}
	t, _, err := Date(text, now.Location())
	return t.Truncate(time.Second), err
}

// Range reads a day, two dates joined by `..` or `to`, or an age such as 7d,
// which runs to now. Dates are in now's zone, and a last day counts whole.
func Range(text string, now time.Time) (from, to time.Time, err error) {
	ends := rangeJoint.Split(strings.TrimSpace(text), 2)
	if from, err = Since(ends[0], now); err != nil {
		return from, to, err
	}
	if len(ends) == 1 && IsAge(text) {
		return from, now.UTC().Truncate(time.Second), nil
	}
	to, err = End(ends[len(ends)-1], now.Location())
	if err == nil && !from.Before(to) {
		err = errors.New("the range must end after it starts")
	}
	return from, to, err
}
