package marketo_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/span"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

// wantTrueEstimate estimates a sync, runs it, and compares the two.
func (a *account) wantTrueEstimate(when string) sync.Estimate {
	a.tb.Helper()
	a.Stats() // It starts the counts anew.
	estimates := a.Estimate()
	for _, q := range estimates {
		if q.Err != nil {
			a.tb.Fatal(q.Err)
		}
	}
	q, before, began := sync.Total(estimates), a.Stats(), a.clock.Now()
	if before.Steps["create.json"]+before.Steps["enqueue.json"] > 0 {
		a.tb.Fatalf("%s: estimating made an export", when)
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
	a.tb.Logf("%s: estimated %d exports, %d calls, %s bytes, %s; took %d, %d, %d, %s; estimating took %d calls",
		when, q.Exports, q.Calls, size, q.Ends.Sub(began), exports, calls, bytes, a.clock.Now().Sub(began), before.Calls)
	if math.Abs(float64(q.Exports-exports)) > float64(exports)/4 {
		a.tb.Errorf("%s: estimated %d exports, and %d followed", when, q.Exports, exports)
	}
	if over := q.Calls - calls; over > calls/3 || (-over > calls/3 && !q.MoreCalls) {
		a.tb.Errorf("%s: estimated %d calls, and %d followed", when, q.Calls, calls)
	}
	// Less is within the swing of a single day.
	const telling = 100_000
	if q.Bytes != nil && bytes > telling && math.Abs(float64(*q.Bytes-bytes)) > float64(bytes)/2 {
		a.tb.Errorf("%s: estimated %d bytes, and %d followed", when, *q.Bytes, bytes)
	}
	return q
}

func TestEstimateIsWhatFollows(t *testing.T) {
	enginetest.Slow(t)
	for _, streams := range []string{"activities", "leads", "leads, all_leads: false", "opportunity_roles", "program_costs", "designer_emails", "[leads, activities, deleted_leads, program_members, 'custom_*', programs]"} {
		t.Run(streams, func(t *testing.T) {
			a := newAccount(t, sim.Options{}, sim.Generate(days(100)), "start_date: 40d, streams: "+streams)
			a.wantTrueEstimate("fresh")
			a.wantTrueEstimate("after a sync")
			a.clock.Advance(2 * day)
			a.wantTrueEstimate("two days on")
			a.set("start_date: 110d, streams: " + streams)
			a.wantTrueEstimate("with an earlier start")
			a.Options.RestartBackfill = true
			a.wantTrueEstimate("restarted")
		})
	}
}

func TestSharedExportsAreEstimatedOnceAndInTurn(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, sim.Options{JobTime: 5 * time.Minute}, sim.Generate(days(100)), "streams: [companies, sales_persons]")
	for _, alone := range []string{"sales_persons", "companies"} {
		a.set("streams: [companies, sales_persons]")
		a.Stats()
		a.MustSync()
		var bytes int64
		for _, e := range a.Stats().Exports {
			bytes += int64(e.Bytes)
		}
		for _, streams := range []string{"[companies, sales_persons]", alone} {
			a.set("streams: " + streams)
			q := sync.Total(a.Estimate())
			if takes := q.Ends.Sub(a.clock.Now()); q.Exports != 4 || q.Bytes == nil || *q.Bytes > bytes || *q.Bytes < bytes/2 || takes < 20*time.Minute || takes > 25*time.Minute {
				t.Errorf("%s took %d bytes, and is estimated at %+v", streams, bytes, q)
			}
		}
	}
}

