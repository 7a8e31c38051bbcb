package cli_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

// answer is a query's rows as CSV.
func (d *desk) answer(query string) string {
	d.t.Helper()
	_, rows, _ := strings.Cut(d.run("query", "--format", "csv", query).succeeds().out, "\n")
	return strings.TrimSpace(rows)
}

func TestNoExtractChangesATableOfTheSync(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, "")
	lists, programs := a.data.Lists["lists"], a.data.Lists["programs"]
	a = newAccount(t, fmt.Sprintf("streams: [leads, activities, list_leads, program_members], start_date: 9d, all_leads: false, activity_types: [1, 11], static_list: %v, programs: [%v]",
		lists[0]["id"], programs[0]["id"]))
	a.run("sync").succeeds()
	tables := func() (all string) {
		for _, table := range []string{"leads", "activities", "list_leads", "program_members"} {
			all += a.answer("SELECT * FROM marketo_" + table)
		}
		return all + a.answer("SELECT * FROM _coverage WHERE stream GLOB 'marketo*' ORDER BY 1, 2")
	}
	before := tables()
	noon, until := dayAgo(20).Add(12*time.Hour), "--until="+dayAgo(2).Format(time.DateOnly)
	for _, ask := range [][]string{
		{"activities", "--since=30d", until, "--set=activity_types=11"},
		{"activities", "--since=12d", until},
		{"activities", "--since=" + noon.Format(time.RFC3339), "--until=" + noon.Add(time.Hour).Format(time.RFC3339), "--set=activity_types=1,11"},
		{"leads", "--since=40d", until, "--set=lead_fields=email"},
		{"leads", "--since=50d", until},
		{"leads", fmt.Sprint("--set=static_list=", lists[1]["id"]), "--set=lead_fields=email"},
		{"program_members"},
	} {
		ask = append([]string{"extract", "--format=csv"}, ask...)
		first := a.run(ask...).succeeds().out
		a.server.Stats()
		if again, exports := a.run(ask...).succeeds().out, a.server.Stats().Exports; again != first || len(exports) > 0 {
			t.Errorf("%v again gave %d bytes for %d, and took %+v", ask, len(again), len(first), exports)
		}
		if tables() != before {
			t.Fatalf("%v changed a table", ask)
		}
	}
	a.run("status", "--check").succeeds()
	if report := a.run("verify").succeeds().out; strings.Contains(report, "_extract") {
		t.Error(report)
	}
	if status := a.run("status").succeeds().out; strings.Contains(status, "gap") {
		t.Error(status)
	}
}

func TestAnExtractOfOneAppChangesNoModel(t *testing.T) {
	enginetest.Slow(t)
	d, configure := pendoDesk(t)
	configure("start_date: 9d")
	d.run("sync").succeeds()
	const models = "SELECT * FROM pendo_active_visitors"
	before := d.answer(models)
	for _, stream := range []string{"events", "page_events", "feature_events"} {
		if rows := d.run("extract", "pendo_"+stream, "--since=30d", "--set=app_ids=-323232", "--format=csv").column(0); len(rows) == 0 {
			t.Errorf("%s has no rows", stream)
		}
	}
	if after := d.answer(models); after != before || before == "" {
		t.Errorf("%s became %s", before, after)
	}
}

func TestAnExtractNeverWritesAFieldThatWasNotFetched(t *testing.T) {
	a := newAccount(t, "streams: [leads], start_date: 5d, all_leads: false, lead_fields: [company]")
	ask := []string{"extract", "leads", "--since=59d", "--until=" + dayAgo(10).Format(time.DateOnly), "--format=jsonl"}
	var id int64
	_, _ = fmt.Sscan(a.run("extract", "leads", "--since=59d", ask[3], "--format=csv", "--set=lead_fields=firstName").column(0)[0], &id)
	a.server.SetCustomField(id, "notes_c", "meanwhile")
	a.clock.Advance(2 * time.Hour)
	a.run("sync").succeeds()
	a.run("extract", "leads", "--since=59d", "--set=lead_fields=lastName").succeeds()
	out := a.run(ask...).succeeds().out
	var want int
	for _, lead := range a.data.Leads {
		if lead.Record["email"] == nil && strings.Contains(out, fmt.Sprintf(`"id":%v,`, lead.Record["id"])) {
			want++
		}
	}
	if got := strings.Count(out, `"email":null`); got != want || !strings.Contains(out, "@") {
		t.Errorf("%d leads have no email, want %d", got, want)
	}
}

