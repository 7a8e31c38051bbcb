package progress

import (
	"maps"
	"sync"
	"time"

	"tapdeck/sources"
)

// Working is the entry of a TimeSplit that is no wait.
const Working sources.Cause = "working"

// precedence gives each instant to one cause, however many reads are under way.
var precedence = []sources.Cause{Working, sources.Backoff, sources.Vendor, sources.Pacing, sources.Budget}

// TimeSplit divides a source's wall time by what it was doing. Time at rest is left out.
type TimeSplit struct {
	mu    sync.Mutex
	since time.Time
	doing map[sources.Cause]int
	spent map[sources.Cause]time.Duration
}

// move notes that one watcher went from one cause to another; "" is rest.
func (t *TimeSplit) move(now time.Time, from, to sources.Cause) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.doing == nil {
		t.doing, t.spent = map[sources.Cause]int{}, map[sources.Cause]time.Duration{}
	}
	for _, cause := range precedence {
		if t.doing[cause] > 0 {
			t.spent[cause] += max(now.Sub(t.since), 0)
			break
		}
	}
	t.since = now
	t.doing[from]--
	t.doing[to]++
}

// Until returns the time so far, by cause.
func (t *TimeSplit) Until(now time.Time) map[sources.Cause]time.Duration {
	t.move(now, "", "")
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.spent)
}
