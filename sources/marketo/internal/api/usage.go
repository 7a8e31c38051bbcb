package api

import (
	"context"

	"tapdeck/sources"
)

type errorCount struct {
	Code  Code  `json:"errorCode"`
	Count int64 `json:"count"`
}

// RefreshUsage reads today's calls by user and errors by code, and the last seven days' once a day.
func (c *Client) RefreshUsage(ctx context.Context, w sources.Watcher) error {
	if err := c.refreshCalls(ctx, w, func() bool { return true }); err != nil {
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
		switch meaning := CodeMeanings[count.Name]; {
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

// Usage is what has been used of the limits on calls. It makes no call.
func (c *Client) Usage() sources.Usage {
	today := QuotaDay(c.gate.Now())
	days, shared := c.history.view()
	users, codes := tallyOf("Calls by user", c.history.latest(sources.CallsByUser, today)), tallyOf("Errors by code", c.history.latest(sources.ErrorsByCode, today))
	b := c.calls
	b.mu.Lock()
	defer b.mu.Unlock()
	count := b.count
	if count.Day == "" && c.memory != nil {
		count = sources.Recall(c.memory, callsMemory, count)
	}
	var calls int64
	if count.Day == today {
		calls = count.Calls
	}
	return sources.Usage{
		Gauges: []sources.Gauge{
			{Name: "Calls today", Used: calls, Limit: c.config.DailyCalls, Daily: true},
		},
		Resets:  c.NextReset(),
		Tallies: []sources.Tally{users, codes},
		Days:    days, Shared: shared,
	}
}

// CodeMeanings are short names for the codes in usage reports.
var CodeMeanings = map[string]string{
	string(CodeTokenInvalid): "bad token", string(CodeTokenExpired): "old token", string(CodeAccessDenied): "denied", string(CodeRateLimit): "rate",
	string(CodeDailyCalls): "daily calls", string(CodeConcurrency): "concurrency", string(CodeExportLimit): "export limit",
}