func TestAnExtractOfWhatTheSyncHoldsFollowsItAndKeepsNoCopy(t *testing.T) {
	a := newAccount(t, "streams: [leads, activities, deleted_leads], start_date: 30d")
	a.run("sync").succeeds()
	ask := []string{"extract", "leads", "--since=25d", "--until=" + dayAgo(2).Format(time.DateOnly), "--format=csv"}
	a.server.Stats()
	before := a.run(ask...).column(0)
	if narrow := a.run(append(ask, "--set=lead_fields=email")...).column(0); !slices.Equal(narrow, before) {
		t.Errorf("%d leads with one field, and %d with all", len(narrow), len(before))
	}
	if exports := slices.Concat(a.server.Stats().Exports, a.wantActivities(20, 3), a.wantActivities(20, 3, 11)); len(exports) > 0 {
		t.Errorf("it took %+v", exports)
	}
	if kept := a.answer("SELECT count(*) FROM _extract_marketo_activities"); kept != "0" {
		t.Errorf("%s activities are kept twice", kept)
	}
	var deleted int64
	_, _ = fmt.Sscan(before[0], &deleted)
	a.server.DeleteLead(deleted)
	a.clock.Advance(2 * time.Hour)
	a.run("sync").succeeds()
	if got := a.run(ask...).column(0); slices.Contains(got, before[0]) || len(got) == 0 {
		t.Errorf("the deleted lead %d is among %v", deleted, got)
	}
}

func TestARestartedSyncTakesNothingFromExtracts(t *testing.T) {
	a := newAccount(t, "streams: [activities], start_date: "+dayAgo(20).Format(time.DateOnly))
	a.wantActivities(15, 10)
	a.run("sync", "--restart-backfill").succeeds()
	var exported time.Duration
	for _, e := range a.server.Stats().Exports {
		exported += e.To.Sub(e.From)
	}
	if exported < 20*24*time.Hour {
		t.Errorf("20 days took exports of %v", exported)
	}
}

