// Package clock lets tests replace the passing of time.
package clock

import (
	"context"
	"time"
)

// Clock tells the time and waits for it.
type Clock interface {
	Now() time.Time
	// SleepUntil returns nil once Now has reached t, or the context's error.
	SleepUntil(ctx context.Context, t time.Time) error
}

// Real is the machine's clock.
type Real struct{}

// longestNap bounds one timer. Timers stand still while a laptop sleeps, so a
// long wait checks the wall clock again at least this often.
const longestNap = 15 * time.Second

// Now returns the wall time, without the monotonic reading that ignores a suspend.
func (Real) Now() time.Time { return time.Now().Round(0) }

// SleepUntil implements Clock.
func (r Real) SleepUntil(ctx context.Context, t time.Time) error {
	for ctx.Err() == nil {
		left := t.Sub(r.Now())
		if left <= 0 {
			return nil
		}
		select {
		case <-time.After(min(left, longestNap)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Alarm returns a channel that is closed at the given time, or never if that is zero.
func Alarm(ctx context.Context, c Clock, at time.Time) (rang <-chan struct{}, stop func()) {
	if at.IsZero() {
		return nil, func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	ring := make(chan struct{})
	go func() {
		if c.SleepUntil(ctx, at) == nil {
			close(ring)
		}
	}()
	return ring, stop
}
