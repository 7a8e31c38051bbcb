package period_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"tapdeck/internal/period"
)

// now is a Wednesday, two days after New York's clocks went forward.
func now(t *testing.T) time.Time {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2026, 3, 11, 10, 30, 0, 0, zone)
}

func TestPeriodsAreReadInTheZoneAndComparedWithTheirLike(t *testing.T) {
	for text, want := range map[string]string{
		"2025-12":                "2025-12-01T05:00 2026-01-01T05:00, 2025-11",
		"December 2025":          "2025-12-01T05:00 2026-01-01T05:00, 2025-11",
		"2025-Q4":                "2025-10-01T04:00 2026-01-01T05:00, 2025-Q3",
		"2025":                   "2025-01-01T05:00 2026-01-01T05:00, 2024",
		"last-month":             "2026-02-01T05:00 2026-03-01T05:00, 2026-01",
		"last-week":              "2026-03-02T05:00 2026-03-09T04:00, 2026-02-23..2026-03-01",
		"yesterday":              "2026-03-10T04:00 2026-03-11T04:00, 2026-03-09",
		"2025-11..2025-12":       "2025-11-01T04:00 2026-01-01T05:00, 2025-09-01..2025-10-31",
		"2026-02-03..2026-02-04": "2026-02-03T05:00 2026-02-05T05:00, 2026-02-01..2026-02-02",
	} {
		p, err := period.Parse(text, now(t))
		if err != nil {
			t.Fatal(text, err)
		}
		const layout = "2006-01-02T15:04"
		if got := fmt.Sprint(p.From.Format(layout), " ", p.To.Format(layout), ", ", p.Before(now(t))); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
		if again, err := period.Parse(p.String(), now(t)); err != nil || again.Range != p.Range {
			t.Errorf("%s reads back as %v, %v", p, again, err)
		}
	}
}

func TestARunningPeriodIsComparedWithTheSamePart(t *testing.T) {
	p, _ := period.Parse("this-week", now(t))
	if got := p.Before(now(t)).To.In(p.Zone).Format("Mon 2 15:04"); got != "Wed 4 10:30" {
		t.Error(got)
	}
}

func TestSplittingStopsAtThePeriodAndThePresent(t *testing.T) {
	p, _ := period.Parse("this-month", now(t))
	if got := fmt.Sprint(p.Split(period.Week, now(t))); got != "[2026-03-01 2026-03-02..2026-03-08 2026-03-09..2026-03-15]" {
		t.Error(got)
	}
}

func TestMistakenPeriodsSayWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{"soon": "last-month", "2026-13": "2026-12", "03/04/2026": "ambiguous", "1m": "1mo", "2026..2025": "end after", "": "2026-12"} {
		if _, err := period.Parse(text, now(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
