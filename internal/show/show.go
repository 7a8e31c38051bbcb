// Package show spells text, counts and times for people.
package show

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Clean makes any text safe for one line of a terminal. A control character
// becomes its picture, such as ␛, and one that reorders text becomes �.
func Clean(text string) string {
	const firstPicture, deletePicture = '␀', '␡'
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < unicode.MaxASCII:
			return r
		case r == '\t':
			return ' '
		case r == '\n':
			return '↵'
		case r < ' ':
			return firstPicture + r
		case r == unicode.MaxASCII:
			return deletePicture
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// OneLine puts a single space for each run of spaces and line breaks.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Count fits a number in seven cells: 903,114 or 1.2M.
func Count(n int64) string {
	if n < 1_000_000 {
		return humanize.Comma(n)
	}
	value, prefix := humanize.ComputeSI(float64(n))
	return fmt.Sprintf("%.1f%s", value, prefix)
}

// Bytes uses powers of 1,000.
func Bytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// Duration keeps the two largest units: 45s, 6m 10s, 3h 12m, 2d 4h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, units string) string {
		if d%large < small {
			return fmt.Sprintf("%d%c", d/large, units[0])
		}
		return fmt.Sprintf("%d%c %d%c", d/large, units[0], d%large/small, units[1])
	}
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(d, 0).Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return pair(time.Minute, time.Second, "ms")
	case d < day:
		return pair(time.Hour, time.Minute, "hm")
	default:
		return pair(day, time.Hour, "dh")
	}
}

// Latency fits five cells: 85ms, 1.2s, 45s, 12m.
func Latency(d time.Duration) string {
	if d >= time.Second && d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Truncate(time.Second/10).Seconds())
	}
	largest, _, _ := strings.Cut(Duration(d), " ")
	return largest
}

// Until is the time left, in whole seconds rounded up.
func Until(t, now time.Time) string {
	return Duration(max((t.Sub(now) + time.Second - 1).Truncate(time.Second), time.Second))
}

// Moment spells t in now's time zone, with as much of the date as is needed.
func Moment(t, now time.Time) string {
	const week = 6 * 24 * time.Hour
	t = t.In(now.Location())
	switch {
	case t.YearDay() == now.YearDay() && t.Year() == now.Year():
		return t.Format("15:04")
	case t.Sub(now).Abs() < week:
		return t.Format("Mon 15:04")
	default:
		return t.Format("Jan 2")
	}
}

// Plural gives "1 row" or "2 rows".
func Plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}
