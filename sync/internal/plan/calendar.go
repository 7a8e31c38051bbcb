package plan

import (
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Due is all that an open pass has to read.
func (p *Pass) Due(b *Bookmark) span.Ranges {
	return p.unplanned(b, nil, sources.Incremental).With(p.unplanned(b, nil, sources.Backfill)...).With(b.dueOfRemainder(nil)...)
}

// Calendar plays one source's work forward through its pace and its daily budgets. The zero value is ready to be opened.
type Calendar struct {
	// At is when the exports so far would end, and Allowance what they would leave of that day's quota.
	At time.Time
	Allowance

	now, firstReset, reset time.Time
	waitedFor              int
	pace                   sources.Rate
	// calls are those of the work so far. budget is the daily one for them, if there is any.
	calls  int64
	budget sources.Gauge
}

// Open takes the latest that is known of the source's calls.
func (c *Calendar) Open(now time.Time, pace sources.Rate, usage sources.Usage) {
	c.now, c.At, c.pace, c.firstReset = now, later(c.At, now), pace, usage.Resets
	for _, gauge := range usage.Gauges {
		if gauge.Daily && !gauge.Bytes {
			c.budget = gauge
		}
	}
}

// Meter takes the quota of bytes as it stands. It reports whether this was the first time.
func (c *Calendar) Meter(quota sources.Quota) bool {
	if c.Daily > 0 {
		return false
	}
	c.Allowance, c.reset = Allowance{Daily: max(quota.Daily(), 1), Left: max(quota.Left(), 0)}, quota.Reset()
	return true
}

// Yield lets other work have so many bytes first.
func (c *Calendar) Yield(bytes int64) {
	for bytes > c.Left {
		bytes -= c.Left
		c.awaitReset()
	}
	c.Left -= bytes
}

// Spend adds some work, whose bytes are shared evenly by its exports.
func (c *Calendar) Spend(cost sources.Cost, bytes int64) {
	for range cost.Exports {
		if each := bytes / int64(cost.Exports); c.Daily > 0 {
			for !c.At.Before(c.reset) {
				c.Left, c.reset = c.Daily, c.reset.Add(day)
			}
			if c.Short(each) {
				c.awaitReset()
			}
			c.Left = max(c.Left-each, 0)
		}
		c.At = c.At.Add(cost.Wait / time.Duration(cost.Exports))
	}
	if cost.Exports == 0 {
		c.At = c.At.Add(cost.Wait)
	}
}

// Short means that an export would wait for a reset. What no day could afford goes on one that is as good as fresh.
func (c *Calendar) Short(bytes int64) bool {
	return max(bytes, 1) > c.Left && c.Daily-c.Left > c.Daily/mostWindowsPerQuota
}

func (c *Calendar) awaitReset() {
	c.At, c.Left, c.reset, c.waitedFor = later(c.At, c.reset), c.Daily, c.reset.Add(day), c.waitedFor+1
}

// End adds a stream's calls. It returns when the stream would be done, when all the calls so far would, and how many resets it would have waited for.
func (c *Calendar) End(calls int, exports bool) (at, all time.Time, resets int) {
	c.calls += int64(calls)
	at, lastDay := c.now, c.calls
	if over := c.calls - max(c.budget.Limit-c.budget.Used, 0); c.budget.Limit > 0 && over > 0 {
		resets = int((over + c.budget.Limit - 1) / c.budget.Limit)
		at, lastDay = c.firstReset.Add(time.Duration(resets-1)*day), over-int64(resets-1)*c.budget.Limit
	}
	// Streams share the pace, so a short one does not wait for those before it.
	at, all = at.Add(c.paced(min(lastDay, int64(calls)))), at.Add(c.paced(lastDay))
	if exports {
		return later(at, c.At), all, max(resets, c.waitedFor)
	}
	return at, all, resets
}

func (c *Calendar) paced(calls int64) time.Duration {
	if c.pace.Calls == 0 {
		return 0
	}
	return time.Duration(max(calls-1, 0)/int64(c.pace.Calls)) * c.pace.Per
}
