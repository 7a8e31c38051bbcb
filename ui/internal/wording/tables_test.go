package wording_test

import (
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

func TestEachWayOfBeingIncompleteIsSaid(t *testing.T) {
	now := time.Date(2026, 3, 22, 0, 0, 0, 0, time.UTC)
	hours := func(from, to time.Duration) span.Ranges {
		return span.Ranges{{From: now.Add(from * time.Hour), To: now.Add(to * time.Hour)}}
	}
	type status = sync.StreamStatus
	for want, change := range map[string]func(*status){
		"":                  func(s *status) { s.State, s.Timeline.Gaps = sync.Syncing, hours(-1, 0) },
		"t lacks 1h of 21d": func(s *status) { s.State, s.Timeline.Gaps = sync.Syncing, hours(-9, -8) },
		"t lacks 20d of 21d, and failed in its last read":        func(s *status) { s.State, s.Timeline.Gaps = sync.Failed, hours(-504, -24) },
		"t lacks 1d that the source no longer keeps":             func(s *status) { s.Timeline.Expired = hours(-504, -480) },
		"t lacks 1d of visits, which the source no longer keeps": func(s *status) { s.Timeline.PartlyExpired, s.Timeline.ShortLived = hours(-504, -480), "visits" },
		"t is not read to the end":                               func(s *status) { s.State = sync.Stopped },
		"t is switched off":                                      func(s *status) { s.State = sync.Off },
		"t is narrowed by the config (one app)":                  func(s *status) { s.Selection = "one app" },
		"t keeps 9 rows that the source no longer shows":         func(s *status) { s.PendingDeletions.Rows = 9 },
		"t is not as it was read (rows were deleted)":            func(s *status) { s.Edited = "rows were deleted" },
	} {
		s := status{Name: "t", State: sync.Done, LastPass: now, Timeline: sync.Timeline{Wanted: hours(-504, 0)[0]}}
		change(&s)
		if got := strings.Join(wording.Incomplete([]status{s, {Name: "unread"}}, []string{"t"}), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
