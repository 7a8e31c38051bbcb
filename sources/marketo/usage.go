package marketo

import (
	"context"
	"fmt"
	"strings"

	"tapdeck/sources"
)

type errorCount struct {
	Code  code  `json:"errorCode"`
	Count int64 `json:"count"`
}

// survey reads today's calls by user and errors by code, and the last seven days' once a day.
func (c *client) survey(ctx context.Context, w sources.Watcher) error {
	if err := c.refreshUsage(ctx, w, func() bool { return true }); err != nil {
		return err
	}
	err := c.readStats(ctx, w, "errors.json", func(r []usage) { c.keepToday(sources.ErrorsByCode, r) })
	if err != nil && (ctx.Err() != nil || c.calls.refusal.inForce()) {
		return err
	}
	if err != nil {
		w.Log().Warn(err.Error() + "; today's errors are not shown")
	}
	return c.readWeek(ctx, w)
}

func tallyOf(title string, d sources.DayUsage) sources.Tally {
	t := sources.Tally{Name: title, AsOf: d.AsOf}
	for _, count := range d.Counts {
		switch meaning := codeMeanings[count.Name]; {
		case count.Name == "":
			count.Name = "unnamed"
		case count.Name == d.Us:
			count.Name += " (us)"
		case meaning != "" && d.Kind == sources.ErrorsByCode:
			count.Name += " " + meaning
		}
		t.Counts = append(t.Counts, count)
	}
	return t
}

func (c *client) usage() sources.Usage {
	running, most := c.jobs.Usage()
	exported, today := c.exports.today(), quotaDay(c.gate.Now())
	days, shared := c.history.view()
	users, codes := tallyOf("Calls by user", c.history.latest(sources.CallsByUser, today)), tallyOf("Errors by code", c.history.latest(sources.ErrorsByCode, today))
	b := &c.calls
	b.mu.Lock()
	defer b.mu.Unlock()
	count := b.count
	if count.Day == "" && c.Memory != nil {
		count = sources.Recall(c.Memory, callsMemory, count)
	}
	var calls int64
	if count.Day == today {
		calls = count.Calls
	}
	return sources.Usage{
		Gauges: []sources.Gauge{
			{Name: "Calls today", Used: calls, Limit: c.dailyCalls, Daily: true},
			{Name: "Exports today", Used: exported, Limit: c.dailyBytes, Bytes: true, Daily: true},
			{Name: "Export queue", Used: int64(running), Limit: int64(most)},
		},
		Resets:  c.nextReset(),
		Tallies: []sources.Tally{users, codes},
		Days:    days, Shared: shared,
	}
}

var codeMeanings = map[string]string{
	string(codeTokenInvalid): "bad token", string(codeTokenExpired): "old token", string(codeAccessDenied): "denied", string(codeRateLimit): "rate",
	string(codeDailyCalls): "daily calls", string(codeConcurrency): "concurrency", string(codeExportLimit): "export limit",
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
