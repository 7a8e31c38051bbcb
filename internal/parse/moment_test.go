package parse_test

import (
	"testing"
	"time"

	"tapdeck/internal/parse"
)

func TestADayOrASecondCountsWhole(t *testing.T) {
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.FixedZone("", -5*3600))
	for text, want := range map[string][2]string{
		"2026-03-01":               {"03-01 04:59:59.999", "03-02 04:59:59.999"},
		"2026-03-01 08:00:15":      {"03-01 13:00:15.999", "03-01 13:00:15.999"},
		"2026-03-01T08:00:15.000Z": {"03-01 08:00:15.000", "03-01 08:00:15.000"},
		"2d":                       {"03-18 17:00:00.000", "03-18 17:00:00.000"},
	} {
		const layout = "01-02 15:04:05.000"
		after, _ := parse.After(text, now)
		through, err := parse.Through(text, now)
		if got := [2]string{after.Format(layout), through.Format(layout)}; got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
}
