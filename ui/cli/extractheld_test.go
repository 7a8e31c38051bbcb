package cli_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

// holdFile stands for the open app.
func (d *desk) holdFile() {
	db, err := storage.Open(d.path("tapdeck.db"))
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _ = db.Close() })
}

func (r result) records() (records []map[string]string) {
	r.t.Helper()
	lines, err := csv.NewReader(strings.NewReader(r.succeeds().out)).ReadAll()
	if err != nil || len(lines) < 2 {
		r.t.Fatalf("no rows: %v", err)
	}
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, name := range lines[0] {
			record[name] = line[i]
		}
		records = append(records, record)
	}
	return records
}

func TestAnExtractOfHeldRowsWorksBesideAWriter(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, "streams: [activities, leads, programs], exclude_fields: [phone], start_date: "+dayAgo(30).Format(time.DateOnly)+", activity_types: [Open Email, Click Email]")
	a.wantActivities(55, 50, 2)
	a.run("sync").succeeds()
	a.holdFile()
	if exports := slices.Concat(a.wantActivities(20, 10, 11), a.wantActivities(30, 1, 10, 11), a.wantActivities(54, 51, 2)); len(exports) > 0 {
		t.Errorf("it took %+v", exports)
	}
	toNow := []string{"extract", "activities", "--since", dayAgo(9).Format(time.DateOnly), "--set", "activity_types=10", "--format", "csv"}
	recent := a.run(toNow...)
	if got, want := recent.column(0), a.activities(dayAgo(9), t0, []int64{10}); !slices.Equal(got, want) {
		t.Errorf("up to the present it gave %d rows, want %d", len(got), len(want))
	}
	enginetest.WantWords(t, recent.lastLine(), "as of")
	for _, stream := range []string{"leads", "programs"} {
		got, want := a.run("extract", stream, "--format", "csv").records(), a.run("query", "--format", "csv", "SELECT id FROM marketo_"+stream).records()
		if len(got) != len(want) {
			t.Errorf("%d %s, want %d", len(got), stream, len(want))
		}
	}
	for _, lacking := range []string{"--since 40d --set activity_types=11", "--since 9d", "--since 9d --set activity_types=2", "--since 9d --set activity_types=11 --fresh"} {
		a.run(append([]string{"extract", "activities"}, strings.Fields(lacking)...)...).fails(1, "another tapdeck", "--wait")
	}
	a.run("extract", "activities", "--set", "activity_types=Clik Email").fails(2, "Click Email")

	config, _ := os.ReadFile(a.path("tapdeck.yaml"))
	a.configure(strings.Replace(string(config), "[phone]", "[phone, company]", 1))
	a.run(toNow...).fails(1, "another tapdeck")
	a.configure(string(config))
	a.clock.Advance(2 * time.Hour)
	a.run(append(toNow, "--until", t0.Add(time.Hour).Format(time.RFC3339))...).fails(1, "another tapdeck")
	a.clock.Advance(6 * time.Hour)
	a.run(toNow...).fails(1, "another tapdeck")
	a.run("extract", "leads").fails(1, "another tapdeck")
}

func TestAnExtractOfOneTypeHasItsAttributesAndTheEmail(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, "streams: [activities, leads], start_date: 70d")
	clicks := []string{"extract", "activities", "--since", "50d", "--set", "activity_types=Click Email", "--format", "csv"}
	lookedUp := a.run(clicks...).records()
	a.run("sync").succeeds()
	a.seen = func(r *http.Request) {
		if r.URL.Path == "/rest/v1/leads.json" {
			t.Errorf("a stored lead was looked up: %s", r.URL)
		}
	}
	want := map[string]map[string]string{}
	const joined = `SELECT c.marketo_guid, c.link, l.email FROM marketo_activities_click_email c
		LEFT JOIN marketo_lead_survivors s USING (lead_id) JOIN marketo_leads l ON l.id = coalesce(s.survivor_id, c.lead_id)`
	for _, r := range a.run("query", "--format", "csv", joined).records() {
		want[r["marketo_guid"]] = r
	}
	for _, r := range slices.Concat(lookedUp, a.run(clicks...).records()) {
		if w := want[r["marketo_guid"]]; r["link"] == "" || r["link"] != w["link"] || r["email"] != w["email"] {
			t.Fatalf("got %v, want %v", r, w)
		}
	}
	a.seen = nil
	if _, has := a.run(append(clicks, "--set", "activity_types=Open Email")...).records()[0]["link"]; has {
		t.Error("two types have the attributes of one")
	}

	email := lookedUp[0]["email"]
	a.run("sync", "--db", a.path("other.db"), "--stream", "marketo_programs").succeeds()
	a.run("forget", "--db", a.path("other.db"), "--email", email, "--yes").succeeds()
	if r := a.run(append(clicks, "--db", a.path("other.db"))...).succeeds(); strings.Contains(r.out, email) || !strings.Contains(r.errors, "email is empty") {
		t.Errorf("a forgotten address was written, or nothing was said:\n%s", r.errors)
	}
	config, _ := os.ReadFile(a.path("tapdeck.yaml"))
	a.configure(strings.Replace(string(config), "start_date", "exclude_fields: [email], start_date", 1))
	if r := a.run(clicks...).records()[0]; strings.Contains(fmt.Sprint(r), "email:") {
		t.Errorf("an excluded field was written: %v", r)
	}
}
