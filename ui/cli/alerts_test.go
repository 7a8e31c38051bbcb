package cli_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func TestAnAlertThatReturnsRowsOrFailsIsRaised(t *testing.T) {
	d := synced(t)
	save := func(name, sql string) {
		t.Helper()
		if err := query.SaveQuery(d.path("tapdeck.db"), name, sql); err != nil {
			t.Fatal(err)
		}
	}
	save("quiet", "-- alert\nSELECT 1 FROM pendo_guide_events WHERE false")
	save("unmarked", "-- alert the sales team of these\nSELECT 1")
	d.run("status", "--check").succeeds()

	save("busy", "-- Too many\n-- alert\nSELECT 1 FROM pendo_guide_events LIMIT 2")
	save("broken", "-- alert\nSELECT nope FROM pendo_guide_events")
	d.run("status", "--check").fails(5, "alert @busy returned 2 rows", "alert @broken failed", "nope")
	d.run("status", "--check", "--stream", "pendo_guide_events").succeeds()
	enginetest.WantWords(t, d.run("status").succeeds().out, "alert @busy returned 2 rows")

	checked := d.run("status", "--check", "--json")
	checked.fails(5, "@busy")
	type alert struct {
		Name, Error string
		Rows        int
	}
	var report struct{ Alerts []alert }
	if err := json.Unmarshal([]byte(checked.out), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Alerts) != 2 || !strings.Contains(report.Alerts[0].Error, "nope") || !slices.Contains(report.Alerts, alert{Name: "busy", Rows: 2}) {
		t.Errorf("got %+v", report.Alerts)
	}

	pass := d.run("sync").succeeds()
	enginetest.WantWords(t, pass.errors, "alert @busy returned 2 rows", "alert @broken failed")
	enginetest.WantWords(t, pass.lastLine(), "sync complete")
}
