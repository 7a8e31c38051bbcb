package marketo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
)

type errorCount struct {
	Code  code  `json:"errorCode"`
	Count int64 `json:"count"`
}

// survey reads today's calls by user and errors by code.
func (c *client) survey(ctx context.Context, w sources.Watcher) error {
	if err := c.refreshUsage(ctx, w, func() bool { return true }); err != nil {
		return err
	}
	page, err := fetch[struct{ Errors []errorCount }](ctx, c, w, request{path: "/rest/v1/stats/errors.json", unbudgeted: true})
	if err != nil {
		return warnIfFailed(w, err, "today's errors are not shown")
	}
	b := &c.calls
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count.Calls++
	b.errors, b.errorsAt = nil, c.Clock.Now()
	if len(page.Result) > 0 {
		b.errors = page.Result[len(page.Result)-1].Errors
	}
	return nil
}

func (c *client) usage() sources.Usage {
	running, most := c.jobs.Usage()
	exported, today := c.exports.today(), quotaDay(c.gate.Now())
	b := &c.calls
	b.mu.Lock()
	defer b.mu.Unlock()
	var calls int64
	if b.count.Day == today {
		calls = b.count.Calls
	}
	users, codes := sources.Tally{Name: "Calls by user"}, sources.Tally{Name: "Errors by code", AsOf: b.errorsAt}
	if !b.usageHidden {
		users.AsOf = b.readAt
	}
	for _, u := range b.users {
		if c.isUs(u) {
			u.User += " (us)"
		}
		users.Counts = append(users.Counts, sources.Count{Name: u.User, Count: u.Count})
	}
	for _, e := range b.errors {
		codes.Counts = append(codes.Counts, sources.Count{Name: string(e.Code) + codeMeanings[e.Code], Count: e.Count})
	}
	for _, tally := range []sources.Tally{users, codes} {
		slices.SortStableFunc(tally.Counts, func(a, b sources.Count) int { return cmp.Compare(b.Count, a.Count) })
	}
	return sources.Usage{
		Gauges: []sources.Gauge{
			{Name: "Calls today", Used: calls, Limit: c.dailyCalls, Daily: true},
			{Name: "Exports today", Used: exported, Limit: c.dailyBytes, Bytes: true, Daily: true},
			{Name: "Export queue", Used: int64(running), Limit: int64(most)},
		},
		Resets:  c.nextReset(),
		Tallies: []sources.Tally{users, codes},
	}
}

var codeMeanings = map[code]string{
	codeTokenInvalid: " bad token", codeTokenExpired: " old token", codeAccessDenied: " denied", codeRateLimit: " rate",
	codeDailyCalls: " daily calls", codeConcurrency: " concurrency", codeExportLimit: " export limit",
}

func (c *client) isUs(u userCalls) bool {
	g := c.token.current.Load()
	return g != nil && strings.EqualFold(g.Scope, u.User)
}

// busiestOtherUser ends a refusal's reason with the busiest of the other API users, if there is one.
func (c *client) busiestOtherUser() string {
	c.calls.mu.Lock()
	defer c.calls.mu.Unlock()
	var busiest userCalls
	for _, u := range c.calls.users {
		if u.Count > busiest.Count && !c.isUs(u) {
			busiest = u
		}
	}
	if busiest.Count == 0 {
		return ""
	}
	return fmt.Sprintf("; the busiest other user today is %.60s", busiest.User)
}
