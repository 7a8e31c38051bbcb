package streams

import (
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sync"
)

func TestOnlyAWholeTableIsCalledComplete(t *testing.T) {
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	days := func(from, to int) span.Ranges {
		return span.Ranges{{From: now.AddDate(0, 0, -from), To: now.AddDate(0, 0, -to)}}
	}
	for want, change := range map[string]func(*sync.StreamStatus){
		"Yes, from 2026-03-10 12:00 to 2026-03-20 12:00 UTC.":                func(*sync.StreamStatus) {},
		"Yes, as of 12:00, but only for apps: Shop.":                         func(s *sync.StreamStatus) { s.Timeline, s.Selection = sync.Timeline{}, "apps: Shop" },
		"Not yet: 2d of 10d is still to be fetched.":                         func(s *sync.StreamStatus) { s.Timeline.Gaps = days(2, 0) },
		"No: 3d of 10d is still to be fetched.":                              func(s *sync.StreamStatus) { s.State, s.Timeline.Gaps = sync.Paused, days(9, 6) },
		"Not yet: no sync of it has finished.":                               func(s *sync.StreamStatus) { s.LastPass = time.Time{} },
		"Not yet: the table was edited by hand, and has to be filled again.": func(s *sync.StreamStatus) { s.Edited = "rows were deleted" },
		"No: its last sync stopped halfway, so some rows are as of 12:00.":   func(s *sync.StreamStatus) { s.State = sync.Stopped },
		"Partly: it has all that the vendor still kept, from 2026-03-10 12:00 to 2026-03-20 12:00 UTC. The vendor had already deleted 4d of it.": func(s *sync.StreamStatus) {
			s.Timeline.Expired = days(10, 6)
		},
	} {
		s := sync.StreamStatus{State: sync.Done, LastPass: now, Timeline: sync.Timeline{Wanted: days(10, 0)[0]}}
		change(&s)
		if got := completeness(s, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
