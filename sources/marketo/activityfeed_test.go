package marketo_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/marketo"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

const byFeed = ", activity_feed: true"

// withoutExports is an account whose export quota other integrations have spent.
func withoutExports(t *testing.T, data *sim.Data, keys string) *account {
	a := newAccount(t, sim.Options{}, data, keys)
	a.Inject(code("enqueue.json", "1029", "Export daily quota exceeded", sim.Always))
	return a
}

func TestTheFeedGivesTheRowsOfAnExport(t *testing.T) {
	t.Parallel()
	awkward := func() *sim.Data {
		spec := days(12)
		spec.ActivitiesPerDay = 150
		data := sim.Generate(spec)
		for i, name := range []string{"null", "a, \"b\"\r\nc", "nul\x00led", "007", "Zoë 🎉"} {
			data.Activities = append(data.Activities, sim.Activity{
				GUID: fmt.Sprint("odd", i), Lead: 1, Type: 13, At: t0.Add(-3 * day), TargetName: name,
				Attributes: `{"Z":12345678901234567890,"A \"b\"":1.50,"List":[1,{"k":"é"}],"Off":false,"Link":"<a href=\"/?a=1&b=2\">\\u003c\n\u0001🎉"}`,
			})
		}
		return data
	}
	const keys, all = "start_date: 13d, max_export_days: 4, streams: activities", `SELECT marketo_guid, lead_id, activity_date, activity_type_id, campaign_id,
		quote(primary_attribute_value_id), quote(primary_attribute_value), attributes, action_result FROM marketo_activities ORDER BY 1`
	exported, fed := newAccount(t, sim.Options{}, awkward(), keys), withoutExports(t, awkward(), keys+byFeed)
	exported.MustSync()
	fed.MustSync()
	want, got := exported.Query(all), fed.Query(all)
	if len(want) < 1500 || len(got) != len(want) {
		t.Fatalf("%d rows by the feed and %d by export", len(got), len(want))
	}
	for i := range want {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("the feed gave %q, the export %q", got[i], want[i])
		}
	}
	if exports := fed.Stats().Exports; len(exports) > 0 {
		t.Errorf("it exported %v", exports)
	}
	if got, want := fed.Status("marketo_activities").Columns, exported.Status("marketo_activities").Columns; !slices.Equal(got, want) {
		t.Errorf("the columns are %v, want %v", got, want)
	}
	enginetest.WantWords(t, fed.Log(), "going on through the REST feed, without action_result")
}

func TestAWaitingStreamOffersTheFeedWithItsCost(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	spec := days(30)
	spec.Awkward, spec.ActivitiesPerDay = false, 500
	const keys = "start_date: 30d, max_daily_export_mb: 0.2, poll_interval: 1s, streams: activities"
	a := newAccount(t, sim.Options{}, sim.Generate(spec), keys)
	err := a.Sync()
	if err == nil || a.Stats().Steps["activities.json"] > 0 {
		t.Fatalf("it did not wait for the budget: %v", err)
	}
	offer := a.Status("marketo_activities").Offer
	enginetest.WantWords(t, err.Error(), "activity_feed: true", offer.Text)
	enginetest.WantWords(t, a.Log(), offer.String())
	var offered int
	if _, err := fmt.Sscanf(regexp.MustCompile(`about \d+ calls`).FindString(offer.Text), "about %d", &offered); err != nil {
		t.Fatal(offer.Text)
	}

	a.set(keys + byFeed)
	estimate := a.Estimate()[0]
	a.Stats()
	a.MustSync()
	a.wantExact("activities")
	spent := a.Stats()
	for what, calls := range map[string]int{"offer": offered, "plan": estimate.Calls} {
		if calls < spent.Calls*2/3 || calls > spent.Calls*4/3 {
			t.Errorf("the %s said %d calls, and it took %d", what, calls, spent.Calls)
		}
	}
	if estimate.Exports != len(spent.Exports) || estimate.Resets > 0 {
		t.Errorf("the plan was %+v, and it took %d exports", estimate, len(spent.Exports))
	}
	if offer := a.Status("marketo_activities").Offer; offer.Key != "" {
		t.Errorf("it still offers %v", offer)
	}

	a.clock.Advance(day)
	a.MustSync()
	if spent := a.Stats(); spent.Steps["activities.json"] > 0 || len(spent.Exports) == 0 {
		t.Errorf("with a new day's budget it took %v", spent.Steps)
	}
}

func TestTheFeedGoesOnBehindAStreamThatHasTheBudget(t *testing.T) {
	t.Parallel()
	a := newAccount(t, sim.Options{}, plainDays(50), "start_date: 51d, max_daily_export_mb: 0.03, poll_interval: 1s, streams: [leads, activities]"+byFeed)
	if waiting := a.syncUntilQuota(); len(waiting) != 1 || waiting[0].Name != "marketo_leads" || waiting[0].Offer.Key != "" {
		t.Errorf("waiting: %+v", waiting)
	}
	a.wantExact("activities")
}

func TestTheFeedResumesAndKeepsItsMerges(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	spec := days(3)
	spec.Awkward, spec.ActivitiesPerDay = false, 400
	data := sim.Generate(spec)
	a := withoutExports(t, data, "start_date: 4d, export_jobs: 1, streams: activities"+byFeed)
	winner, loser := data.Leads[0].Record["id"].(int64), data.Leads[1].Record["id"].(int64)
	a.MergeLeads(winner, loser)
	a.clock.Advance(time.Minute)
	if a.SyncWithStops(func() { a.wantHonestCoverage("activities", "marketoGUID") }) == 0 {
		t.Error("the sync was never stopped")
	}
	a.wantExact("activities")
	a.Want("SELECT lead_id, merged_into FROM marketo_merged_leads", fmt.Sprintf("[[%d %d]]", loser, winner))
}

