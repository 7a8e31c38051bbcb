package marketo_test

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

// syncAsPlanned syncs, and fails unless the plan said about what that took.
func (a *account) syncAsPlanned(spareExports int) sim.Stats {
	a.tb.Helper()
	plan := sync.Total(a.Estimate())
	a.Stats()
	a.MustSync()
	spent := a.Stats()
	report := fmt.Sprintf("planned %d exports and %d calls, took %d and %d: %v", plan.Exports, plan.Calls, len(spent.Exports), spent.Calls, spent.Steps)
	a.tb.Log(report)
	if exports := len(spent.Exports); exports < plan.Exports-spareExports || exports > plan.Exports+spareExports || plan.Calls > spent.Calls*3/2 || plan.Calls < spent.Calls/2 {
		a.tb.Error(report)
	}
	return spent
}

func TestMergesCostTheSameInALongerLog(t *testing.T) {
	enginetest.Slow(t)
	for _, streams := range []string{"[leads, deleted_leads]", "leads"} {
		for _, each := range []int{100, 1000} {
			data := sim.Generate(days(5))
			for i := range 2 * each {
				data.Activities = append(data.Activities, sim.Activity{GUID: fmt.Sprint("busy", i), Lead: 1, Type: 13, At: t0.Add(time.Hour + time.Duration(i)*time.Second), Attributes: "{}"})
			}
			a := newAccount(t, sim.Options{FeedBlock: 20, MergesOnLoser: each > 100, NoActivityFields: each > 100}, data, "start_date: 6d, streams: "+streams)
			a.MustSync()
			id := a.leadIDs()
			first, second := a.merge(id[1], id[0]), a.merge(id[2], id[1])
			if spent := a.syncAsPlanned(0); spent.Steps["activities.json"] > 6 {
				t.Errorf("%s took %v", streams, spent.Steps)
			}
			a.Want(mergedLeads, fmt.Sprint([][]any{{id[0], id[2], first}, {id[1], id[2], second}}))
		}
	}
}

func TestQuietTypesDoNotScanTheLogForEveryWindow(t *testing.T) {
	enginetest.Slow(t)
	const perDay, block = 20, 10
	for _, length := range []int{8, 80} {
		data := sim.Generate(days(1))
		data.Activities, data.ActivityTypes = nil, nil
		for id := range int64(20) {
			data.ActivityTypes = append(data.ActivityTypes, sim.ActivityType{ID: 101 + id, Name: fmt.Sprint("Type ", id)})
		}
		for i := range length * perDay {
			activity := sim.Activity{GUID: fmt.Sprint(i), Lead: 1, Type: 101, At: t0.Add(time.Duration(i-length*perDay) * day / perDay), Attributes: `{"n":1}`}
			if i < 2*perDay && i%5 == 0 {
				activity.Type = 115 // Its group has been quiet ever since.
			}
			data.Activities = append(data.Activities, activity)
		}
		a := newAccount(t, sim.Options{FeedBlock: block}, data, fmt.Sprintf("start_date: %dd, max_export_days: 2, streams: activities%s", length+1, byFeed))
		a.Inject(code("enqueue.json", "1029", "Export daily quota exceeded", sim.Always))
		plan := a.Estimate()[0]
		a.Stats()
		a.MustSync()
		a.wantExact("activities")
		calls, blocks := a.Stats().Steps["activities.json"], length*perDay/block
		t.Log(calls, "calls for", blocks, "blocks; planned", plan.Calls)
		if calls > 7*blocks+20 {
			t.Errorf("%d calls for %d blocks", calls, blocks)
		}
	}
}

func oldAccount(t *testing.T, length int, options sim.Options, keys string) *account {
	spec := days(length)
	spec.LeadsPerDay, spec.ActivitiesPerDay, spec.Awkward = 2, 1, false
	options.JobTime = time.Minute
	a := newAccount(t, options, sim.Generate(spec), "start_date: 2d, "+keys)
	a.MustSync()
	a.clock.Advance(day)
	return a
}

func (a *account) exec(statement string) {
	db, err := sql.Open("sqlite3", a.Path)
	if err != nil {
		a.tb.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	if _, err := db.ExecContext(a.tb.Context(), statement); err != nil {
		a.tb.Fatal(err)
	}
}

// addDeals adds a lead with an opportunity, and moves the oldest lead to a new company.
func (a *account) addDeals() {
	a.Edit(func(d *sim.Data) {
		at := a.clock.Now().Add(-time.Minute)
		d.Leads = append(d.Leads, sim.Row{Changed: at, Record: sim.Record{"id": int64(900_000), "createdAt": at, "updatedAt": at}})
		d.Leads[0].Record["externalCompanyId"], d.Leads[0].Changed = "moved", at
		addCRM(d, "companies", sim.Record{"id": int64(900_001), "externalCompanyId": "moved"})
		for name, lead := range map[string]any{"new": int64(900_000), "old": d.Leads[3].Record["id"]} {
			addCRM(d, "opportunities", sim.Record{"marketoGUID": name, "externalOpportunityId": name})
			addCRM(d, "opportunity_roles", sim.Record{"marketoGUID": name, "externalOpportunityId": name, "leadId": lead})
		}
	})
}

const leadsAndCRM = "streams: [leads, companies, opportunities, opportunity_roles, sales_persons]"

func TestCRMStreamsTakeTheirKeysFromTheFile(t *testing.T) {
	enginetest.Slow(t)
	for _, length := range []int{70, 700} {
		a := oldAccount(t, length, sim.Options{}, leadsAndCRM)
		a.addDeals()
		if spent := a.syncAsPlanned(1); len(spent.Exports) > 4 {
			t.Errorf("%d days took %s", length, windows(spent.Exports))
		}
		a.wantExact(slices.Collect(maps.Keys(crmPaths))...)
	}
}

func TestCRMStreamsDoNotRelyOnAFileThatLacksLeadsOrLinks(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range map[string]struct {
		keys, edit string
		options    sim.Options
	}{
		"only recent leads": {keys: ", all_leads: false"},
		"narrowed fields":   {keys: ", lead_fields: email"},
		"no updatedAt":      {options: sim.Options{NoUpdatedAt: true}},
		"an edited table":   {edit: "DELETE FROM marketo_leads"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := oldAccount(t, 150, c.options, leadsAndCRM+c.keys)
			a.addDeals()
			if c.edit != "" {
				a.exec(c.edit)
			}
			a.MustSync()
			a.wantExact(slices.Collect(maps.Keys(crmPaths))...)
		})
	}
}

func TestCustomRecordsTakeOldLeadsFromTheFile(t *testing.T) {
	enginetest.Slow(t)
	a := oldAccount(t, 400, sim.Options{NoUpdatedAt: true}, "streams: [leads, custom_*]")
	a.Edit(func(d *sim.Data) {
		object := &d.CustomObjects[0]
		added := maps.Clone(object.Rows[0].Record)
		added["marketoGUID"] = "new"
		object.Rows = append(object.Rows, sim.Row{Record: added, Changed: a.clock.Now()})
	})
	// The leads take 14 themselves.
	if spent := a.syncAsPlanned(2); len(spent.Exports) > 21 {
		t.Errorf("it took %s", windows(spent.Exports))
	}
	a.wantExact("custom_product_licence_c")
}
