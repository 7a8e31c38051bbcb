package sim

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // For America/Chicago.
)

// limits is what all integrations of the account have used.
type limits struct {
	options *Options
	started time.Time

	open int
	// recent are the accepted calls of the last RateWindow.
	recent []time.Time
	// neighbourCalls counts those that the neighbour has tried.
	neighbourCalls int

	day           string
	calls, errors map[string]int
	bytes         int64
	// past has the counts by date, today's too.
	past map[string]dayCounts
}

var chicago, _ = time.LoadLocation("America/Chicago")

// admit applies the limits on calls.
func (l *limits) admit(now time.Time) (answer reply, refused bool) {
	if l.callsToday() >= l.options.DailyCalls {
		return failure("607", "Daily quota reached"), true
	}
	l.calls[User]++
	switch {
	case l.open > l.options.Concurrency:
		return failure("615", "Concurrent access limit reached"), true
	case !l.withinRate(now):
		return failure("606", fmt.Sprintf("Max rate limit '%d' exceeded with in '%g' secs", l.options.RateLimit, l.options.RateWindow.Seconds())), true
	default:
		return reply{}, false
	}
}

func (l *limits) withinRate(at time.Time) bool {
	for len(l.recent) > 0 && at.Sub(l.recent[0]) > l.options.RateWindow {
		l.recent = l.recent[1:]
	}
	if len(l.recent) >= l.options.RateLimit {
		return false
	}
	l.recent = append(l.recent, at)
	return true
}

func (l *limits) callsToday() int { return l.calls[User] + l.calls[NeighbourUser] }

// catchUp plays out the neighbour's calls since the last request.
func (l *limits) catchUp(now time.Time) {
	l.enterDay(now)
	n := l.options.Neighbour
	for n.Calls > 0 {
		since := time.Duration(l.neighbourCalls) * (l.options.RateWindow / time.Duration(n.Calls))
		at := l.started.Add(n.After + since)
		if at.After(now) || (n.For > 0 && since >= n.For) {
			break
		}
		l.neighbourCalls++
		if l.dayOf(at) == l.day {
			l.calls[NeighbourUser]++
			if !l.withinRate(at) {
				l.errors["606"]++
			}
		}
	}
}

func (l *limits) dayOf(t time.Time) string {
	if l.options.QuotaDay > 0 {
		return fmt.Sprint(int64(t.Sub(l.started) / l.options.QuotaDay))
	}
	return t.In(chicago).Format(time.DateOnly)
}

func (l *limits) enterDay(t time.Time) {
	if day := l.dayOf(t); day != l.day {
		l.day, l.calls, l.errors, l.bytes = day, map[string]int{}, map[string]int{}, 0
		l.past[t.In(chicago).Format(time.DateOnly)] = dayCounts{l.calls, l.errors}
	}
}

// report answers usage.json or errors.json.
func (l *limits) report(now time.Time, counts map[string]int, list, key string) reply {
	return success([]object{dayReport(dateAgo(now, 0), counts, list, key)}, nil)
}

func (l *limits) exportQuotaSpent() (reply, bool) {
	if l.bytes < l.options.DailyBytes {
		return reply{}, false
	}
	return failure("1029", fmt.Sprintf("Export daily quota %dMB exceeded.", l.options.DailyBytes>>20)), true
}

// chargeExport counts a file on the day that its job finished.
func (l *limits) chargeExport(finished time.Time, bytes int) {
	l.enterDay(finished)
	l.bytes += int64(bytes)
}

// handler is nil unless the call asks for a usage report.
func (l *limits) handler(c *call) func() reply {
	switch strings.TrimPrefix(c.URL.Path, "/rest/v1/") {
	case "stats/usage.json":
		return func() reply { return l.report(c.now, l.calls, "users", "userId") }
	case "stats/usage/last7days.json":
		return func() reply { return l.weekReport(c.now, callsOf, "users", "userId") }
	case "stats/errors/last7days.json":
		return func() reply { return l.weekReport(c.now, errorsOf, "errors", "errorCode") }
	case "stats/errors.json":
		return func() reply { return l.report(c.now, l.errors, "errors", "errorCode") }
	default:
		return nil
	}
}
