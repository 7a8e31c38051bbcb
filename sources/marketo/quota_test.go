package marketo_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

// midnight is the first reset after t0.
var midnight = time.Date(2026, 3, 21, 5, 0, 0, 0, time.UTC)

// syncUntilQuota makes a pass and returns the streams that a budget stopped.
func (a *account) syncUntilQuota() []sync.StreamStatus {
	a.tb.Helper()
	err := a.Sync()
	incomplete, _ := errors.AsType[*sync.Incomplete](err)
	if err == nil {
		return nil
	} else if incomplete == nil || len(incomplete.Failed) > 0 {
		a.tb.Fatal(err)
	}
	return incomplete.Waiting
}

func charged(exports []sim.Export) (bytes int) {
	for _, e := range exports {
		bytes += e.Bytes
	}
	return bytes
}

func plainDays(n int) *sim.Data {
	spec := days(n)
	spec.Awkward = false
	return sim.Generate(spec)
}

func TestASyncOverSeveralQuotaDaysEndsExactNewestFirst(t *testing.T) {
	enginetest.Slow(t)
	const budget = 100_000
	a := newAccount(t, sim.Options{}, plainDays(50), "start_date: 51d, max_daily_export_mb: 0.1, poll_interval: 1s, streams: [leads, activities, programs]")
	quotaDays := 1
	for ; len(a.syncUntilQuota()) > 0; quotaDays++ {
		a.syncUntilQuota() // The spend survives a restart.
		if spent := charged(a.Stats().Exports); spent > budget*21/20 || spent < budget*3/4 {
			t.Errorf("day %d spent %d of %d bytes", quotaDays, spent, budget)
		}
		for stream, key := range map[string]string{"leads": "id", "activities": "marketoGUID"} {
			a.wantHonestCoverage(stream, key)
			if fetched := a.Coverage("marketo_" + stream); len(fetched) > 0 && fetched[len(fetched)-1].To.Before(t0.Add(-time.Hour)) {
				t.Errorf("%s holds %v, not the newest", stream, fetched)
			}
		}
		if leads, activities := a.Status("marketo_leads"), a.Status("marketo_activities"); leads.Progress < activities.Progress {
			t.Errorf("leads are listed first, yet at %.2f to %.2f", leads.Progress, activities.Progress)
		}
		a.wantExact("programs")
		a.clock.Advance(day)
		if quotaDays > 10 {
			t.Fatal("it never ends")
		}
	}
	if quotaDays < 3 {
		t.Errorf("it took %d days, too few to test anything", quotaDays)
	}
	a.wantExact("leads", "activities")
}

func TestMarketosOwnRefusalWaitsUntilMidnightAndIsAskedAgain(t *testing.T) {
	enginetest.Slow(t)
	for _, fault := range []sim.Fault{
		code("create", "1029", "Export daily quota 500MB exceeded.", 0),
		code("enqueue", "1029", "Export daily quota exceeded", 0),
		code("status", "607", "Daily quota reached", 0),
	} {
		t.Run(fault.Match, func(t *testing.T) {
			a := newAccount(t, sim.Options{}, plainDays(8), "start_date: 9d, lag: 1d, attribution_window: 0s, max_export_days: 1, export_jobs: 1, poll_interval: 1s, streams: leads")
			fault.Skip, fault.Times = 3, sim.Always
			a.Inject(fault)
			waiting := a.syncUntilQuota()
			if len(waiting) != 1 || waiting[0].Wait.Until.Sub(midnight).Abs() > time.Minute || a.Status("marketo_leads").State != sync.Waiting {
				t.Fatalf("waiting: %+v", waiting)
			}
			if fetched := a.Coverage("marketo_leads").Length(); fetched != 2*day {
				t.Errorf("%s are fetched, want the windows before the refusal", fetched)
			}
			a.ClearFaults()
			a.MustSync()
			a.wantExact("leads")
			if exports := a.Stats().Exports; len(exports) > 11 {
				t.Errorf("exports %s, want nine, and the day of lag again", windows(exports))
			}
		})
	}
}

func TestAWindowLargerThanTheQuotaIsLoadedAndTheNextAreSmaller(t *testing.T) {
	busy := sim.Generate(sim.Spec{From: t0.Add(-3 * day), To: t0, ActivitiesPerDay: 2000})
	a := newAccount(t, sim.Options{}, busy, "start_date: 4d, max_daily_export_mb: 0.2, export_jobs: 1, poll_interval: 1s, streams: activities")
	a.syncUntilQuota()
	if fetched := a.Coverage("marketo_activities").Length(); fetched != day-time.Hour {
		t.Errorf("%s are fetched, want the newest day less its tail", fetched)
	}
	a.Stats()
	a.clock.Advance(day)
	a.syncUntilQuota()
	for _, e := range a.Stats().Exports {
		if e.To.Before(t0) && e.To.Sub(e.From) > day/2 {
			t.Errorf("the next day exported %s", e.To.Sub(e.From))
		}
	}
}

