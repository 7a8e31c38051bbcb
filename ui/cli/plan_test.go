package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

type estimated struct {
	Stream         string
	Exports, Calls *int
	Megabytes      *float64
	AtLeast        []string `json:"at_least"`
}

func (d *desk) plan(args ...string) []estimated {
	d.t.Helper()
	var report struct{ Streams []estimated }
	if err := json.Unmarshal([]byte(d.run(append([]string{"plan", "--json"}, args...)...).succeeds().out), &report); err != nil {
		d.t.Fatal(err)
	}
	return report.Streams
}

func TestPlanWritesNothingAndInventsNoSize(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "start_date: 4d, streams: [leads, program_members, programs]")
	leads := d.plan()[0]
	if leads.Stream != "marketo_leads" || *leads.Exports != 2 || *leads.Calls < 8 || leads.Megabytes != nil || !slices.Contains(leads.AtLeast, "exports") {
		t.Errorf("a new file's leads: %+v", leads)
	}
	enginetest.WantWords(t, d.run("plan").succeeds().out, "marketo_leads: at least 2 exports (size unknown)", "fetch", "In all: at least 3 exports")
	if files, _ := os.ReadDir(d.dir); len(files) != 1 {
		t.Fatalf("planning left %v", files)
	}

	d.run("sync").succeeds()
	before, _ := os.ReadFile(d.path("tapdeck.db"))
	for _, s := range d.plan("--restart-backfill") {
		if sized := s.Megabytes != nil && *s.Megabytes > 0; sized != (*s.Exports > 0) || len(s.AtLeast) > 0 {
			t.Errorf("after a sync: %+v", s)
		}
	}
	if after, _ := os.ReadFile(d.path("tapdeck.db")); !bytes.Equal(before, after) {
		t.Error("planning changed the file")
	}

	writer, err := storage.Open(d.path("tapdeck.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	if streams := d.plan("--stream", "Leads", "--stream", "forms"); len(streams) != 2 || *streams[0].Exports != 1 || streams[1].Stream != "marketo_forms" {
		t.Errorf("beside a writer: %+v", streams)
	}
	config, _ := os.ReadFile(d.path("tapdeck.yaml"))
	d.configure(strings.Replace(string(config), "127.0.0.1", "localhost", 1))
	d.run("plan").fails(2, "were filled from 127.0.0.1")
}

func TestPlanSaysWhatItCannotEstimate(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "streams: [activities, leads], activity_types: [Clik Email]")
	d.run("plan", "--stream", "marketo_actvities").fails(2, "marketo_activities")
	r := d.run("plan")
	r.fails(1, "marketo_activities", "Click Email")
	enginetest.WantWords(t, r.out, "marketo_activities: no estimate can be made", "marketo_leads: at least")
	enginetest.WantWords(t, d.run("plan", "--json").out, `"exports": null`, `"error": "activity_types names`)

	d.configure("sources: {shop: {type: singer, command: [no-such-tap]}}")
	if tap := d.plan()[0]; tap.Calls != nil || *tap.Exports != 0 {
		t.Errorf("a tap: %+v", tap)
	}
}
