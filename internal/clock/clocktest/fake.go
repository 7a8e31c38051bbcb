// Package clocktest provides a clock that tests move by hand or let skip ahead.
package clocktest

import (
	"context"
	"sync"
	"testing"
	"time"
)

// Fake is a clock.Clock that stands still until it is moved.
type Fake struct {
	mu       sync.Mutex
	now      time.Time
	sleepers map[chan struct{}]time.Time
	uses     int
}

// New returns a clock that reads start.
func New(start time.Time) *Fake {
	return &Fake{now: start, sleepers: map[chan struct{}]time.Time{}}
}

// Now implements clock.Clock.
func (f *Fake) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.uses++
	return f.now
}

// SleepUntil implements clock.Clock.
func (f *Fake) SleepUntil(ctx context.Context, t time.Time) error {
	wake := make(chan struct{})
	f.mu.Lock()
	f.uses++
	f.sleepers[wake] = t
	f.moveTo(f.now)
	f.mu.Unlock()

	select {
	case <-wake:
	case <-ctx.Done():
		f.mu.Lock()
		delete(f.sleepers, wake)
		f.mu.Unlock()
	}
	return ctx.Err()
}

// Advance moves the clock by d and wakes those whose time has come.
func (f *Fake) Advance(d time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.moveTo(f.now.Add(d))
}

// Sleepers counts the goroutines that are waiting for a later time.
func (f *Fake) Sleepers() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.sleepers)
}

// SkipWaits makes the clock jump to the next sleeper's time whenever nobody
// has used it for a moment, until the test ends. Waits longer than longest are
// left to Advance. To the code under test a jump looks like a slow machine, so
// results must not depend on when one happens.
func (f *Fake) SkipWaits(tb testing.TB, longest time.Duration) *Fake {
	stopped := make(chan struct{})
	tb.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		tick := time.NewTicker(time.Millisecond)
		defer tick.Stop()
		for seen := -1; ; {
			select {
			case <-tb.Context().Done():
				return
			case <-tick.C:
				seen = f.skipIfUnusedSince(seen, longest)
			}
		}
	}()
	return f
}

func (f *Fake) skipIfUnusedSince(seen int, longest time.Duration) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.uses != seen {
		return f.uses
	}
	var next time.Time
	for _, t := range f.sleepers {
		if next.IsZero() || t.Before(next) {
			next = t
		}
	}
	if !next.IsZero() && next.Sub(f.now) <= longest {
		f.moveTo(next)
		f.uses++
	}
	return seen
}

func (f *Fake) moveTo(now time.Time) {
	f.now = now
	for wake, t := range f.sleepers {
		if !t.After(now) {
			close(wake)
			delete(f.sleepers, wake)
		}
	}
}
