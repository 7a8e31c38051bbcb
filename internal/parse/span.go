package parse

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Span is a length of time that may hold calendar months.
type Span struct {
	Months int
	Length time.Duration
}

// Before is the time that lies the span before t. Months are those of t's zone; a shorter one gives its last day.
func (s Span) Before(t time.Time) time.Time {
	if s.Months != 0 {
		t = FromWall(AddMonths(Wall(t), -s.Months), t.Location())
	}
	return t.Add(-s.Length).UTC()
}

// Nominal is the span's length if months had 30 days.
func (s Span) Nominal() time.Duration { return time.Duration(s.Months)*usualMonth + s.Length }

// AddMonths keeps the day of the month of a time in UTC, or takes the last of a shorter month.
func AddMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

var bareM = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*m$`)

// NotMinutes refuses such as 3m, which is minutes but looks like months.
func NotMinutes(text string) error {
	if number := bareM.FindStringSubmatch(strings.TrimSpace(text)); number != nil {
		return fmt.Errorf("%.40q is not months, since 1m is a minute; write %.20smo for months, or %.20[2]smin for minutes", text, number[1])
	}
	return nil
}

// Age is ReadSpan for where days are meant.
func Age(text string) (Span, error) {
	if err := NotMinutes(text); err != nil {
		return Span{}, err
	}
	return ReadSpan(text)
}

var looksLikeAge = regexp.MustCompile(`^[\d.]{1,7}\s*(?:[A-Za-z]+\s*(?:[\d.]+\s*[A-Za-z]+\s*)*)?$`)

// IsAge tells an age, even a mistaken one, from a date.
func IsAge(text string) bool { return looksLikeAge.MatchString(strings.TrimSpace(text)) }
