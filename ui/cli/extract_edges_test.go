package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

// accountWith is an account whose simulator has quirks.
func accountWith(t *testing.T, options marketosim.Options, keys string) *account {
	a := newAccount(t, keys)
	options.Clock = a.clock
	a.server = marketosim.New(options, a.data)
	return a
}

// interrupted stops a command at its nth download.
func (a *account) interrupted(nth int, args ...string) {
	a.t.Helper()
	ctx, interrupt := context.WithCancel(a.t.Context())
	defer interrupt()
	a.seen = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "file.json") {
			nth--
			if nth == 0 {
				interrupt()
			}
		}
	}
	a.runContext(ctx, args...).fails(130)
}

func TestAnExtractCannotSetWhatShapesTheFile(t *testing.T) {
	a := newAccount(t, "streams: [leads], start_date: 9d")
	a.run("sync").succeeds()
	emails := []string{"query", "--format", "csv", "SELECT count(email) FROM marketo_leads"}
	before := a.run(emails...).column(0)[0]
	for _, set := range []string{"exclude_fields=email", "lag=3d"} {
		a.run("extract", "leads", "--set", set).fails(2, "only the config")
	}
	if after := a.run(emails...).column(0)[0]; after != before || before == "0" {
		t.Errorf("%s emails became %s", before, after)
	}
	a.run("status", "--check").succeeds()
}

func TestAFreshExtractLeavesOutLeadsThatWereDeletedOrChangedSince(t *testing.T) {
	a := newAccount(t, "")
	ask := []string{"extract", "leads", "--since", dayAgo(50).Format(time.DateOnly), "--until", dayAgo(2).Format(time.DateOnly), "--format", "csv"}
	before := a.run(ask...).column(0)
	var deleted, changed int64
	_, _ = fmt.Sscan(before[0]+" "+before[1], &deleted, &changed)
	a.clock.Advance(time.Hour)
	a.server.DeleteLead(deleted)
	a.server.SetCustomField(changed, "firstName", "Changed")
	if got := a.run(append(ask, "--fresh")...).column(0); !slices.Equal(got, before[2:]) {
		t.Errorf("%d leads, want %d", len(got), len(before)-2)
	}
}

func TestAFreshExtractCarriesOnAndThenBeginsAnew(t *testing.T) {
	a := newAccount(t, "max_export_days: 10, export_jobs: 1")
	ask := []string{"extract", "leads", "--since", dayAgo(59).Format(time.DateOnly), "--until", dayAgo(2).Format(time.DateOnly), "--format", "csv", "--fresh"}
	want := a.run(ask...).column(0)
	a.server.Stats()
	a.interrupted(5, ask...)
	for range 2 {
		a.clock.Advance(20 * time.Hour)
		if got := a.run(ask...).column(0); !slices.Equal(got, want) {
			t.Errorf("%d leads, want %d", len(got), len(want))
		}
		var exported time.Duration
		for _, e := range a.server.Stats().Exports {
			exported += e.To.Sub(e.From)
		}
		if days := exported.Round(24*time.Hour) / (24 * time.Hour); days != 58 {
			t.Errorf("58 days took exports of %v", exported)
		}
	}
}

func TestAnExtractThatResumesAnOldReadSaysSoAndAFreshOneDoesNotResumeIt(t *testing.T) {
	a := newAccount(t, "")
	ask := []string{"extract", "program_members", "--format", "csv"}
	a.interrupted(1, ask...)
	a.clock.Advance(30 * time.Hour)
	enginetest.WantWords(t, a.run(ask...).succeeds().errors, "as they were then")
	a.clock.Advance(30 * time.Hour)
	a.interrupted(1, ask...)
	a.server.Edit(func(d *marketosim.Data) { d.ProgramMembers = d.ProgramMembers[1:] })
	if got := a.run(append(ask, "--fresh")...).column(0); len(got) != len(a.data.ProgramMembers) {
		t.Errorf("%d members, want %d", len(got), len(a.data.ProgramMembers))
	}
}

func TestWithoutTheChangeFilterAnExtractUsesTheSyncsRoundAndSaysItsAge(t *testing.T) {
	a := accountWith(t, marketosim.Options{NoUpdatedAt: true}, "streams: [leads]")
	a.run("sync").succeeds()
	for _, wait := range []time.Duration{3 * time.Hour, 30 * time.Hour} {
		a.clock.Advance(wait)
		a.server.Stats()
		r := a.run("extract", "leads", "--since", "70d", "--format", "csv")
		again := slices.ContainsFunc(a.server.Stats().Exports, func(e marketosim.Export) bool { return e.From.Before(dayAgo(1)) })
		if old := wait > 24*time.Hour; again != old || strings.Contains(r.lastLine(), "as of") == old || len(r.column(0)) != len(a.server.LeadIDs()) {
			t.Errorf("after %v, read again: %v; %s", wait, again, r.lastLine())
		}
	}
}

func TestAnExtractFailsIfAListThatTheFileHasIsNotFound(t *testing.T) {
	for stream, path := range map[string]string{"forms": "forms.json", "program_tokens": "tokens.json", "program_members": "programs.json"} {
		a := newAccount(t, "")
		ask := []string{"extract", stream, "--format", "csv"}
		want := a.run(ask...).column(0)
		a.clock.Advance(30 * time.Hour)
		a.server.Inject(marketosim.Fault{Match: path, Kind: marketosim.APIError, Code: "702", Times: marketosim.Always})
		a.run(ask...).fails(1, "did not answer for all")
		a.server.ClearFaults()
		if got := a.run(ask...).column(0); !slices.Equal(got, want) {
			t.Errorf("%s has %d rows, want %d", stream, len(got), len(want))
		}
	}
}

