package marketo_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestEveryValueArrivesWhicheverWayEndAtIsRead(t *testing.T) {
	enginetest.Slow(t)
	for _, exclusive := range []bool{false, true} {
		t.Run(fmt.Sprint("exclusive=", exclusive), func(t *testing.T) {
			// With this lag, windows meet at midnight, where each day has a row.
			a := newAccount(t, sim.Options{EndExclusive: exclusive, JobTime: 90 * time.Second, StatusAge: time.Minute}, sim.Generate(days(40)),
				"start_date: 2026-02-01, lag: 12h, max_export_days: 7, streams: [leads, activities]")
			a.MustSync()
			a.wantExact("leads", "activities")
			if stats := a.Stats(); len(stats.Errors) > 0 {
				t.Errorf("the client broke a rule: %v", stats.Errors)
			}
			if got := strings.Count(a.Log(), "do not fit"); got != 1 {
				t.Errorf("%d warnings of misfits, want one for seats_c and none for 40.00 or 12.5", got)
			}
			for _, secret := range []string{sim.ClientSecret, sim.ClientID, "token-"} {
				if strings.Contains(a.Log(), secret) {
					t.Errorf("%q reached the log", secret)
				}
			}
		})
	}
}

func TestLaterRunsFetchOnlyTheTailAndTheGap(t *testing.T) {
	a := newAccount(t, sim.Options{}, sim.Generate(days(50)), "start_date: 40d, streams: activities")
	want := func(exports string) {
		t.Helper()
		a.MustSync()
		if got := windows(a.Stats().Exports); got != exports {
			t.Errorf("exports: %s\nwant:    %s", got, exports)
		}
	}
	const quick = "poll_interval: 1s, export_jobs: 1, streams: activities, "
	a.set(quick + "start_date: 40d")
	want("createdAt -1..0, createdAt -32..-1, createdAt -40..-32")
	want("createdAt 0..0, createdAt -7..0") // The day's look back.
	want("createdAt 0..0")
	a.set(quick + "start_date: 55d")
	want("createdAt 0..0, createdAt -55..-40")
	a.wantExact("activities")
}

func TestEndDateIncludesItsDayAndNoMore(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, activities], end_date: 2026-03-17")
	a.MustSync()
	a.WantRows("marketo_activities", a.truth("activities", span.Range{To: time.Date(2026, 3, 18, 0, 0, 0, 0, time.UTC)}))
	a.wantExact("leads")
}

func TestStartDateTomorrowExportsNothing(t *testing.T) {
	a := newAccount(t, sim.Options{}, sim.Generate(days(2)), "start_date: 2026-03-21, streams: [leads, activities]")
	a.MustSync()
	if created := a.Stats().Steps["create.json"]; created != 0 {
		t.Errorf("%d exports were created", created)
	}
}

func TestAttributionWindowIsReadAgainOnceADay(t *testing.T) {
	a := small(t, sim.Options{}, "leads, attribution_window: 3d, poll_interval: 1s")
	a.MustSync()
	a.clock.Advance(25 * time.Hour)
	a.Stats()
	a.MustSync()
	if got := windows(a.Stats().Exports); got != "updatedAt -3..1" {
		t.Errorf("after a day: %s", got)
	}
	a.MustSync()
	if got := windows(a.Stats().Exports); got != "updatedAt 1..1" {
		t.Errorf("on the same day: %s", got)
	}
}

func TestWrongSecretNamesTheSetting(t *testing.T) {
	a := small(t, sim.Options{}, "leads")
	a.Configure(fmt.Sprintf("sources: {marketo: {endpoint: %q, client_id: %s, client_secret: not-the-secret}}", a.url+"/rest/", sim.ClientID))
	a.WantFailure("Bad client credentials", "client_secret")
	if strings.Contains(a.Log(), "not-the-secret") {
		t.Error("the secret reached the log")
	}
	enginetest.WantWords(t, a.Log(), "/identity/oauth/token", "status=401")
}
