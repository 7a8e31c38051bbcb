package singer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
)

const (
	silenceShownAfter, silenceLoggedAfter = 3 * time.Second, 5 * time.Second
	// The log repeats itself at doubling gaps, up to this.
	longestLogGap = 5 * time.Minute
)

// silence measures how long a tap has said nothing. A line of its log counts as a word until it closes stdout.
type silence struct {
	// heard is set by any word, and busy while we are not reading.
	heard, busy, closed atomic.Bool
}

// Write takes the tap's stderr.
func (s *silence) Write(p []byte) (int, error) {
	if !s.closed.Load() {
		s.heard.Store(true)
	}
	return len(p), nil
}

func (s *silence) describe(quiet time.Duration) string {
	if s.closed.Load() {
		return fmt.Sprintf("tap has closed its output and been silent for %s without ending", quiet)
	}
	return fmt.Sprintf("tap has been silent for %s", quiet)
}

func silenceStep(limit time.Duration) time.Duration {
	const stepsInLimit = 10
	if limit == 0 {
		return time.Second
	}
	return min(limit/stepsInLimit, time.Second)
}

// watch returns an error once the silence reaches the limit, if there is one. It counts ticks
// of silenceStep, so that the time a laptop sleeps does not count against the tap.
func (s *silence) watch(ctx context.Context, w sources.Watcher, ticks <-chan time.Time, limit time.Duration) error {
	quiet, logAt, hide := time.Duration(0), silenceLoggedAfter, func() {}
	defer func() { hide() }()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		hide()
		hide = func() {}
		if s.heard.Swap(false) || s.busy.Load() {
			quiet, logAt = 0, silenceLoggedAfter
			continue
		}
		quiet += silenceStep(limit)
		if limit > 0 && quiet >= limit {
			return &problem.Problem{
				What: "the " + s.describe(limit) + ", which is its request_timeout, so it was stopped",
				Next: "retry, or raise request_timeout; it resumes from its last state",
			}
		}
		words := s.describe(quiet.Truncate(time.Second))
		if quiet >= silenceShownAfter {
			hide = w.Waiting(sources.Wait{Cause: sources.Vendor, Reason: "The " + words})
		}
		if quiet >= logAt {
			logAt += min(logAt, longestLogGap)
			w.Log().Warn("the " + words)
		}
	}
}