func TestAnExtractWarnsOnlyOfItsOwnExpiredDays(t *testing.T) {
	a := newAccount(t, "")
	enginetest.WantWords(t, a.run("extract", "deleted_leads", "--since", "30d").succeeds().errors, "no longer keeps marketo_deleted_leads")
	if r := a.run("extract", "deleted_leads", "--since", "3d").succeeds(); strings.Contains(r.errors, "no longer keeps") {
		t.Error(r.errors)
	}
}

// pendoDesk has 40 days of Pendo. The function that it returns sets the source's other keys.
func pendoDesk(t *testing.T) (*desk, func(keys string)) {
	d := newDesk(t)
	d.pendo = pendosim.New(pendosim.Options{Clock: d.clock}, pendosim.Generate(pendosim.Spec{From: t0.AddDate(0, 0, -40), To: t0, EventsPerDay: 10, Visitors: 20}))
	server := httptest.NewServer(d.pendo)
	t.Cleanup(server.Close)
	return d, func(keys string) {
		d.configure(fmt.Sprintf("sources: {pendo: {endpoint: %q, integration_key: %s, backfill_window: 30d, %s}}", server.URL, pendosim.IntegrationKey, keys))
	}
}

func TestAnEarlierStartChecksExtractedEventsThatWereRetaggedMeanwhile(t *testing.T) {
	enginetest.Slow(t)
	d, configure := pendoDesk(t)
	configure("streams: [page_events], start_date: 5d")
	d.run("extract", "page_events", "--since", "41d").succeeds()
	d.run("sync").succeeds()
	d.clock.Advance(time.Hour)
	page := d.pendo.Truth("pageEvents")[0]["pageId"].(string)
	d.pendo.BeginRetag(pendosim.Pages, page)
	d.pendo.FinishRetag(pendosim.Pages, page, func(old []pendosim.Record) []pendosim.Record { return old[len(old)/4:] })
	d.clock.Advance(time.Hour)
	d.run("sync").succeeds()
	configure("streams: [page_events], start_date: 42d")
	d.run("sync", "--accept-deletions").succeeds()
	if got, want := d.run("query", "--format", "csv", "SELECT count(*) FROM pendo_page_events").column(0)[0], fmt.Sprint(len(d.pendo.Truth("pageEvents"))); got != want {
		t.Errorf("%s rows, want %s", got, want)
	}
}

func TestAWiderExtractOfVisitorsLeavesTheSyncInAgreement(t *testing.T) {
	for _, narrowed := range []string{"anonymous_visitors: false", "app_ids: [-323232]"} {
		d, configure := pendoDesk(t)
		old := pendosim.Record{"auto": pendosim.Record{"lastupdated": dayAgo(9).UnixMilli()}}
		d.pendo.Add("visitors", pendosim.Record{"visitorId": "_PENDO_T_x", "appId": 77, "metadata": old})
		configure("streams: [visitors], " + narrowed)
		d.run("sync").succeeds()
		stored := len(d.run("query", "--format", "csv", "SELECT visitor_id FROM pendo_visitors").column(0))
		if got, want := len(d.run("extract", "visitors", "--format", "csv").column(0)), len(d.pendo.Truth("visitors")); got != want || stored == want {
			t.Errorf("%s: %d visitors after %d, want %d", narrowed, got, stored, want)
		}
		enginetest.WantWords(t, d.run("verify").succeeds().lastLine(), "1 stream agrees")
	}
}

func TestAFirstExtractOverTheDatabaseToBeSpendsNothing(t *testing.T) {
	a := newAccount(t, "")
	a.run("extract", "activities", "--output", a.path("tapdeck.db"), "--format", "csv").fails(2, "the database itself")
	if exports := a.server.Stats().Exports; len(exports) > 0 {
		t.Errorf("it took %+v", exports)
	}
}

func TestAnExtractDoesNotRelyOnATableThatWasEditedByHand(t *testing.T) {
	a := newAccount(t, "streams: [activities, program_members], start_date: "+dayAgo(20).Format(time.DateOnly))
	a.run("sync").succeeds()
	enginetest.Exec(t, a.path("tapdeck.db"), "DELETE FROM marketo_activities WHERE activity_type_id IN (1, 11); DELETE FROM marketo_program_members WHERE lead_id % 2 = 0")
	a.wantActivities(10, 5, 11)
	if got := a.run("extract", "program_members", "--format", "csv").column(1); len(got) != len(a.data.ProgramMembers) {
		t.Errorf("%d members, want %d", len(got), len(a.data.ProgramMembers))
	}
	a.run("status", "--check").fails(5, "marketo_activities was edited")
	a.wantSynced(dayAgo(20), nil)
	a.run("status", "--check").succeeds()
}

func TestWithoutTheChangeFilterAWiderExtractStillRefreshesWhatIsOld(t *testing.T) {
	a := accountWith(t, marketosim.Options{NoUpdatedAt: true}, "streams: [leads]")
	a.run("extract", "leads", "--since", "70d", "--format", "csv").succeeds()
	a.server.SetCustomField(a.server.LeadIDs()[0], "notes_c", "meanwhile")
	a.clock.Advance(72 * time.Hour)
	if r := a.run("extract", "leads", "--since", "400d", "--format", "csv").succeeds(); !strings.Contains(r.out, "meanwhile") {
		t.Errorf("a change of three days ago is missing: %s", r.lastLine())
	}
}
