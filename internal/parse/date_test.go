package parse_test

import (
	"strings"
	"testing"
	"time"

	"tapdeck/internal/parse"
)

func in(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := parse.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestATypedRangeIsInTheZone(t *testing.T) {
	now := time.Date(2026, 3, 30, 20, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"Asia/Tokyo", "2026-12-01..2026-12-10", "2026-11-30T15:00:00Z 2026-12-10T15:00:00Z"},
		{"Asia/Kathmandu", "1 Dec 2026", "2026-11-30T18:15:00Z 2026-12-01T18:15:00Z"},
		{"Europe/Berlin", "2026-03-29", "2026-03-28T23:00:00Z 2026-03-29T22:00:00Z"},
		{"Europe/Berlin", "2026-10-25", "2026-10-24T22:00:00Z 2026-10-25T23:00:00Z"},
		{"America/Santiago", "2026-09-06", "2026-09-06T04:00:00Z 2026-09-07T03:00:00Z"},                        // No midnight.
		{"America/Havana", "2026-11-01", "2026-11-01T04:00:00Z 2026-11-02T05:00:00Z"},                          // Two.
		{"Europe/Berlin", "2026-03-29 02:30 to 2026-10-25 02:30", "2026-03-29T01:00:00Z 2026-10-25T00:30:00Z"}, // Skipped, and repeated.
		{"Asia/Tokyo", "2026-12-01T08:00:00Z..2026-12-02 08:00:00 -05:00", "2026-12-01T08:00:00Z 2026-12-02T13:00:00Z"},
		{"UTC", "1mo", "2026-02-28T20:00:00Z 2026-03-30T20:00:00Z"},
		{"Asia/Tokyo", "2 months", "2026-01-30T20:00:00Z 2026-03-30T20:00:00Z"},
		{"Asia/Tokyo", "1mo1d", "2026-02-26T20:00:00Z 2026-03-30T20:00:00Z"},
		{"UTC", "90min", "2026-03-30T18:30:00Z 2026-03-30T20:00:00Z"},
	} {
		from, to, err := parse.Range(c[1], now.In(in(t, c[0])))
		if got := from.Format(time.RFC3339) + " " + to.Format(time.RFC3339); got != c[2] || err != nil {
			t.Errorf("%s in %s is %s (%v), want %s", c[1], c[0], got, err, c[2])
		}
	}
	for text, want := range map[string]string{"1m": "1m is a minute", "3M": "minutes or months", "1.5mo": "whole months", "9999mo": "100 years"} {
		if _, _, err := parse.Range(text, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func TestDaysFollowEachOtherWithoutGapOrOverlap(t *testing.T) {
	for _, name := range []string{"America/Santiago", "America/Havana", "Australia/Lord_Howe", "Asia/Beirut", "Africa/Casablanca", "Pacific/Kiritimati"} {
		zone := in(t, name)
		for day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2027; day = day.AddDate(0, 0, 1) {
			text := day.Format(time.DateOnly)
			from, _, _ := parse.Date(text, zone)
			to, _ := parse.End(text, zone)
			within := func(at time.Time) bool { return at.In(zone).Format(time.DateOnly) == text }
			if within(from.Add(-1)) || !within(from) || !within(to.Add(-1)) || within(to) {
				t.Fatalf("%s in %s runs from %s to %s", text, name, from, to)
			}
		}
	}
}
