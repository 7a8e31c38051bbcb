package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"tapdeck/internal/span"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

type difference struct {
	span.Range
	Source int `json:"source_rows"`
	File   int `json:"file_rows"`
}

type verification struct {
	Result         string
	MaxExportBytes int64 `json:"max_export_bytes"`
	Streams        []struct {
		Stream, Result, Reason string
		Compared               span.Ranges
		Differences, Repaired  []difference
	}
}

func (r result) verification() (v verification) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.out), &v); err != nil {
		r.t.Fatal(err, r.out)
	}
	return v
}

func TestVerifyNamesADifferenceAndRepairsIt(t *testing.T) {
	d, late := newDesk(t), t0.AddDate(0, 0, -15) // No pass looks so far back.
	d.configure(strings.NewReplacer("start_date: 4d", "start_date: 20d", "guide_events", "guide_events, pages").Replace(d.pendoConfig()))
	d.run("sync").succeeds()
	enginetest.WantWords(t, d.run("verify").succeeds().out, "pendo_guide_events: agrees", "compared")
	d.pendo.Backdate(pendosim.GuideEvents, late, "late")
	enginetest.WantWords(t, d.run("status").succeeds().out, "confirmed", ", at 2026-03-20T")
	enginetest.WantWords(t, d.run("status", "--json").succeeds().out, `"confirmed": []`, `"at": "2026-03-20T`)

	text := d.run("verify")
	text.fails(4, "pendo_guide_events", "--repair")
	enginetest.WantWords(t, text.out, "pendo_guide_events: differs", "source 1, file 0", "pendo_pages: unchecked")
	enginetest.WantWords(t, strings.Split(text.errors, "\n")[0], "costs only calls")
	v := d.run("verify", "--json").verification()
	found := v.Streams[0].Differences
	if v.Result != "differs" || len(found) != 1 || found[0].From.After(late) || !found[0].To.After(late) || found[0].Source != found[0].File+1 || v.Streams[1].Reason == "" {
		t.Fatalf("the report is %+v", v)
	}
	for _, since := range []string{"7d", "2026-03-13"} {
		d.run("verify", "--since", since).succeeds()
	}
	enginetest.WantWords(t, d.run("verify", "--stream", "pages").succeeds().lastLine(), "WARN", "nothing was compared")

	if v := d.run("verify", "--repair", "--json").succeeds().verification(); v.Result != "repaired" || len(v.Streams[0].Repaired) != 1 {
		t.Errorf("the repair's report is %+v", v)
	}
	d.wantQuery("SELECT count(*) FROM pendo_guide_events", fmt.Sprintf("[[%d]]", len(d.pendo.Truth(pendosim.GuideEvents))))
	d.configure(strings.Replace(d.pendoConfig(), "start_date: 4d", "start_date: 20d", 1))
	enginetest.WantWords(t, d.run("verify").succeeds().out, "pendo_guide_events: agrees", "pendo_pages: unchecked", "does not select it")
}

func TestAFailureDoesNotHideADifference(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "streams: activities, start_date: 4d")
	marketo, _ := os.ReadFile(d.path("tapdeck.yaml"))
	both := strings.Replace(d.pendoConfig(), "start_date: 4d", "start_date: 20d", 1) + "  " + string(marketo[len("sources: {"):len(marketo)-1])
	d.configure(both)
	d.run("sync").succeeds()
	d.pendo.Backdate(pendosim.GuideEvents, t0.AddDate(0, 0, -15), "late")
	d.configure(strings.Replace(both, marketosim.ClientSecret, "revoked", 1))
	got := d.run("verify")
	got.fails(1, "marketo_activities failed", "differs from the source in pendo_guide_events")
	enginetest.WantWords(t, got.out, "source 1, file 0", "marketo_activities: unchecked")
}

func TestVerifySaysItsCostFirst(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "streams: activities, start_date: 4d")
	d.run("sync").succeeds()
	got := d.run("verify", "--json").succeeds()
	enginetest.WantWords(t, strings.Split(got.errors, "\n")[0], "marketo_activities at most", "B of exports")
	if v := got.verification(); v.Result != "agrees" || v.MaxExportBytes == 0 {
		t.Errorf("the report is %+v", v)
	}
}

func TestVerifyRefusesBadUsageAndCreatesNoFile(t *testing.T) {
	d := newDesk(t)
	d.run("verify").fails(2, "no database")
	d.run("verify", "--stream", "guide_evnts").fails(2, "not a stream")
	for since, words := range map[string]string{"soon": "an age", "": "an age", "03/04/2026": "ambiguous", "2030-01-01": "not in the past"} {
		d.run("verify", "--since", since).fails(2, "--since", words)
	}
	if files, _ := os.ReadDir(d.dir); len(files) != 1 {
		t.Errorf("it left %v", files)
	}
}

func TestVerifyObeysTheBudget(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "streams: activities, start_date: 4d")
	d.run("sync").succeeds()
	config, _ := os.ReadFile(d.path("tapdeck.yaml"))
	d.configure(strings.Replace(string(config), "streams:", "max_daily_calls: 1, streams:", 1))
	got := d.run("verify")
	got.fails(3, "marketo_activities stopped", "--wait")
	enginetest.WantWords(t, got.out, "marketo_activities: unchecked")
}
