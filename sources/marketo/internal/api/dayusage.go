package api

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/sources"
)

// weekMemory is the quota day on which the last seven days were asked for.
const weekMemory = "week"

// usageHistory is Marketo's own counts, from this run and earlier ones.
type usageHistory struct {
	mu     sync.Mutex
	days   []sources.DayUsage
	shared sources.SharedRate
	// today has this run's latest reading of each of today's reports, whatever date Marketo gave it.
	today map[sources.Counted]sources.DayUsage
	// earlier is the reading that the other users' rate is measured from.
	earlier sources.DayUsage
}

// usage is one day of any of the four reports under /stats.
type usage struct {
	Date   string       `json:"date"`
	Total  int64        `json:"total"`
	Users  []userCalls  `json:"users"`
	Errors []errorCount `json:"errors"`
}

func (u usage) day() (day string, dated bool) {
	day = u.Date[:min(len(u.Date), len(time.DateOnly))]
	_, err := time.Parse(time.DateOnly, day)
	return day, err == nil
}

func (c *Client) dayUsage(kind sources.Counted, day string, u usage) sources.DayUsage {
	d := sources.DayUsage{Day: day, Kind: kind, AsOf: c.clock.Now()}
	counts, unnamed := map[string]int64{}, u.Total
	add := func(name string, count int64) string {
		name = strings.ToValidUTF8(secret.Conceal(name), "")
		counts[name], unnamed = counts[name]+count, unnamed-count
		return name
	}
	if kind == sources.CallsByUser {
		for _, user := range u.Users {
			if name := add(user.User, user.Count); c.token.isUs(user) {
				d.Us = name
			}
		}
	} else {
		for _, e := range u.Errors {
			add(string(e.Code), e.Count)
		}
	}
	add("", max(unnamed, 0))
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			d.Counts = append(d.Counts, sources.Count{Name: name, Count: counts[name]})
		}
	}
	slices.SortStableFunc(d.Counts, func(a, b sources.Count) int { return cmp.Compare(b.Count, a.Count) })
	return d
}

func (c *Client) keep(d sources.DayUsage) {
	c.history.mu.Lock()
	defer c.history.mu.Unlock()
	c.history.days = sources.WithDay(c.history.days, d)
	if c.keepUsage != nil {
		c.keepUsage(d)
	}
}

// keepToday takes the result of one of today's reports, which is empty if nothing was counted.
func (c *Client) keepToday(kind sources.Counted, result []usage) {
	var latest usage
	if len(result) > 0 {
		latest = result[len(result)-1]
	}
	day, dated := latest.day()
	if !dated {
		day = QuotaDay(c.gate.Now())
	}
	d, h := c.dayUsage(kind, day, latest), c.history
	// A day's counts only grow, so an empty reply must not wipe them.
	if earlier := h.latest(kind, day); len(result) == 0 && earlier.Day == day && earlier.Total() > 0 {
		return
	}
	c.keep(d)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.today[kind] = d
	if kind == sources.CallsByUser {
		h.measureOthers(d)
	}
}

// latest is this run's reading or else an earlier run's of that day. It is zero without either.
func (h *usageHistory) latest(kind sources.Counted, day string) sources.DayUsage {
	h.mu.Lock()
	defer h.mu.Unlock()
	d, read := h.today[kind]
	if at := slices.IndexFunc(h.days, func(d sources.DayUsage) bool { return d.Kind == kind && d.Day == day }); !read && at >= 0 {
		return h.days[at]
	}
	return d
}

// measureOthers needs the lock.
func (h *usageHistory) measureOthers(d sources.DayUsage) {
	apart := d.AsOf.Sub(h.earlier.AsOf)
	if h.earlier.Day == d.Day {
		if apart.Abs() < usageMinAge {
			return
		}
		// Without our own user's name, our calls would pass for the others'.
		h.shared.Others = 0
		if d.Us != "" {
			h.shared.Others = max(float64(d.Total()-d.Ours()-h.earlier.Total()+h.earlier.Ours())/apart.Seconds(), 0)
		}
	}
	h.earlier = d
}

var namedLimit = regexp.MustCompile(`'(\d{1,6})' exceeded with ?in '([\d.]{1,8})' sec`)

// noteLimit learns the rate limit from the message of code 606, as no endpoint gives it.
func (h *usageHistory) noteLimit(message string) {
	if parts := namedLimit.FindStringSubmatch(message); parts != nil {
		calls, _ := strconv.Atoi(parts[1])
		per, _ := time.ParseDuration(parts[2] + "s")
		h.mu.Lock()
		defer h.mu.Unlock()
		h.shared.Limit = sources.Rate{Calls: calls, Per: per}
	}
}

func (h *usageHistory) view() ([]sources.DayUsage, sources.SharedRate) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.days, h.shared
}

// Recap completes the counts after a run, unless that had no need of Marketo or left no calls to spare.
func (c *Client) Recap(ctx context.Context, w sources.Watcher, refused bool) error {
	b := c.calls
	b.mu.Lock()
	spare := !b.readAt.IsZero() && !b.usageHidden && b.count.Calls+usageMinCalls <= c.config.DailyCalls
	b.mu.Unlock()
	switch {
	case !spare || b.refusal.inForce():
		return nil
	case refused:
		if err := c.readStats(ctx, w, "usage.json", func(r []usage) { c.keepToday(sources.CallsByUser, r) }); err != nil {
			return err
		}
		if err := c.readStats(ctx, w, "errors.json", func(r []usage) { c.keepToday(sources.ErrorsByCode, r) }); err != nil {
			return err
		}
	}
	return c.readWeek(ctx, w)
}

// readWeek reads the last seven days once a quota day, if there is a file to keep them.
func (c *Client) readWeek(ctx context.Context, w sources.Watcher) error {
	today := QuotaDay(c.gate.Now())
	if c.keepUsage == nil || sources.Recall(c.memory, weekMemory, "") == today {
		return nil
	}
	for _, report := range []struct {
		name string
		kind sources.Counted
	}{{"usage", sources.CallsByUser}, {"errors", sources.ErrorsByCode}} {
		err := c.readStats(ctx, w, report.name+"/last7days.json", func(result []usage) {
			for _, u := range result {
				if day, dated := u.day(); dated {
					c.keep(c.dayUsage(report.kind, day, u))
				}
			}
		})
		if err := WarnIfRefused(w, err, "the last seven days' "+string(report.kind)+" are not kept"); err != nil {
			return err
		}
	}
	return sources.Remember(ctx, c.memory, weekMemory, today)
}

// readStats soon gives up, because no row depends on it.
func (c *Client) readStats(ctx context.Context, w sources.Watcher, name string, use func([]usage)) error {
	page, err := Fetch[usage](ctx, c, w, Request{Path: "/rest/v1/stats/" + name, Unbudgeted: true, Attempts: 2})
	c.calls.mu.Lock()
	c.calls.count.Calls++
	c.calls.mu.Unlock()
	if err == nil {
		use(page.Result)
	}
	return err
}
