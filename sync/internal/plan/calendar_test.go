package plan_test

import (
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// halfSpent has 500 of 1,000 bytes left until 11 March.
type halfSpent struct{ sources.Quota }

func (halfSpent) Daily() int64     { return 1000 }
func (halfSpent) Left() int64      { return 500 }
func (halfSpent) Reset() time.Time { return march(11) }

func TestExportsWaitForAResetWhenTheQuotaIsShort(t *testing.T) {
	for _, c := range []struct {
		exports, resets int
		ahead           int64
		end             time.Time
	}{
		{exports: 2, end: march(10).Add(2 * time.Hour)},
		{exports: 3, resets: 1, end: march(11).Add(time.Hour)},
		{exports: 7, resets: 2, end: march(12).Add(time.Hour)},
		{exports: 2, ahead: 600, resets: 1, end: march(11).Add(2 * time.Hour)},
	} {
		var calendar plan.Calendar
		calendar.Open(march(10), sources.Rate{}, sources.Usage{})
		calendar.Meter(halfSpent{})
		calendar.Yield(c.ahead)
		calendar.Spend(sources.Cost{Exports: c.exports, Wait: time.Duration(c.exports) * time.Hour}, 250*int64(c.exports))
		end, _, resets := calendar.End(0, true)
		want(t, "end", end, c.end)
		want(t, "resets", resets, c.resets)
	}
}

func TestCallsKeepToThePaceAndTheDailyBudget(t *testing.T) {
	var calendar plan.Calendar
	usage := sources.Usage{Resets: march(11), Gauges: []sources.Gauge{{Daily: true, Used: 40, Limit: 100}}}
	calendar.Open(march(10), sources.Rate{Calls: 10, Per: time.Minute}, usage)
	end, _, _ := calendar.End(60, false)
	want(t, "end within the budget", end, march(10).Add(5*time.Minute))
	end, _, resets := calendar.End(111, false)
	want(t, "end beyond it", end, march(12).Add(time.Minute))
	want(t, "resets", resets, 2)
}