func TestTheCallBudgetCountsOtherIntegrations(t *testing.T) {
	a := newAccount(t, sim.Options{Neighbour: sim.Neighbour{Earlier: 970}}, plainDays(20), "start_date: 21d, max_export_days: 1, max_daily_calls: 1000")
	waiting := a.syncUntilQuota()
	if calls := a.Stats().Calls; len(waiting) == 0 || calls < 20 || calls > 33 {
		t.Fatalf("%d calls of the 30 that were left, and %d streams waiting", calls, len(waiting))
	}
	enginetest.WantWords(t, waiting[0].Wait.Reason, "max_daily_calls", "midnight Central")
}

func TestWaitSleepsThroughTheResetAndThenHourly(t *testing.T) {
	a := small(t, sim.Options{}, "programs")
	a.Inject(code("programs", "607", "", 2))
	a.Options.WaitForBudget = true
	engine, wait := a.Start(t.Context())
	for _, until := range []time.Time{midnight, midnight.Add(time.Hour)} {
		enginetest.Eventually(t, fmt.Sprint("waiting until ", until), func() bool { return engine.Snapshot().Streams[0].Wait.Until.Sub(until).Abs() < 2*time.Minute })
		a.clock.Advance(engine.Snapshot().Streams[0].Wait.Until.Sub(a.clock.Now()))
	}
	if err := wait(); err != nil {
		t.Fatal(err)
	}
	a.wantExact("programs")
}

func TestARestartCancelsTheExportThatIsNoLongerWanted(t *testing.T) {
	enginetest.Slow(t)
	a := small(t, sim.Options{JobTime: 40 * time.Minute}, "leads, export_jobs: 1, poll_interval: 45m")
	ctx, stop := context.WithCancel(t.Context())
	engine, wait := a.Start(ctx)
	enginetest.Eventually(t, "an export is queued", func() bool { return engine.Snapshot().Streams[0].Wait.Cause == "vendor" })
	stop()
	_ = wait()
	a.set("start_date: 6d, streams: leads")
	a.Options.RestartBackfill = true
	a.MustSync()
	a.wantExact("leads")
	if cancelled := a.Stats().Steps["cancel.json"]; cancelled != 1 {
		t.Errorf("%d exports were cancelled", cancelled)
	}
}

func TestAYearTakesThirteenExportsForEachStreamAsEstimated(t *testing.T) {
	enginetest.Slow(t)
	for _, lag := range []string{"1h", "1d"} {
		a := newAccount(t, sim.Options{}, plainDays(365), "start_date: 365d, all_leads: false, streams: [leads, activities], poll_interval: 1s, lag: "+lag)
		estimated := sync.Total(a.Estimate()).Exports
		a.MustSync()
		if exports := a.Stats().Exports; len(exports) != 26 || estimated != 26 {
			t.Errorf("with a lag of %s it estimated %d exports, and made %d: %s", lag, estimated, len(exports), windows(exports))
		}
		a.wantExact("leads", "activities")
	}
}

// BenchmarkYearOfExports reports what 365 days of leads and ten activity types cost.
func BenchmarkYearOfExports(b *testing.B) {
	const jobTime = 400 * time.Millisecond
	for b.Loop() {
		now := time.Now()
		spec := sim.Spec{From: now.AddDate(-1, 0, 0), To: now}
		// Marketo's limits, at the scale of a job that takes five minutes.
		server := sim.New(sim.Options{JobTime: jobTime, StatusAge: jobTime / 5, RateWindow: jobTime / 15}, sim.Generate(spec))
		a := serve(b, clock.Real{}, server, fmt.Sprintf("start_date: 365d, streams: [leads, activities], poll_interval: %s, rate_limit: 100/%dms,"+
			"activity_types: [1, 2, 6, 7, 10, 11, 12, 13, 22, 24]", jobTime/5, (jobTime/15).Milliseconds()+1))
		a.MustSync()
		stats := a.Stats()
		b.ReportMetric(float64(len(stats.Exports)), "exports")
		b.ReportMetric(float64(stats.Calls), "calls")
		b.ReportMetric(float64(len(stats.Errors)), "limits-broken")
		b.ReportMetric(time.Since(now).Seconds()/jobTime.Seconds(), "job-times")
	}
}
