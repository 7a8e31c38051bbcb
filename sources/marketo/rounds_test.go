package marketo_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestWithoutTheChangeFilterAnEarlierStartDoesNotPutOffTheChanges(t *testing.T) {
	enginetest.Slow(t)
	for _, failsFirst := range []bool{false, true} {
		a := small(t, sim.Options{NoUpdatedAt: true}, "leads")
		a.MustSync()
		id := a.leadIDs()[0]
		a.SetCustomField(id, "notes_c", "meanwhile")
		a.clock.Advance(day)
		a.set("start_date: 2025-06-01, streams: leads")
		if failsFirst {
			a.Inject(code("describe.json", "603", "Access denied", 1))
			a.WantFailure("603")
			a.clock.Advance(time.Hour)
		}
		a.MustSync()
		a.Want(fmt.Sprint("SELECT notes_c FROM marketo_leads WHERE id = ", id), "[[meanwhile]]")
	}
}

func TestARoundOfLeadsOutlastsTheWeeklyTryOfTheFilter(t *testing.T) {
	enginetest.Slow(t)
	a := small(t, sim.Options{NoUpdatedAt: true}, "leads")
	a.set("start_date: 2024-06-01, streams: leads, export_jobs: 1")
	quota := code("enqueue.json", "1029", "Export daily quota exceeded", sim.Always)
	quota.Skip = 3
	// Some 22 windows, at two a day beside the newest.
	taken := 0
	for a.Inject(quota); len(a.syncUntilQuota()) > 0; a.Inject(quota) {
		taken++
		if taken > 14 {
			t.Fatalf("after %d days the file holds %v", taken, a.Coverage("marketo_leads"))
		}
		a.clock.Advance(day)
		a.ClearFaults()
	}
	if taken < 8 {
		t.Errorf("the round took %d days, which tries nothing", taken)
	}
	a.wantExact("leads")
}

func TestATryOfTheFilterThatFailsOtherwiseWaitsADay(t *testing.T) {
	a := small(t, sim.Options{}, "leads")
	a.Inject(code("create.json", "1035", "Unsupported filter type for target subscription", 1))
	a.MustSync()
	a.clock.Advance(8 * day)
	a.Inject(code("create.json", "1029", "Too many jobs in queue", 1))
	for i, want := range []int{0, 0, 1} {
		a.Stats()
		a.MustSync()
		if accepted := a.Stats().Steps["cancel.json"]; accepted != want {
			t.Errorf("sync %d had %d tries accepted, want %d", i, accepted, want)
		}
		a.clock.Advance(13 * time.Hour)
	}
	a.wantExact("leads")
}
