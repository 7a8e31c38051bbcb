package pendo_test

import (
	"testing"

	"tapdeck/sources/pendo/sim"
)

func TestGuideEventsNewestFirstThenOnlyTheTailAndTheGap(t *testing.T) {
	const keys = "streams: guide_events, concurrency: 1, start_date: "
	s := newSubscription(t, sim.Options{}, sim.Generate(days(5)), "")
	want := func(start, queries string) {
		t.Helper()
		s.set(keys + start)
		before := len(s.Requests())
		s.MustSync()
		if got := s.queried(before); got != queries {
			t.Errorf("from %s: queries %s, want %s", start, got, queries)
		}
	}
	want("3d", "-12..0 -36..-12 -60..-36 -72..-60")
	want("3d", "-12..0")
	want("5d", "-12..0 -96..-72 -120..-96")
	s.wantExact("guide_events")
	if stats := s.Stats(); stats.Malformed+stats.TooWide > 0 {
		t.Errorf("the client broke a rule: %+v", stats)
	}
}
