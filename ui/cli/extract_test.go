package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// account is a desk with 60 days of Marketo. seen, if set, hears of each request.
type account struct {
	*desk
	server *marketosim.Server
	data   *marketosim.Data
	seen   func(*http.Request)
}

func newAccount(t *testing.T, keys string) *account {
	a := &account{desk: newDesk(t), data: marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -60), To: t0, LeadsPerDay: 3, ActivitiesPerDay: 30})}
	a.server = marketosim.New(marketosim.Options{Clock: a.clock}, a.data)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.seen != nil {
			a.seen(r)
		}
		a.server.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	a.configure(fmt.Sprintf("sources: {marketo: {endpoint: %q, client_id: %s, client_secret: %q, poll_interval: 1s, %s}}", server.URL, marketosim.ClientID, marketosim.ClientSecret, keys))
	return a
}

func dayAgo(days int) time.Time { return t0.Truncate(24*time.Hour).AddDate(0, 0, -days) }

// column is one of a CSV without quoted line ends, in order of value.
func (r result) column(at int) (values []string) {
	for _, line := range strings.Split(strings.TrimSpace(r.succeeds().out), "\n")[1:] {
		values = append(values, strings.Trim(strings.TrimSpace(strings.Split(line, ",")[at]), `"`))
	}
	return slices.Sorted(slices.Values(values))
}

// wantActivities extracts the days from first to last ago, and returns the exports that it took.
func (a *account) wantActivities(first, last int, types ...int64) []marketosim.Export {
	a.t.Helper()
	args := []string{"extract", "marketo_activities", "--format", "csv", "--since", dayAgo(first).Format(time.DateOnly), "--until", dayAgo(last).Format(time.DateOnly)}
	for _, id := range types {
		args = append(args, "--set", fmt.Sprint("activity_types=", id))
	}
	a.server.Stats()
	if got, want := a.run(args...).column(0), a.activities(dayAgo(first), dayAgo(last-1), types); !slices.Equal(got, want) {
		a.t.Fatalf("%v gave %d rows, want %d", args, len(got), len(want))
	}
	return a.server.Stats().Exports
}

func (a *account) activities(from, to time.Time, types []int64) (guids []string) {
	for _, one := range a.data.Activities {
		if !one.At.Before(from) && one.At.Before(to) && one.Type != 37 && (types == nil || slices.Contains(types, one.Type)) {
			guids = append(guids, one.GUID)
		}
	}
	return slices.Sorted(slices.Values(guids))
}

func (a *account) wantSynced(from time.Time, types []int64) {
	a.t.Helper()
	a.run("sync").succeeds()
	stored := a.run("query", "--format", "csv", "SELECT marketo_guid FROM marketo_activities").column(0)
	if want := a.activities(from, t0, types); !slices.Equal(stored, want) {
		a.t.Fatalf("the sync's table has %d rows, want %d", len(stored), len(want))
	}
}

func TestAnExtractPaysOnlyForWhatTheFileLacks(t *testing.T) {
	a := newAccount(t, "streams: [activities], start_date: "+dayAgo(50).Format(time.DateOnly)+", activity_types: [Open Email, Click Email]")
	enginetest.WantWords(t, a.run("extract", "activities", "--since", "40d", "--until", dayAgo(20).Format(time.DateOnly), "--plan").succeeds().out, "marketo_activities", "export")
	if exports := a.wantActivities(40, 21, 11); len(exports) == 0 || !slices.Equal(exports[0].Types, []int64{11}) {
		t.Fatalf("the first asking took %+v", exports)
	}
	if exports := slices.Concat(a.wantActivities(40, 21, 11), a.wantActivities(30, 25, 11)); len(exports) > 0 {
		t.Errorf("asking again took %+v", exports)
	}
	a.run("status", "--check").fails(5, "no synced stream")
	enginetest.WantWords(t, a.run("query", "SELECT count(*) FROM _extract_marketo_activities").succeeds().errors, "only what extracts have asked for")

	a.wantActivities(40, 21, 10)
	a.wantSynced(dayAgo(50), []int64{10, 11})
	for _, e := range a.server.Stats().Exports {
		if e.Columns > 4 && slices.Contains(e.Types, 11) && e.From.Before(dayAgo(21)) && e.To.After(dayAgo(39)) {
			t.Errorf("the sync paid again: %+v", e)
		}
	}
	if exports := a.wantActivities(45, 10, 10); len(exports) > 0 {
		t.Errorf("what the sync holds took %+v", exports)
	}
	standing := a.run("status", "--json").succeeds().out
	a.wantActivities(58, 52)
	a.wantActivities(30, 28, 1, 2)
	for _, key := range []string{"gaps", "provisional", "last_pass", "selection", "state"} {
		if after := a.run("status", "--json").succeeds().out; jsonAt(t, after, key) != jsonAt(t, standing, key) {
			t.Errorf("extracts changed the sync's %s from %s to %s", key, jsonAt(t, standing, key), jsonAt(t, after, key))
		}
	}
	a.run("status", "--check").succeeds()
}

