package parse

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006",
	}
	clockLayouts = []string{"15:04:05Z07:00", "15:04:05Z0700", "15:04:05 Z07:00", "15:04:05 Z0700", "15:04Z07:00", "15:04:05", "15:04"}

	yearLast  = regexp.MustCompile(`^(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b`)
	tidyWords = strings.NewReplacer(",", "", " UTC", "Z")
)

// Date reads a day or a time, which is in the zone unless it names an offset, and gives it in UTC.
// wholeDay says that no time of day was given; t is then the day's first moment.
func Date(text string, zone *time.Location) (t time.Time, wholeDay bool, err error) {
	t, form, err := readDate(text)
	if form != withOffset {
		t = FromWall(t, zone)
	}
	return t, form == dayOnly, err
}

// End reads the end of a range as Date does, in whole seconds. A day counts whole.
func End(text string, zone *time.Location) (time.Time, error) {
	t, form, err := readDate(text)
	if form == dayOnly {
		t = t.Add(day)
	}
	if form != withOffset {
		t = FromWall(t, zone)
	}
	return t.Truncate(time.Second), err
}

// dateForm is how much of a moment was typed.
type dateForm int

const (
	withOffset dateForm = iota
	withClock
	dayOnly
)

func readDate(text string) (t time.Time, form dateForm, err error) {
	spelled := tidyWords.Replace(strings.Join(strings.Fields(strings.ToUpper(text)), " "))
	if parts := yearLast.FindStringSubmatch(spelled); parts != nil {
		first, _ := strconv.Atoi(parts[1])
		second, _ := strconv.Atoi(parts[2])
		month, day := min(first, second), max(first, second)
		if day <= 12 && day != month {
			return t, form, fmt.Errorf("%.40q is ambiguous; write %s-%02d-%02d or %[2]s-%02[4]d-%02[3]d, year first", text, parts[3], first, second)
		}
		spelled = fmt.Sprintf("%s-%d-%d%s", parts[3], month, day, spelled[len(parts[0]):])
	}
	for _, dayLayout := range dayLayouts {
		t, err = time.Parse(dayLayout, spelled)
		if err == nil {
			return t, dayOnly, nil
		}
		for _, clockLayout := range clockLayouts {
			for _, between := range []string{"T", " "} {
				if t, err = time.Parse(dayLayout+between+clockLayout, spelled); err != nil {
					continue
				}
				if strings.Contains(clockLayout, "Z") {
					return t.UTC(), withOffset, nil
				}
				return t, withClock, nil
			}
		}
	}
	return t, form, fmt.Errorf("%.40q is not a date; write one such as 2026-01-31 or 2026-01-31T08:00", text)
}