func TestPrivacyAndExportReachTheTablesOfExtracts(t *testing.T) {
	a := newAccount(t, "streams: [programs]")
	a.run("extract", "leads", "--since=59d").succeeds()
	a.run("extract", "activities", "--since=59d").succeeds()
	id, email, _ := strings.Cut(a.answer("SELECT l.id, email FROM _extract_marketo_leads l JOIN _extract_marketo_activities ON lead_id = l.id WHERE email NOT NULL LIMIT 1"), ",")
	a.run("forget", "--email", email, "--yes").succeeds()
	if left := a.answer("SELECT (SELECT count(*) FROM _extract_marketo_leads WHERE id = " + id + ") + (SELECT count(*) FROM _extract_marketo_activities WHERE lead_id = " + id + ")"); left != "0" {
		t.Errorf("%s rows of a forgotten person are left", left)
	}
	config, _ := os.ReadFile(a.path("tapdeck.yaml"))
	exclude := func(fields string) {
		if err := os.WriteFile(a.path("tapdeck.yaml"), fmt.Appendf(nil, "%s\nexclude_fields: [%s]\n", config, fields), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	exclude("firstName")
	a.run("sync").succeeds()
	if named := a.answer("SELECT count(first_name) FROM _extract_marketo_leads"); named != "0" {
		t.Errorf("%s leads keep an excluded field", named)
	}
	ask := []string{"extract", "leads", "--since=59d", "--format=jsonl"}
	if out := a.run(ask...).succeeds().out; strings.Contains(out, "first_name") {
		t.Error("an excluded field is written blank")
	}
	exclude("lastName")
	if out := a.run(ask...).succeeds().out; strings.Count(out, `"first_name":"`) < strings.Count(out, "\n")/2 {
		t.Error("a field that is no longer excluded is written blank")
	}
	if r := a.run("export", a.path("lake")).succeeds(); strings.Contains(r.errors, "_extract") {
		t.Error(r.errors)
	}
	enginetest.WantWords(t, a.run("status").succeeds().out, "_extract_marketo_leads", "extracted")
}

func TestAnExtractCannotSetWhichAccountIsRead(t *testing.T) {
	d := newDesk(t)
	d.configure(`sources:
  marketo: {endpoint: "http://127.0.0.1:1", client_id: a, client_secret: b}
  pendo: {endpoint: "http://127.0.0.1:1", integration_key: a}
  api: {type: rest, endpoint: "http://127.0.0.1:1/eu", resources: {t: {path: /t, key: [id]}}}`)
	for stream, sets := range map[string][]string{
		"marketo_leads": {"endpoint=http://127.0.0.1:1/x", "client_id=c", "Client-Secret=c"},
		"pendo_pages":   {"integration_key=b", "region=eu"},
		"api_t":         {"endpoint=http://127.0.0.1:1/us", "headers.X-Tenant=us", "auth.value=b"},
	} {
		for _, set := range sets {
			d.run("extract", stream, "--set", set).fails(2, "another account")
		}
	}
	if _, err := os.Stat(d.path("tapdeck.db")); err == nil {
		t.Error("a file was made")
	}
}

func TestAnExtractOfEveryLeadIsFreeAfterASyncAndAfterItself(t *testing.T) {
	for _, first := range [][]string{{"sync"}, {"extract", "leads"}} {
		a := newAccount(t, "streams: [leads], start_date: 9d")
		a.run(first...).succeeds()
		for range 2 {
			a.clock.Advance(time.Minute)
			a.server.Stats()
			if got := a.run("extract", "leads", "--format=csv").column(0); len(got) != len(a.data.Leads) {
				t.Errorf("after %v, %d leads, want %d", first, len(got), len(a.data.Leads))
			}
			for _, e := range a.server.Stats().Exports {
				if e.From.Before(t0.Add(-2 * time.Hour)) {
					t.Errorf("after %v, it paid again: %+v", first, e)
				}
			}
		}
	}
}

func TestAnExtractMakesItsTableAgainOnceThatIsDropped(t *testing.T) {
	a := newAccount(t, "streams: [activities], start_date: 5d")
	a.wantActivities(20, 10, 11)
	enginetest.Exec(t, a.path("tapdeck.db"), "DROP TABLE _extract_marketo_activities")
	a.run("sync").succeeds()
	a.run("status", "--check").succeeds()
	a.wantActivities(20, 2, 11)
}

func TestAnExtractLeavesARefusedHistoryForTheSyncToFill(t *testing.T) {
	d, configure := pendoDesk(t)
	configure("streams: [visitor_history], start_date: 6d")
	const steps = "SELECT count(*) FROM pendo_visitor_history WHERE visitor_id = 'v-0' AND ts < '2026-03-19'"
	d.pendo.Inject(pendosim.Fault{Match: "/v-0/", Kind: pendosim.BadRequest, Times: pendosim.Always})
	d.run("sync").succeeds()
	d.pendo.ClearFaults()
	if out := d.run("extract", "visitor_history", "--since=5d", "--format=csv").succeeds().out; !strings.Contains(out, "v-0,") || d.answer(steps) != "0" {
		t.Error("the extract lacks the history, or has written it to the sync's table")
	}
	d.run("sync").succeeds()
	if d.answer(steps) == "0" {
		t.Error("the sync never asked again")
	}
}