func TestExtractsAndSyncsInAnyOrderGiveExactRows(t *testing.T) {
	enginetest.Slow(t)
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 1))
		standing, keys := []int64(nil), "streams: [activities], start_date: "+dayAgo(30).Format(time.DateOnly)
		if seed%2 == 1 {
			standing, keys = []int64{1, 11}, keys+", activity_types: [1, 11]"
		}
		a := newAccount(t, keys)
		for range 7 {
			last := random.IntN(50)
			if types := [][]int64{nil, {11}, {1, 6}, {6, 11}}[random.IntN(4)]; random.IntN(4) > 0 {
				a.wantActivities(last+random.IntN(20), last, types...)
			} else {
				a.wantSynced(dayAgo(30), standing)
			}
			a.clock.Advance(time.Duration(random.IntN(30)) * time.Hour)
		}
		a.wantSynced(dayAgo(30), standing)
	}
}

func TestAnExtractOfSomeLeadFieldsIsNoCoverageOfTheOthers(t *testing.T) {
	a := newAccount(t, "streams: [leads], start_date: 61d")
	r := a.run("extract", "marketo_leads", "--since", "61d", "--set", "lead_fields=Email", "--format", "csv").succeeds()
	if header, _, _ := strings.Cut(r.out, "\n"); strings.Contains(header, "first_name") || !strings.Contains(header, "email") || len(r.column(0)) != len(a.data.Leads) {
		t.Errorf("%d rows under %s", len(r.column(0)), header)
	}
	a.run("sync").succeeds()
	named := 0
	for _, lead := range a.data.Leads {
		if lead.Record["firstName"] != nil {
			named++
		}
	}
	if got := a.run("query", "--format", "csv", "SELECT count(first_name) FROM marketo_leads").column(0); got[0] != strconv.Itoa(named) {
		t.Errorf("%s leads have a name, want %d", got[0], named)
	}
}

func TestAnExtractOfAListOrAProgramHasItsMembersAlone(t *testing.T) {
	a := newAccount(t, "streams: [programs]")
	for _, list := range a.data.Lists["lists"][:2] {
		ask := []string{"extract", "marketo_leads", "--set", fmt.Sprint("static_list=", list["name"]), "--format", "csv"}
		if got, want := len(a.run(ask...).column(0)), len(a.data.ListMembers[list["id"].(int64)]); got != want || got == 0 {
			t.Errorf("%v gave %d leads, want %d", ask, got, want)
		}
		a.server.Stats()
		if again := a.run(ask...).succeeds(); len(a.server.Stats().Exports) > 0 || !strings.Contains(again.lastLine(), ", as of") {
			t.Errorf("the same extract was not free:\n%s", again.errors)
		}
	}
	for _, program := range a.data.Lists["programs"][:2] {
		want := slices.DeleteFunc(slices.Clone(a.data.ProgramMembers), func(m marketosim.Record) bool { return m["programId"] != program["id"] })
		if got := a.run("extract", "program_members", "--set", fmt.Sprint("programs=", program["id"]), "--format", "csv").column(0); len(got) != len(want) {
			t.Errorf("program %v has %d members, want %d", program["id"], len(got), len(want))
		}
	}
}

