// Package parse reads durations, dates and names as people type them.
package parse

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day        = 24 * time.Hour
	usualMonth = 30 * day
	// longest is well inside what a Duration can hold.
	longest = 100 * 365 * day
)

var units = map[string]time.Duration{
	"ms": time.Millisecond,
	"s":  time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": day, "day": day,
	"w": 7 * day, "week": 7 * day,
	"mo": usualMonth, "month": usualMonth,
}

var durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([A-Za-z]*)\s*`)

// Duration is ReadSpan for a length that is tied to no date, whose months have 30 days.
func Duration(text string) (time.Duration, error) {
	span, err := ReadSpan(text)
	return span.Nominal(), err
}

// ReadSpan reads numbers with units, such as 90d, 1h30m, 3mo or 2 weeks.
func ReadSpan(text string) (Span, error) {
	var months, length float64
	for rest := strings.TrimSpace(text); ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return Span{}, fmt.Errorf("%.40q is not a duration; write one such as 30s, 12h, 7d or 1mo", text)
		}
		name := strings.ToLower(part[2])
		unit, known := units[name]
		if !known {
			unit, known = units[strings.TrimSuffix(name, "s")]
		}
		number, _ := strconv.ParseFloat(part[1], 64)
		switch {
		case part[2] == "M":
			return Span{}, fmt.Errorf("%.40q could be minutes or months; write min for minutes, or mo for months", text)
		case !known:
			return Span{}, fmt.Errorf("%.40q needs one of the units ms, s, m, h, d, w or mo", text)
		case unit != usualMonth:
			length += number * float64(unit)
		case number != math.Trunc(number):
			return Span{}, fmt.Errorf("%.40q has part of a month; write whole months, or days", text)
		default:
			months += number
		}
		if months*float64(usualMonth)+length > float64(longest) {
			return Span{}, fmt.Errorf("%.40q is past the limit of 100 years", text)
		}
		rest = rest[len(part[0]):]
		if rest == "" {
			return Span{Months: int(months), Length: time.Duration(length + 0.5)}, nil
		}
	}
}
