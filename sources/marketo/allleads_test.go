package marketo_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

const recentLeads = "start_date: 5d, poll_interval: 1s, attribution_window: 0s, streams: leads"

// wide are the exports of leads with all their fields.
func wide(exports []sim.Export) []sim.Export {
	return slices.DeleteFunc(slices.Clone(exports), func(e sim.Export) bool { return e.Columns <= 2 })
}

func exportedBytes(exports []sim.Export) (bytes int) {
	for _, e := range exports {
		bytes += e.Bytes
	}
	return bytes
}

func TestOlderLeadsAreLookedUpOrElseExported(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range map[string]struct {
		options sim.Options
		wide    string
	}{
		"looked up":        {sim.Options{}, "updatedAt -1..0, updatedAt -5..-1"},
		"exclusive end":    {sim.Options{EndExclusive: true, BareEmpty: true}, "updatedAt -1..0, updatedAt -5..-1"},
		"hidden partition": {sim.Options{HiddenLead: func(id int64) bool { return id > 1 && id < 69600 }}, "updatedAt -1..0, updatedAt -5..-1, createdAt -67..-36, createdAt -71..-67"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, c.options, sim.Generate(days(70)), recentLeads+", export_jobs: 1")
			a.MustSync()
			a.wantExact("leads")
			if got := windows(wide(a.Stats().Exports)); got != c.wide {
				t.Errorf("whole leads were exported for %s, want %s", got, c.wide)
			}
		})
	}
}

func TestYoungFoldersDoNotDateTheOldestLead(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	data := sim.Generate(sim.Spec{From: t0.AddDate(0, 0, -10), To: t0.Add(-time.Hour)})
	old := time.Date(2009, 5, 1, 0, 0, 0, 0, time.UTC)
	data.Leads[0].Record["createdAt"], data.Leads[0].Record["updatedAt"], data.Leads[0].Changed = old, old, old
	a := newAccount(t, sim.Options{NoLeadLookups: true}, data, recentLeads)
	a.MustSync()
	a.wantExact("leads")
	a.Stats()
	a.Options.RestartBackfill = true
	if q := a.Estimate()[0]; q.Ranges[0].From.Year() != 2009 {
		t.Errorf("the empty years would be searched again, from %s", q.Ranges[0].From)
	}
}

func TestOlderLeadsFitABudgetThatTheirExportWouldNot(t *testing.T) {
	enginetest.Slow(t)
	spec := sim.Spec{From: t0.AddDate(0, 0, -200), To: t0.Add(-time.Hour), LeadsPerDay: 15}
	for _, options := range []sim.Options{{}, {NoUpdatedAt: true}} {
		a := newAccount(t, options, sim.Generate(spec), recentLeads+", max_daily_export_mb: 0.2")
		q := a.Estimate()[0]
		a.Stats()
		a.MustSync()
		a.wantExact("leads")
		if made := len(a.Stats().Exports); !options.NoUpdatedAt && (q.Exports != made || !q.MoreCalls) {
			t.Errorf("%d exports were made, and the estimate was %+v", made, q)
		}
		// Seven windows of 465 leads take two calls each, and the oldest lead one.
		a.Want("SELECT count(*) <= 15 FROM _requests WHERE url LIKE '%/v1/leads.json%'", "[[1]]")
	}
}

func TestOlderLeadsComeAfterEveryOtherStream(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, sim.Options{}, plainDays(100), "start_date: 5d, start_dates: {activities: 100d}, max_export_days: 10, poll_interval: 1s, streams: [leads, activities]")
	a.MustSync()
	a.wantExact("leads", "activities")
	exports := a.Stats().Exports
	first := slices.IndexFunc(exports, func(e sim.Export) bool { return e.Columns == 2 })
	if first < 0 || len(wide(exports[first:])) > 0 {
		t.Errorf("something waited for the older leads: %s", windows(exports))
	}
}

func TestOutstandingOlderLeadsShowAsAGapAndAreResumed(t *testing.T) {
	a := newAccount(t, sim.Options{}, sim.Generate(sim.Spec{From: t0.AddDate(0, 0, -70), To: t0.Add(-time.Hour), LeadsPerDay: 30}), recentLeads+", export_jobs: 1")
	refusal := code("/rest/v1/leads.json", "607", "Daily quota reached", 0)
	refusal.Skip, refusal.Times = 3, sim.Always
	a.Inject(refusal)
	a.syncUntilQuota()
	if s := a.Status("marketo_leads"); s.State != sync.Waiting || s.Timeline.Gaps.Length() < 30*day || s.Progress > 0.6 {
		t.Errorf("status is %s at %.2f, with gaps %v", s.State, s.Progress, s.Timeline.Gaps)
	}
	before := len(a.Stats().Exports)
	a.ClearFaults()
	a.MustSync()
	a.wantExact("leads")
	if after := a.Stats().Exports; before != 3 || len(after) != 3 {
		t.Errorf("%d exports, and then %s", before, windows(after))
	}
	a.wantAgreement(1)
}

