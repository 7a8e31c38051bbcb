package marketo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

const counted = "streams: [leads, activities, deleted_leads, custom_*]"

func (a *account) verify(v sync.Verification) map[string]sync.Verdict {
	a.tb.Helper()
	a.Options.Verify = &v
	defer func() { a.Options.Verify = nil }()
	engine, wait := a.Start(a.tb.Context())
	if err := wait(); err != nil {
		a.tb.Fatal(err)
	}
	verdicts := map[string]sync.Verdict{}
	for _, name := range []string{"leads", "activities", "deleted_leads", "custom_product_licence_c"} {
		if verdict := enginetest.StreamIn(engine.Snapshot(), "marketo_"+name).Verdict; verdict != nil {
			verdicts[name] = *verdict
		}
	}
	return verdicts
}

func (a *account) wantAgreement(streams int) {
	a.tb.Helper()
	verdicts := a.verify(sync.Verification{})
	for name, v := range verdicts {
		if v.Unchecked != "" || v.Rows == 0 || len(v.Differences) > 0 {
			a.tb.Errorf("%s: %+v", name, v)
		}
	}
	if len(verdicts) != streams {
		a.tb.Errorf("%d streams were verified, want %d", len(verdicts), streams)
	}
}

func TestVerifyIsCheapAndRaisesNoFalseAlarm(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	for _, c := range []struct {
		keys    string
		options sim.Options
		streams int
	}{
		{counted, sim.Options{}, 4},
		{counted + ", all_leads: true", sim.Options{EndExclusive: true}, 4},
		{"streams: [leads, activities], activity_types: [1, 6], end_date: 2026-03-17", sim.Options{NoUpdatedAt: true}, 2},
		{"streams: activities, end_date: 2026-03-17", sim.Options{}, 1},
	} {
		t.Run(c.keys, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t, c.options, sim.Generate(days(12)), "start_date: 10d, "+c.keys)
			a.MustSync()
			whole, ids := bytesOf(a.Stats().Exports), a.LeadIDs()
			a.clock.Advance(time.Hour)
			a.SetCustomField(ids[0], "seats_c", int64(3))
			a.SetCustomField(ids[60], "seats_c", int64(3))
			a.DeleteLead(ids[61])
			a.Absorb(ids[62], ids[63])
			a.Backdate(ids[62], time.Minute)
			a.Edit(func(d *sim.Data) {
				expired := func(a sim.Activity) bool { return a.Type == 6 && t0.Sub(a.At) > 8*day }
				d.Activities = append(slices.DeleteFunc(d.Activities, expired), d.Activities[200])
			})
			a.wantAgreement(c.streams)
			if bytes := bytesOf(a.Stats().Exports); bytes > whole/5 {
				t.Errorf("verifying cost %d bytes, and reading %d", bytes, whole)
			}
		})
	}
}

func TestARowOnTheLastEdgeIsNoDifference(t *testing.T) {
	t.Parallel()
	for _, exclusive := range []bool{false, true} {
		a := small(t, sim.Options{EndExclusive: exclusive}, "[leads, activities]")
		a.MustSync()
		add := func(id int64, before time.Duration) {
			leads, activities := a.Coverage("marketo_leads"), a.Coverage("marketo_activities")
			a.Edit(func(d *sim.Data) {
				d.Leads = append(d.Leads, sim.Row{Record: sim.Record{"id": id}, Changed: leads[len(leads)-1].To.Add(-before)})
				d.Activities = append(d.Activities, sim.Activity{GUID: fmt.Sprint("e", id), Lead: id, Type: 2, At: activities[len(activities)-1].To.Add(-before)})
			})
		}
		add(1, 0)
		a.wantAgreement(2)
		add(2, time.Second)
		for name, v := range a.verify(sync.Verification{}) {
			if len(v.Differences) != 1 || v.Differences[0].Source != v.Differences[0].File+1 {
				t.Errorf("exclusive %t: a row in the last second of %s gave %+v", exclusive, name, v)
			}
		}
	}
}

func TestVerifyFindsAndRepairsMissingRows(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	a := newAccount(t, sim.Options{}, sim.Generate(days(10)), "start_date: 11d, "+counted)
	a.MustSync()
	at := t0.Add(-9 * day)
	a.Edit(func(d *sim.Data) {
		d.Leads = append(d.Leads, sim.Row{Record: sim.Record{"id": int64(3)}, Changed: at})
		d.Activities = append(d.Activities, sim.Activity{GUID: "late", Lead: 1, Type: 2, At: at}, sim.Activity{GUID: "gone", Lead: 2, Type: 37, At: at})
		d.CustomObjects[0].Rows = append(d.CustomObjects[0].Rows, sim.Row{Record: sim.Record{"marketoGUID": "late"}, Changed: at})
	})
	for name, v := range a.verify(sync.Verification{}) {
		if len(v.Differences) != 1 || at.Before(v.Differences[0].Window.From) || !at.Before(v.Differences[0].Window.To) {
			t.Errorf("%s: %+v", name, v)
		}
	}
	for name, v := range a.verify(sync.Verification{Repair: true}) {
		if len(v.Differences) > 0 || len(v.Repaired) != 1 || (name == "activities" && v.Repaired[0].Window.Length() > time.Hour) {
			t.Errorf("repairing %s: %+v", name, v)
		}
	}
	a.wantExact("leads", "activities", "deleted_leads", "custom_product_licence_c")
	a.wantAgreement(4)
}

func TestRefusedKeysLeaveAStreamUnchecked(t *testing.T) {
	t.Parallel()
	a := small(t, sim.Options{NoActivityFields: true}, "activities")
	a.MustSync()
	if v := a.verify(sync.Verification{})["activities"]; !strings.Contains(v.Unchecked, "1003") {
		t.Errorf("got %+v", v)
	}
}