func TestAMistakenExtractSpendsNothing(t *testing.T) {
	a := newAccount(t, "streams: [leads]")
	for words, args := range map[string][]string{
		"marketo_activities":  {"marketo_activitiez"},
		"Click Email":         {"activities", "--set", "activity_types=Clik Email"},
		"activity_types":      {"activities", "--set", "activity_type=Click Email"},
		"narrows activities":  {"leads", "--set", "activity_types=Click Email"},
		"KEY=VALUE":           {"activities", "--set", "activity_types"},
		"ambiguous":           {"activities", "--since", "03/04/2026"},
		"before the start":    {"activities", "--since", "2026-03-04", "--until", "2026-03-03"},
		"in the future":       {"activities", "--since", "2027-01-01"},
		"several streams":     {"marketo_*"},
		"no column of times":  {"activity_types", "--since", "7d"},
		"cannot write":        {"activities", "--output", a.path("missing/clicks.csv")},
		"which format":        {"activities", "--output", a.path("clicks.xls")},
		"the database itself": {"activities", "--output", a.path("tapdeck.db"), "--format", "csv"},
		"choose from custom_": {"marketo_custom_cra_c"},
	} {
		a.run(append([]string{"extract"}, args...)...).fails(2, words)
	}
	if created := a.server.Stats().Steps["create.json"]; created > 0 {
		t.Errorf("%d exports were created", created)
	}
}

func TestAnInterruptedExtractLeavesNoOutputAndResumes(t *testing.T) {
	a := newAccount(t, "streams: [leads], export_jobs: 1")
	ctx, interrupt := context.WithCancel(t.Context())
	downloads := 0
	a.seen = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "file.json") {
			downloads++
			if downloads == 2 {
				interrupt()
			}
		}
	}
	args := []string{"extract", "activities", "--since", dayAgo(59).Format(time.DateOnly), "--until", dayAgo(2).Format(time.DateOnly), "--output", a.path("all.csv")}
	a.runContext(ctx, args...).fails(130, "interrupted")
	files, _ := os.ReadDir(a.dir)
	if slices.ContainsFunc(files, func(f os.DirEntry) bool { return strings.Contains(f.Name(), "all.csv") }) {
		t.Fatalf("it left %v", files)
	}
	a.run(args...).succeeds()
	written, _ := os.ReadFile(a.path("all.csv"))
	if got := (result{t: t, out: string(written)}).column(0); !slices.Equal(got, a.activities(dayAgo(59), dayAgo(1), nil)) {
		t.Errorf("the file has %d rows", len(got))
	}
	var exported time.Duration
	for _, e := range a.server.Stats().Exports {
		exported += e.To.Sub(e.From)
	}
	if exported > 59*24*time.Hour {
		t.Errorf("58 days took exports of %v", exported)
	}
}

func TestAnExtractOfPendoEventsIncludesItsLastDay(t *testing.T) {
	d := newDesk(t)
	day := dayAgo(2)
	want := 0
	for _, event := range d.pendo.Truth("guideEvents") {
		millis, _ := event["browserTime"].(json.Number).Int64()
		if at := time.UnixMilli(millis); !at.Before(day) && at.Before(dayAgo(1)) {
			want++
		}
	}
	r := d.run("extract", "pendo_guide_events", "--since", day.Format("2 Jan 2006"), "--until", day.Format(time.DateOnly), "--format", "jsonl").succeeds()
	if got := strings.Count(r.out, "\n"); got != want || want == 0 {
		t.Errorf("%d rows, want %d", got, want)
	}
}

// jsonAt is a key of the first stream of a status.
func jsonAt(t *testing.T, status, key string) string {
	var report struct{ Streams []map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(status), &report); err != nil || report.Streams[0][key] == nil {
		t.Fatalf("no %s in %s: %v", key, status, err)
	}
	return string(report.Streams[0][key])
}
