package marketo_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
)

// wantTruePrice quotes a sync, runs it, and compares the two.
func (a *account) wantTruePrice(when string) sync.Quote {
	a.tb.Helper()
	a.Stats() // It starts the counts anew.
	quotes := a.Price()
	for _, q := range quotes {
		if q.Err != nil {
			a.tb.Fatal(q.Err)
		}
	}
	q, before, began := sync.Total(quotes), a.Stats(), a.clock.Now()
	if before.Steps["create.json"]+before.Steps["enqueue.json"] > 0 {
		a.tb.Fatalf("%s: pricing made an export", when)
	}
	a.MustSync()
	after := a.Stats()
	exports, calls, bytes := len(after.Exports), after.Calls, int64(0)
	for _, e := range after.Exports {
		bytes += int64(e.Bytes)
	}
	size := "unknown"
	if q.Bytes != nil {
		size = fmt.Sprint(*q.Bytes)
	}
	a.tb.Logf("%s: quoted %d exports, %d calls, %s bytes, %s; took %d, %d, %d, %s; pricing took %d calls",
		when, q.Exports, q.Calls, size, q.Ends.Sub(began), exports, calls, bytes, a.clock.Now().Sub(began), before.Calls)
	if math.Abs(float64(q.Exports-exports)) > float64(exports)/4 {
		a.tb.Errorf("%s: quoted %d exports, and %d followed", when, q.Exports, exports)
	}
	return q
}

func TestPriceIsWhatFollows(t *testing.T) {
	for _, streams := range []string{"activities", "leads", "leads, all_leads: true", "[leads, activities, deleted_leads, program_members, 'custom_*', programs]"} {
		t.Run(streams, func(t *testing.T) {
			a := newAccount(t, sim.Options{}, sim.Generate(days(100)), "start_date: 40d, streams: "+streams)
			a.wantTruePrice("fresh")
			a.wantTruePrice("after a sync")
			a.clock.Advance(2 * day)
			a.wantTruePrice("two days on")
			a.set("start_date: 110d, streams: " + streams)
			a.wantTruePrice("with an earlier start")
			a.Options.RestartBackfill = true
			a.wantTruePrice("restarted")
		})
	}
}

func TestPriceAllowsForASmallBudget(t *testing.T) {
	for _, start := range []string{"5d", "30d"} {
		t.Run(start, func(t *testing.T) {
			const keys = "streams: activities, max_daily_export_mb: 0.1, start_date: "
			fake := clocktest.New(t0).SkipWaits(t, 2*day)
			a := serve(t, fake, sim.New(sim.Options{Clock: fake}, sim.Generate(days(60))), keys+start)
			a.clock, a.Options.WaitForBudget = fake, true
			a.wantTruePrice("fresh")
			a.set(keys + "60d")
			q := a.wantTruePrice("with an earlier start")
			if off := q.Ends.Sub(fake.Now()).Abs(); q.Resets == 0 || off > day+time.Hour {
				t.Errorf("quoted %d resets and an end at %s; it came at %s", q.Resets, q.Ends, fake.Now())
			}
		})
	}
}
