// Package parse reads durations, dates and names as people type them.
package parse

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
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
}

var durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([A-Za-z]*)\s*`)

// Duration reads numbers with units, such as 90d, 1h30m or 2 weeks.
func Duration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.TrimSpace(text); ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%.40q is not a duration; write one such as 30s, 12h or 7d", text)
		}
		name := strings.ToLower(part[2])
		unit, known := units[name]
		if !known {
			unit, known = units[strings.TrimSuffix(name, "s")]
		}
		switch {
		case part[2] == "M":
			return 0, fmt.Errorf("%.40q could be minutes or months; write m for minutes, or d for days", text)
		case !known:
			return 0, fmt.Errorf("%.40q needs one of the units ms, s, m, h, d or w", text)
		}
		number, _ := strconv.ParseFloat(part[1], 64)
		if total += number * float64(unit); total > float64(longest) {
			return 0, fmt.Errorf("%.40q is past the limit of 100 years", text)
		}
		if rest = rest[len(part[0]):]; rest == "" {
			return time.Duration(total + 0.5), nil
		}
	}
}
