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

// Date reads a day or a time, in UTC unless it names an offset.
// wholeDay says that no time of day was given.
func Date(text string) (t time.Time, wholeDay bool, err error) {
	spelled := tidyWords.Replace(strings.Join(strings.Fields(strings.ToUpper(text)), " "))
	if parts := yearLast.FindStringSubmatch(spelled); parts != nil {
		first, _ := strconv.Atoi(parts[1])
		second, _ := strconv.Atoi(parts[2])
		month, day := min(first, second), max(first, second)
		if day <= 12 && day != month {
			return t, false, fmt.Errorf("%.40q is ambiguous; write %s-%02d-%02d or %[2]s-%02[4]d-%02[3]d, year first", text, parts[3], first, second)
		}
		spelled = fmt.Sprintf("%s-%d-%d%s", parts[3], month, day, spelled[len(parts[0]):])
	}
	for _, dayLayout := range dayLayouts {
		if t, err = time.Parse(dayLayout, spelled); err == nil {
			return t, true, nil
		}
		for _, clockLayout := range clockLayouts {
			for _, between := range []string{"T", " "} {
				if t, err = time.Parse(dayLayout+between+clockLayout, spelled); err == nil {
					return t.UTC(), false, nil
				}
			}
		}
	}
	return t, false, fmt.Errorf("%.40q is not a date; write one such as 2026-01-31 or 2026-01-31T08:00:00Z", text)
}

// End reads the end of a range, in whole seconds. A day counts whole.
func End(text string) (time.Time, error) {
	t, wholeDay, err := Date(text)
	if wholeDay {
		t = t.AddDate(0, 0, 1)
	}
	return t.Truncate(time.Second), err
}