func TestEstimateExpectsAMissingFilterToStayMissing(t *testing.T) {
	enginetest.Slow(t)
	for _, stream := range []string{"leads", "'custom_*'"} {
		a := newAccount(t, sim.Options{}, sim.Generate(days(200)), "start_date: 2d, streams: "+stream)
		a.Inject(code("create.json", "1035", "Unsupported filter type for target subscription", 1))
		a.MustSync()
		a.clock.Advance(8 * day)
		if q := a.Estimate()[0]; q.Exports < 7 || q.Bytes == nil {
			t.Errorf("%s: with the filter due to be tried again, estimated %+v", stream, q)
		}
		a.MustSync()
		a.clock.Advance(day)
		a.wantTrueEstimate("once the filter has worked")
	}
}

func TestEstimateAllowsForASmallBudget(t *testing.T) {
	enginetest.Slow(t)
	for _, start := range []string{"5d", "30d"} {
		t.Run(start, func(t *testing.T) {
			const keys = "streams: activities, max_daily_export_mb: 0.1, start_date: "
			fake := clocktest.New(t0).SkipWaits(t, 2*day)
			// The days are alike and go on through the test. After an empty one, the count depends on which running export ends first.
			data := sim.Generate(days(60))
			for i := range data.Activities {
				data.Activities[i].At = t0.Add(66*day/time.Duration(len(data.Activities))*time.Duration(i) - 60*day).Truncate(time.Second)
				data.Activities[i].Attributes = data.Activities[0].Attributes
			}
			a := serve(t, fake, sim.New(sim.Options{Clock: fake}, data), keys+start)
			a.clock, a.Options.WaitForBudget = fake, true
			a.wantTrueEstimate("fresh")
			a.set(keys + "60d")
			q := a.wantTrueEstimate("with an earlier start")
			if off := q.Ends.Sub(fake.Now()).Abs(); q.Resets == 0 || off > time.Hour {
				t.Errorf("estimated %d resets and an end at %s; it came at %s", q.Resets, q.Ends, fake.Now())
			}
		})
	}
}

func TestEstimateWithoutTheFeedHasNoSize(t *testing.T) {
	a := small(t, sim.Options{Denied: []string{"Read-Only Activity"}}, "[leads, activities]")
	if estimates := a.Estimate(); estimates[0].Bytes != nil || !estimates[0].MoreExports || estimates[1].Err == nil {
		t.Errorf("estimated %+v", estimates)
	}
}

func TestARunningEngineEstimatesWhatIsProposed(t *testing.T) {
	a := newAccount(t, sim.Options{}, sim.Generate(days(70)), "start_date: 70d, streams: activities")
	a.MustSync()
	ctx, quit := context.WithCancel(t.Context())
	defer quit()
	a.Options.Continuous = true
	engine, _ := a.Start(ctx)
	for s := engine.Snapshot().Streams[0]; s.State != sync.Done; s = engine.Snapshot().Streams[0] {
		time.Sleep(time.Millisecond)
		if s.State == sync.Failed {
			t.Fatal(s.Failure)
		}
	}
	week := span.Range{From: t0.Add(-30 * day), To: t0.Add(-23 * day)}
	some, err := engine.Estimate(t.Context(), "marketo_activities", sync.Proposal{Refetch: week})
	if err != nil || some.Exports != 1 || some.Calls != 10 || some.Ranges.Length() != week.Length() {
		t.Fatalf("a week: %+v, %v", some, err)
	}
	all, err := engine.Estimate(t.Context(), "marketo_activities", sync.Proposal{Restart: true})
	if err != nil || all.Exports != 4 || *all.Bytes / *some.Bytes != 10 {
		t.Errorf("all: %+v, %v", all, err)
	}
	if gaps := engine.Snapshot().Streams[0].Timeline; len(gaps.Gaps)+len(gaps.Again) > 0 {
		t.Errorf("estimating changed the timeline to %+v", gaps)
	}
}

func TestASampleSizesAnAccountYoungerThanItsStart(t *testing.T) {
	spec := days(20)
	spec.ActivitiesPerDay = 1000
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "start_date: 90d, streams: activities")
	if q := a.wantTrueEstimate("fresh"); q.Bytes == nil {
		t.Errorf("want a size: %+v", q)
	}
}
