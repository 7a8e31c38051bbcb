package ui_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/ring"
	"tapdeck/sources"
	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

func busyWeek() (week []sources.DayUsage) {
	for ago := range int64(sources.UsageDays) {
		d := sources.DayUsage{Day: now.AddDate(0, 0, -int(ago)).Format(time.DateOnly), Kind: sources.CallsByUser, AsOf: now.Add(-time.Duration(min(ago, 1)) * day), Us: "us@example.com"}
		d.Counts = []sources.Count{{Name: hostile, Count: 37_000 - 5000*ago}, {Name: "crm@example.com", Count: 1500 * ago}, {Name: "bi@example.com", Count: 3000}, {Name: d.Us, Count: 40}}
		week = sources.WithDay(week, d)
		d.Kind, d.Counts = sources.ErrorsByCode, []sources.Count{{Name: "606", Count: ago * ago}}
		if ago < 5 {
			week = sources.WithDay(week, d)
		}
	}
	return week
}

func TestTheWeekShowsBeforeAnyCallAndOnAKey(t *testing.T) {
	s := newScreen(t, 60)
	s.options.Requests = ring.New[sources.Request](1)
	s.restart().press("2").wantGolden("limits-week")
	busy := newScreen(t, 60).press("2")
	enginetest.WantWords(t, busy.press("w").View(), "Calls by day", "Fri Mar 20", "40,040")
	enginetest.WantWords(t, busy.press("w").View(), "Latency")
}

func (s *screen) restart() *screen {
	s.Model = ui.New(s.tb.Context(), s.options)
	return s.sized(80, 24)
}

func TestTheTimeOfTheCountsShowsAtEveryWidth(t *testing.T) {
	s := newScreen(t, 1).press("2")
	for _, name := range []string{"a@example.com", hostile, strings.Repeat("long", 80)} {
		for _, users := range []int{0, 1, 2, 40} {
			tally := sources.Tally{Name: "Calls by user", AsOf: now.Add(-day)}
			for range users {
				tally.Counts = append(tally.Counts, sources.Count{Name: name, Count: 987_654})
			}
			s.engine.snapshot.Sources[0].Usage.Tallies[0] = tally
			for width := 80; width < 170; width += 3 {
				view := s.press("w").sized(width, 24+width%30).View()
				counts, _, _ := strings.Cut(view, "Errors by code")
				if !strings.Contains(counts, "as of Thu 12:00") || strings.Count(counts, " 9") != strings.Count(counts, " 987,654") {
					t.Fatalf("the time or a number is cut:\n%s", view)
				}
			}
		}
	}
}

// refusedScreen has had so many calls accepted, and then one refused.
func refusedScreen(t *testing.T, accepted int, crowded bool, shared sources.SharedRate) *screen {
	s := newScreen(t, 1)
	s.options.Requests = ring.New[sources.Request](200)
	for i := range accepted + 1 {
		s.options.Requests.Add(sources.Request{
			Source: "marketo", At: now.Add(time.Duration(i)*time.Millisecond - time.Minute), Duration: time.Second, Status: 200, Refused: i == accepted, Crowded: crowded && i == accepted,
		})
	}
	s.engine.snapshot.Sources[0].Usage.Shared = shared
	return s.restart().press("2")
}

func TestTheSuggestedPace(t *testing.T) {
	limit := sources.Rate{Calls: 50, Per: 10 * time.Second}
	for _, c := range []struct {
		accepted     int
		crowded      bool
		shared       sources.SharedRate
		says, orders string
	}{
		{40, false, sources.SharedRate{}, "32 calls per 20s: 40 got through", "[pace marketo 32 0]"},
		{100, false, sources.SharedRate{Limit: limit}, "80 calls per 20s", "[pace marketo 80 0]"},
		{40, false, sources.SharedRate{Limit: limit}, "16 calls per 20s: 40 of 100", "[pace marketo 16 0]"},
		{40, false, sources.SharedRate{Limit: limit, Others: 3.5}, "24 calls per 20s: others take 70 of 100", "[pace marketo 24 0]"},
		{10, false, sources.SharedRate{Limit: limit, Others: 1}, "8 calls per 20s: 10 got through", "[pace marketo 8 0]"},
		{3, false, sources.SharedRate{Limit: limit, Others: 6}, "no pace would fit: others take 120 of 100", "[]"},
		{0, false, sources.SharedRate{}, "no pace would fit", "[]"},
		{2, true, sources.SharedRate{}, "2 at once", "[pace marketo 0 2]"},
	} {
		s := refusedScreen(t, c.accepted, c.crowded, c.shared)
		enginetest.WantWords(t, s.View(), c.says)
		if got := fmt.Sprint(s.press("s").engine.commands); got != c.orders || strings.Contains(s.View(), "s takes it") {
			t.Errorf("%s gave %s, and then\n%s", c.says, got, s.View())
		}
	}
	s := refusedScreen(t, 40, false, sources.SharedRate{})
	s.engine.snapshot.Now = now.Add(time.Hour)
	if view := s.press("z").View(); strings.Contains(view, "Suggested") {
		t.Errorf("an old rate-limited call counts:\n%s", view)
	}
}

func TestSavingThePaceAndWritingAReportSayHowTheyEnded(t *testing.T) {
	s := refusedScreen(t, 40, false, sources.SharedRate{})
	enginetest.WantWords(t, s.press("s").View(), "until you quit")
	var done []string
	var failure error
	s.options.Config, s.patient = "dir/my.yaml", true
	s.options.SavePace = func(path, source string, rate sources.Rate, concurrency int) error {
		done = append(done, fmt.Sprintln(path, source, rate, concurrency))
		return failure
	}
	s.options.Report = func(path string) error {
		done = append(done, path)
		return failure
	}
	enginetest.WantWords(t, s.restart().press("2", "s").View(), "Saved 32 calls per 20s, 5 at once in my.yaml")
	enginetest.WantWords(t, s.press("r").View(), "Wrote tapdeck-report-20260320-120000.md")
	if got := strings.Join(done, ""); got != "dir/my.yaml marketo 32/20s 5\ntapdeck-report-20260320-120000.md" {
		t.Error(got)
	}
	failure = errors.New("it is read-only")
	enginetest.WantWords(t, s.press("s").View(), "Not saved", "read-only")
	enginetest.WantWords(t, s.press("esc", "r").View(), "No report", "read-only")
}
