package api

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/sources"
)

const (
	// Usage is read again after this long or this many calls, and sooner near the limit.
	usageMaxAge   = 5 * time.Minute
	usageMaxCalls = 200
	usageMinCalls = 10
	// usageMinAge spares a spent budget from every stream asking about it.
	usageMinAge = 10 * time.Second

	callsMemory = "calls"
)

// callBudget keeps the calls of all the customer's integrations under `max_daily_calls`.
type callBudget struct {
	// lock lets one stream at a time read the usage.
	lock    *sources.Slots
	refusal dailyRefusal

	mu    sync.Mutex
	count callCount
	// readAt is when the usage was read, and sinceRead counts our calls after that.
	readAt    time.Time
	sinceRead int64
	// usageHidden means that Marketo will not tell, so only our own calls are counted.
	usageHidden bool
	users       []userCalls
}

type callCount struct {
	Day   string `json:"day"`
	Calls int64  `json:"calls"`
}

type userCalls struct {
	User  string `json:"userId"`
	Count int64  `json:"count"`
}

// spendCall counts one call, or has the stream wait for quota.
func (c *Client) spendCall(ctx context.Context, w sources.Watcher) error {
	if err := c.refreshCalls(ctx, w, c.usageStale); err != nil {
		return err
	}
	b := c.calls
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.count.Calls >= c.config.DailyCalls {
		return c.WaitForReset(fmt.Sprintf("The call budget is spent (%s of max_daily_calls %s, all integrations counted)",
			humanize.Comma(b.count.Calls), humanize.Comma(c.config.DailyCalls)))
	}
	b.count.Calls++
	b.sinceRead++
	return nil
}

func (c *Client) usageStale() bool {
	b := c.calls
	b.mu.Lock()
	defer b.mu.Unlock()
	age, left := c.clock.Now().Sub(b.readAt).Abs(), c.config.DailyCalls-b.count.Calls
	switch {
	case b.count.Day != QuotaDay(c.gate.Now()):
		return true
	case left <= 0:
		return age > usageMinAge
	case b.usageHidden:
		return b.sinceRead >= usageMinCalls
	default:
		return age > usageMaxAge || b.sinceRead >= min(max(left, usageMinCalls), usageMaxCalls)
	}
}

func (c *Client) refreshCalls(ctx context.Context, w sources.Watcher, stale func() bool) error {
	if !stale() {
		return nil
	}
	// Signing in comes first, so that its failure is not taken for the usage endpoint's.
	if _, err := c.SignIn(ctx, w); err != nil {
		return err
	}
	ticket, err := c.calls.lock.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if err != nil || !stale() {
		return err
	}
	b := c.calls
	var page Page[usage]
	var failure error
	// Only the holder of the lock changes usageHidden and the day.
	if !b.usageHidden || b.count.Day != QuotaDay(c.gate.Now()) {
		page, failure = Fetch[usage](ctx, c, w, Request{Path: "/rest/v1/stats/usage.json", Unbudgeted: true})
		if err := WarnIfFailed(w, failure, "max_daily_calls counts tapdeck's own calls only"); err != nil {
			return err
		}
		if failure == nil {
			c.keepToday(sources.CallsByUser, page.Result)
		}
	}
	b.mu.Lock()
	if b.count.Day == "" {
		b.count = sources.Recall(c.memory, callsMemory, callCount{})
	}
	if today := QuotaDay(c.gate.Now()); b.count.Day != today {
		b.count, b.users = callCount{Day: today}, nil
	}
	if len(page.Result) > 0 {
		// The total may leave out this very call, and ours that are still on their way.
		latest := page.Result[len(page.Result)-1]
		b.count.Calls, b.users = latest.Total+1+int64(c.gate.Pending()), latest.Users
	}
	b.readAt, b.sinceRead, b.usageHidden = c.clock.Now(), 0, page.Success == nil || failure != nil
	count := b.count
	b.mu.Unlock()
	return sources.Remember(ctx, c.memory, callsMemory, count)
}

// busiestOtherUser ends the reason for a rate limit with the busiest of the other API users, if there is one.
func (b *callBudget) busiestOtherUser(us *token) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var busiest userCalls
	for _, u := range b.users {
		if u.Count > busiest.Count && !us.isUs(u) {
			busiest = u
		}
	}
	if busiest.Count == 0 {
		return ""
	}
	return fmt.Sprintf("; the busiest other user today is %.60s", busiest.User)
}