func TestTurningAllLeadsOnReadsOnlyWhatIsMissing(t *testing.T) {
	a := newAccount(t, sim.Options{}, plainDays(70), recentLeads+", all_leads: false")
	a.MustSync()
	if got, all := len(a.Rows("marketo_leads")), len(a.leadIDs()); got == 0 || got > all/4 {
		t.Fatalf("all_leads: false read %d of %d leads", got, all)
	}
	a.Query("UPDATE _bookmarks SET state = json_remove(state, '$.fields')")
	a.Stats()
	a.set(recentLeads)
	a.MustSync()
	a.wantExact("leads")
	if got := windows(wide(a.Stats().Exports)); got != "updatedAt 0..0" {
		t.Errorf("whole leads were exported for %s", got)
	}
}

func TestAllLeadsOfFormat2AreNotReadAgain(t *testing.T) {
	a := newAccount(t, sim.Options{}, plainDays(70), recentLeads)
	a.MustSync()
	a.Query(`UPDATE _bookmarks SET state = json_set(json_remove(state, '$.fields', '$.remainder'), '$.parts', json_array('all_leads'),
		'$.covered', json_object('all_leads', state -> '$.covered.updatedAt'), '$.cutoffs.all_leads', state ->> '$.cutoff')`)
	a.clock.Advance(day)
	a.SetCustomField(a.leadIDs()[0], "notes_c", "meanwhile")
	a.clock.Advance(9 * day)
	a.Stats()
	a.MustSync()
	a.wantExact("leads")
	if got := windows(a.Stats().Exports); got != "updatedAt 9..10, updatedAt 0..9" {
		t.Errorf("it exported %s", got)
	}
}

func TestAFieldThatStoredLeadsLackIsFilled(t *testing.T) {
	enginetest.Slow(t)
	isNotes := func(f sim.Field) bool { return f.Name == "notes_c" }
	hide := func(a *account) {
		a.Edit(func(d *sim.Data) { d.LeadFields = slices.DeleteFunc(d.LeadFields, isNotes) })
	}
	for name, lack := range map[string]func(*account){
		"new":      hide,
		"excluded": func(a *account) { a.set(recentLeads + ", exclude_fields: notes_c") },
		"unlisted": func(a *account) { a.set(recentLeads + ", lead_fields: email") },
		"permitted again": func(a *account) {
			a.MustSync()
			hide(a)
		},
		"cleared for another stream": func(a *account) {
			a.MustSync()
			a.set("streams: programs, exclude_fields: notes_c")
		},
		"format 2": func(a *account) {
			hide(a)
			a.MustSync()
			a.Query("UPDATE _bookmarks SET state = json_remove(state, '$.fields')")
			a.set("streams: programs")
		},
	} {
		t.Run(name, func(t *testing.T) {
			data := plainDays(40)
			for _, lead := range data.Leads {
				lead.Record["notes_c"] = "before"
			}
			a := newAccount(t, sim.Options{}, data, recentLeads)
			lack(a)
			a.MustSync()
			a.Edit(func(d *sim.Data) {
				d.LeadFields = append(slices.DeleteFunc(d.LeadFields, isNotes), sim.Field{Name: "notes_c", DataType: "textarea"})
				for i, lead := range d.Leads {
					lead.Record["notes_c"] = fmt.Sprint("note ", i)
				}
			})
			a.Stats()
			a.set(recentLeads)
			a.MustSync()
			a.wantExact("leads")
			if exports := a.Stats().Exports; len(wide(exports)) != 1 || exportedBytes(exports) > 25_000 {
				t.Errorf("it took %d bytes: %s", exportedBytes(exports), windows(exports))
			}
			a.MustSync()
			if exports := a.Stats().Exports; len(exports) != 1 {
				t.Errorf("the next sync exported %s", windows(exports))
			}
		})
	}
}

func TestANewFieldOfACustomObjectIsFilledWithoutLookups(t *testing.T) {
	a := newAccount(t, sim.Options{NoLookups: true}, plainDays(10), "start_date: 2d, streams: 'custom_*'")
	a.MustSync()
	a.Edit(func(d *sim.Data) {
		o := &d.CustomObjects[0]
		o.Fields = append([]sim.Field{{Name: "tier", DataType: "string"}}, o.Fields...)
		for _, row := range o.Rows {
			row.Record["tier"] = "gold"
		}
	})
	a.MustSync()
	a.wantExact("custom_product_licence_c")
}

func TestReadmittingAFieldLeavesOtherMarketoStreamsAlone(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, activities], exclude_fields: remoteIp")
	a.MustSync()
	a.Stats()
	a.set("start_date: 6d, streams: activities")
	a.MustSync()
	if exports := wide(a.Stats().Exports); len(exports) != 1 {
		t.Errorf("activities were exported for %s", windows(exports))
	}
}