func TestTheFeedKeepsToTheSelectionTheEndAndTheCallBudget(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	spec := days(10)
	spec.Awkward, spec.ActivitiesPerDay = false, 2000
	const keys = "start_date: 2026-03-11, end_date: 2026-03-17, activity_types: [Send Email, 7], streams: activities, max_daily_calls: 30"
	a := withoutExports(t, sim.Generate(spec), keys+byFeed)
	quotaDays := 1
	for ; len(a.syncUntilQuota()) > 0 && quotaDays < 10; quotaDays++ {
		a.clock.Advance(day)
	}
	if quotaDays == 1 {
		t.Error("max_daily_calls did not hold")
	}
	asked := span.Range{From: time.Date(2026, 3, 11, 0, 0, 0, 0, time.UTC), To: time.Date(2026, 3, 18, 0, 0, 0, 0, time.UTC)}
	a.WantRows("marketo_activities", slices.DeleteFunc(a.truth("activities", asked), func(row enginetest.Row) bool {
		return row["activityTypeId"] != int64(6) && row["activityTypeId"] != int64(7)
	}))
}

func TestTheFeedKeepsAStoredResultAndPutsOffTheComparison(t *testing.T) {
	t.Parallel()
	data := plainDays(3)
	data.Activities = append(data.Activities, sim.Activity{GUID: "skipped", Lead: 1, Type: 6, At: t0.Add(-time.Minute), Attributes: "{}", Result: "skipped"})
	a := newAccount(t, sim.Options{}, data, "start_date: 4d, streams: activities"+byFeed)
	a.MustSync()
	a.clock.Advance(day)
	a.Inject(code("enqueue.json", "1029", "Export daily quota exceeded", sim.Always))
	a.MustSync()
	a.wantExact("activities")
	enginetest.WantWords(t, a.Log(), "going on through the REST feed", "left to a sync that has quota")
}

func TestAFeedThatIsTurnedOffIsNotFinished(t *testing.T) {
	t.Parallel()
	const keys = "start_date: 4d, export_jobs: 1, streams: activities"
	a := newAccount(t, sim.Options{}, plainDays(3), keys+byFeed)
	a.Inject(code("enqueue.json", "1029", "Export daily quota exceeded", 2), sim.Fault{Match: "v1/activities.json", Kind: sim.APIError, Skip: 3, Code: "607", Times: 1})
	if len(a.syncUntilQuota()) == 0 {
		t.Fatal("the feed was not stopped")
	}
	a.Stats()
	a.set(keys)
	a.MustSync()
	a.wantExact("activities")
	if a.Stats().Steps["activities.json"] > 0 {
		t.Error("the feed was read")
	}
}

func TestTakingTheOfferFinishesAWaitingStream(t *testing.T) {
	t.Parallel()
	const keys = "start_date: 6d, streams: activities"
	a := withoutExports(t, plainDays(5), keys)
	a.Options.Continuous = true
	ctx, stop := context.WithCancel(t.Context())
	engine, wait := a.Start(ctx)
	status := func() sync.StreamStatus { return enginetest.StreamIn(engine.Snapshot(), "marketo_activities") }
	enginetest.Eventually(t, "an offer", func() bool { return status().State == sync.Waiting && status().Offer.Key == "activity_feed" })
	enginetest.WantWords(t, status().Offer.Text, "one per 300 rows")
	cfg, err := config.Parse([]byte(a.yaml(keys+byFeed)), t.TempDir(), []sources.Connector{marketo.Connector})
	if err != nil {
		t.Fatal(err)
	}
	engine.Reconfigure(sync.Source{Name: "marketo", Settings: cfg.Sources[0].Settings, Open: cfg.Sources[0].Open}, "marketo_activities")
	enginetest.Eventually(t, "the end", func() bool { return status().State == sync.Done })
	stop()
	_ = wait()
	a.wantExact("activities")
}

func TestARowOutOfOrderDoesNotEndTheFeed(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	spec := days(4)
	spec.Awkward, spec.ActivitiesPerDay = false, 700
	const keys = "start_date: 5d, max_export_days: 1, streams: activities" + byFeed
	for _, pageSize := range []string{"300", "50"} {
		a := newAccount(t, sim.Options{ShuffledFeeds: true}, sim.Generate(spec), keys)
		a.behind(keys, withParameter(a, "batchSize", func(string) string { return pageSize }))
		a.Inject(code("enqueue.json", "1029", "Export daily quota exceeded", sim.Always))
		a.MustSync()
		a.wantExact("activities")
	}
}

// withParameter has the simulator see another value of a parameter than was sent.
func withParameter(a *account, name string, change func(string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Has(name) {
			query.Set(name, change(query.Get(name)))
			r.URL.RawQuery = query.Encode()
		}
		a.ServeHTTP(w, r)
	}
}

func TestTheFeedFindsARowThatWasStoredInALaterWindow(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	spec := days(4)
	spec.Awkward, spec.ActivitiesPerDay = false, 1500
	data := sim.Generate(spec)
	data.Activities = append(data.Activities,
		sim.Activity{GUID: "late", Lead: 1, Type: 6, At: t0.Add(-4 * day), Late: 3 * day, Attributes: "{}"},
		sim.Activity{GUID: "before the start", Lead: 1, Type: 6, At: t0.Add(-9 * day), Late: 8 * day, Attributes: "{}"})
	a := withoutExports(t, data, "start_date: 5d, max_export_days: 1, streams: activities"+byFeed)
	a.MustSync()
	a.WantRows("marketo_activities", a.truth("activities", always.Since(t0.Add(-6*day))))
}
