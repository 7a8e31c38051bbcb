package sync

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/guard"
	"tapdeck/sources"
)

// Asking the vendor for its usage costs calls, so it is repeated seldom unless calls are being rate-limited.
const refreshEvery, refreshWhileLimited = 5 * time.Minute, 30 * time.Second

const longestRecap = 30 * time.Second

// RefreshUsage has the vendor asked for its own counts, if those at hand are old or if forced.
func (e *Engine) RefreshUsage(source string, force bool) {
	if src := e.source(source); src != nil {
		select {
		case src.usage.requests <- force:
		default:
		}
	}
}

// usageRefresher decides when the vendor is asked for its own counts of one source's usage.
type usageRefresher struct {
	// requests asks for a refresh; true means however recent the last was.
	requests chan bool
	// rateLimited means that a call was rate-limited since the last refresh.
	rateLimited atomic.Bool
}

// serve answers requests until ctx ends.
func (u *usageRefresher) serve(ctx context.Context, refresh func(context.Context, sources.Watcher) error, w sources.Watcher, clk clock.Clock) {
	for last := (time.Time{}); ; {
		select {
		case <-ctx.Done():
			return
		case forced := <-u.requests:
			if age := clk.Now().Sub(last); !forced && age < refreshEvery && (age < refreshWhileLimited || !u.rateLimited.Load()) {
				continue
			}
		}
		if err := guard.Run(func() error { return refresh(ctx, w) }); err != nil && ctx.Err() == nil {
			w.Log().Warn("could not read the account's usage", "error", err)
		}
		last = clk.Now()
		u.rateLimited.Store(false)
	}
}

// recap completes the vendors' own counts in the file. The run's result does not depend on it, so it is not waited for long.
func (e *Engine) recap(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestRecap)
	defer cancel()
	for _, src := range e.opened() {
		if src.Recap == nil || e.writer.File == nil || ctx.Err() != nil {
			continue
		}
		w := e.logWatcher(src)
		if err := guard.Run(func() error { return src.Recap(ctx, w, src.usage.rateLimited.Load()) }); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			w.Log().Warn("could not read the account's usage", "error", err)
		}
	}
}
