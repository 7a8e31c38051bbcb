package gate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"tapdeck/internal/wake"
	"tapdeck/sources"
)

// longestPause is the longest wait for a server's allowance. With a later reset, the stream waits for quota.
const longestPause = 15 * time.Minute

// allowance keeps calls within what the server's headers say is left. Its methods do nothing on nil.
type allowance struct {
	changed wake.Signal

	mu   sync.Mutex
	last advertised
	// sent counts the calls that the headers may not have counted yet.
	sent int64
	// silent means that a reply has come, and none has had such headers.
	silent bool
	// overlapped means that other calls were under way at the last reply.
	overlapped bool
}

// FollowConventions has the gate heed rate limit headers, and take HTTP 503 for a refusal. Call it before the first call.
func (g *Gate) FollowConventions() { g.allowance = &allowance{} }

// Allowance is what the server last said of its limit, if anything.
func (g *Gate) Allowance() (gauges []sources.Gauge) {
	a := g.allowance
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.last.known {
		return nil
	}
	gauge := sources.Gauge{Name: "Server's limit", Limit: a.last.limit}
	if g.clock.Now().Before(a.last.resets) {
		gauge.Used, gauge.Resets = max(a.last.limit-a.last.remaining, 0), a.last.resets
	}
	return []sources.Gauge{gauge}
}

// take reserves a call, or says until when there is none. While what is left is unknown, one call goes alone to ask.
func (a *allowance) take(now time.Time) (taken bool, until time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	current := a.last.known && now.Before(a.last.resets)
	switch {
	case current && a.last.remaining == 0:
		return false, a.last.resets
	case a.silent, a.sent == 0, current && a.sent < a.last.remaining:
		a.sent++
		return true, until
	default:
		return false, until
	}
}

func (a *allowance) giveBack() {
	if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.sent--
		a.changed.Raise()
	}
}

func (a *allowance) answered(said advertised, now time.Time) {
	if a == nil {
		return
	}
	defer a.giveBack()
	a.mu.Lock()
	defer a.mu.Unlock()
	if !said.known {
		a.silent = !a.last.known || !now.Before(a.last.resets)
		return
	}
	// Replies overtake each other, so with other calls under way a higher count may be the older one.
	if a.last.known && now.Before(a.last.resets) && said.remaining > a.last.remaining && a.overlapped {
		said.remaining = a.last.remaining
	}
	if said.limit == 0 {
		said.limit = max(said.remaining+1, a.last.limit)
	}
	a.last, a.silent, a.overlapped = said, false, a.sent > 1
}

func (g *Gate) awaitAllowance(ctx context.Context, w sources.Watcher) error {
	for g.allowance != nil {
		changed, now := g.allowance.changed.Next(), g.clock.Now()
		taken, until := g.allowance.take(now)
		wait := sources.Wait{Cause: sources.Pacing, Reason: fmt.Sprintf("The headers of %s say that its limit is used up", g.vendor), Until: until}
		switch {
		case taken:
			return nil
		case until.IsZero():
			over := w.Waiting(sources.Wait{Cause: sources.Pacing, Reason: "Waiting for a reply to say how much of the server's limit is left"})
			wake.Awaits(changed, ctx.Done())
			over()
		case until.Sub(now) > longestPause:
			return &sources.BudgetSpent{Reason: wait.Reason, Until: until}
		default:
			_ = w.Sleep(ctx, wait)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}
