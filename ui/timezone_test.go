package ui_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

func screenIn(t *testing.T, zone string) *screen {
	s := newScreen(t, 60)
	var err error
	if s.options.Timezone, err = time.LoadLocation(zone); err != nil {
		t.Fatal(err)
	}
	s.Model = ui.New(t.Context(), s.options)
	return s.sized(160, 50)
}

func TestTimesFollowTheTimezone(t *testing.T) {
	const named = "times in America/Los_Angeles"
	for keys, words := range map[string][]string{
		"":          {named, "Sat 21:00", "04:59:58 ERROR", "window=03-18 05:00..03-19 05:00"},
		"enter":     {"2026-02-08 04:00 PST to 2026-03-20 05:00 PDT (40d)", "2025-12-20 04:00 to 2026-02-08 04:00 PST", "05:00  It said", "America/Los_Angeles"},
		"tab enter": {"2026-03-20 04:59:58 PDT", "window=2026-03-18T05:00:00-07:00.."},
		"2":         {named, "resets 22:00", "as of 05:00"},
		"3":         {named, "04:59:58 marketo_leads"},
		"3 enter":   {"2026-03-20 04:59:58 PDT"},
	} {
		enginetest.WantWords(t, screenIn(t, "America/Los_Angeles").press(strings.Fields(keys)...).View(), words...)
	}
	enginetest.WantWords(t, screenIn(t, "Pacific/Kiritimati").View(), "DEC 21", "backfill 01-25..02-09")
}

func TestTimesAreUTCWhateverTheMachineSays(t *testing.T) {
	s := newScreen(t, 60)
	s.engine.snapshot.Now = now.In(time.FixedZone("machine", 3600))
	enginetest.WantWords(t, s.press("3").View(), "times in UTC", "11:59:58")
}

func TestRefetchReadsDatesInTheTimezone(t *testing.T) {
	for _, c := range [][3]string{
		{"America/Los_Angeles", "2026-03-08", "2026-03-08T08:00:00Z..2026-03-09T07:00:00Z"},
		{"America/Los_Angeles", "2026-03-01 09:00..2026-03-01T18:00Z", "2026-03-01T17:00:00Z..2026-03-01T18:00:00Z"},
		{"America/Los_Angeles", "1d", "2026-03-19T12:00:00Z..2026-03-20T12:00:00Z"},
		{"Asia/Kolkata", "2026-03-01 09:00 to 2026-03-01 05:00:00 +01:00", "2026-03-01T03:30:00Z..2026-03-01T04:00:00Z"},
		// This day has no midnight.
		{"America/Havana", "2026-03-08", "2026-03-08T05:00:00Z..2026-03-09T04:00:00Z"},
	} {
		if got := fmt.Sprint(screenIn(t, c[0]).press("f", c[1], "enter", "y").engine.commands); got != "[refetch marketo_leads "+c[2]+"]" {
			t.Errorf("%s in %s gave %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
