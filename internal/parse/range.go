package parse

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var rangeJoint = regexp.MustCompile(`(?i)\s*\.\.+\s*|\s+(?:to|-|–)\s+`)

// Range reads a day, two dates joined by `..` or `to`, or an age such as 7d,
// which runs to now. A last day counts whole.
func Range(text string, now time.Time) (from, to time.Time, err error) {
	if age, err := Duration(text); err == nil {
		return now.Add(-age).UTC().Truncate(time.Second), now.UTC().Truncate(time.Second), nil
	}
	ends := rangeJoint.Split(strings.TrimSpace(text), 2)
	if from, _, err = Date(ends[0]); err != nil {
		return from, to, err
	}
	to, err = End(ends[len(ends)-1])
	if from = from.Truncate(time.Second); err == nil && !from.Before(to) {
		err = errors.New("the range must end after it starts")
	}
	return from, to, err
}
