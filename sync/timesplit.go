package sync

import (
	"maps"
	"sync"
	"time"

	"tapdeck/sources"
)

// Working is the entry of SourceStatus.Time that is no wait.
const Working sources.Cause = "working"

// precedence gives each instant to one cause, however many reads are under way.
var precedence = []sources.Cause{Working, sources.Backoff, sources.Vendor, sources.Pacing, sources.Budget}

// timeSplit divides a source's wall time by what it was doing. Time at rest is left out.
type timeSplit struct {
	mu    sync.Mutex
	since time.Time
	doing map[sources.Cause]int
	spent map[sources.Cause]time.Duration
}

// move notes that one watcher went from one cause to another; "" is rest.
func (t *timeSplit) move(now time.Time, from, to sources.Cause) {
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

func (t *timeSplit) until(now time.Time) map[sources.Cause]time.Duration {
	t.move(now, "", "")
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.spent)
}
