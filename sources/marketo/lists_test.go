package marketo_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func leadsOn(d *sim.Data, kind string, list int64) (records []sim.Record) {
	members := map[string]map[int64][]int64{"static": d.ListMembers, "smart": d.SmartMembers}[kind][list]
	for _, lead := range d.Leads {
		if slices.Contains(members, lead.Record["id"].(int64)) {
			record := maps.Clone(lead.Record)
			record["list.type"], record["list.id"] = kind, list
			records = append(records, record)
		}
	}
	return records
}

func TestListsShareATableAndASweepTouchesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	data := sim.Generate(days(20))
	data.LeadFields, data.Leads[0].Record["listType"] = append(data.LeadFields, sim.Field{Name: "listType", DataType: "string"}), "bought"
	data.SmartMembers[2001] = append(data.SmartMembers[2001], data.Leads[0].Record["id"].(int64))
	var want []enginetest.Row
	for _, record := range slices.Concat(leadsOn(data, "static", 2001), leadsOn(data, "static", 2002), leadsOn(data, "smart", 2001)) {
		want = append(want, storedRow(record))
	}
	a := newAccount(t, sim.Options{}, data, "streams: list_leads")
	for _, key := range []string{"static_list: SPRING webinar 1 invitees", "static_list: 2002", "smart_list: spring Webinar 1"} {
		a.set("streams: list_leads, " + key)
		a.MustSync()
	}
	a.WantRows("marketo_list_leads", want)
	if exports := a.Stats().Exports; len(exports) != 3 {
		t.Errorf("three lists took %d exports", len(exports))
	}
	enginetest.WantWords(t, a.Status("marketo_list_leads").Selection, "smart_list: Spring webinar 1", "(id 2001)")

	left := len(leadsOn(data, "smart", 2001)) - 1
	a.Edit(func(d *sim.Data) { d.SmartMembers[2001] = d.SmartMembers[2001][1:2] })
	a.MustSync()
	a.Want("SELECT list_type, list_id, count(*) FROM marketo_list_leads_versions WHERE _deleted_at IS NOT NULL GROUP BY 1, 2", fmt.Sprintf("[[smart 2001 %d]]", left))
	if exports := a.Stats().Exports; len(exports) != 2 || exports[1].Columns != 1 {
		t.Errorf("the second read was not one export of ids: %v", exports)
	}
	a.Want("SELECT count(*) FROM sqlite_schema WHERE name = 'marketo_leads'", "[[0]]")
}

func TestAListThatCannotBeHadCostsNoExport(t *testing.T) {
	for keys, words := range map[string][]string{
		"static_list: Sprng webinar 1 invitees":   {"static_list", "Spring webinar 1 invitees"},
		"static_list: trial nurture 1 invitees":   {"ambiguous", "id 2003", "id 77", "Other program"},
		"static_list: 2002":                       {"ambiguous", "id 2002", "id 78"},
		"smart_list: 2001":                        {"cannot export the leads of a smart list (code 1035)", "static_list"},
		"static_list: 2001, lead_fields: [emial]": {"lead_fields", "email"},
		"lead_fields: [email]":                    {"neither static_list nor smart_list"},
	} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			data := sim.Generate(days(2))
			data.Lists["lists"] = append(data.Lists["lists"],
				sim.Record{"id": int64(77), "name": "Trial nurture 1 invitees", "programName": "Other program"}, sim.Record{"id": int64(78), "name": "2002"})
			a := newAccount(t, sim.Options{NoSmartLists: true}, data, "streams: list_leads, "+keys)
			a.WantFailure(words...)
			if len(a.Stats().Exports) > 0 {
				t.Error("an export was spent")
			}
		})
	}
}

func TestListLeadsPickedByAGlobSaysThatItHasNoList(t *testing.T) {
	t.Parallel()
	a := small(t, sim.Options{}, "list_l*")
	a.MustSync()
	if calls := a.Stats().Calls; calls > 0 {
		t.Errorf("it made %d calls", calls)
	}
	enginetest.WantWords(t, a.Log(), "neither static_list nor smart_list")
}

func TestAnInterruptedListIsNotTakenForAnother(t *testing.T) {
	t.Parallel()
	data := sim.Generate(days(5))
	a := newAccount(t, sim.Options{JobTime: time.Minute}, data, "streams: list_leads, static_list: 2001")
	for n := 1; a.Stats().Steps["create.json"] == 0; n++ {
		a.SyncUntilWrite(n)
	}
	a.set("streams: list_leads, smart_list: id 2002, lead_fields: [email]")
	a.MustSync()
	a.Want("SELECT count(email) FROM marketo_list_leads WHERE list_type = 'smart' AND list_id = 2002", fmt.Sprintf("[[%d]]", len(data.SmartMembers[2002])))
	a.Want("SELECT count(*) FROM marketo_list_leads WHERE list_type = 'smart' AND id NOT IN ("+strings.ReplaceAll(strings.Trim(fmt.Sprint(data.SmartMembers[2002]), "[]"), " ", ",")+")", "[[0]]")
}

// withLongLists puts the same leads on two of the account's lists.
func withLongLists(members int64) *sim.Data {
	data := sim.Generate(days(2))
	for id := range members {
		data.Leads = append(data.Leads, sim.Row{Record: sim.Record{"id": 5_000_000 + id}})
		for _, list := range []int64{2002, 2004} {
			data.ListMembers[list] = append(data.ListMembers[list], 5_000_000+id)
		}
	}
	return data
}

func TestLongListsAreExported(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	a := newAccount(t, sim.Options{}, withLongLists(9000), "streams: list_members")
	// Each of the four short lists takes a call, or two if it is empty.
	for pass, mostPages := range []int{2*10 + 8, 8} {
		a.MustSync()
		a.wantExact("list_members")
		if stats := a.Stats(); stats.Steps["leads.json"] > mostPages || len(stats.Exports) != 2 {
			t.Errorf("pass %d took %d pages and %d exports", pass, stats.Steps["leads.json"], len(stats.Exports))
		}
	}
	a.Edit(func(d *sim.Data) {
		d.ListMembers[2002] = slices.DeleteFunc(d.ListMembers[2002], func(id int64) bool { return id == 5_000_007 })
	})
	a.MustSync()
	a.Want("SELECT list_id, id FROM marketo_list_members_versions WHERE _deleted_at IS NOT NULL", "[[2002 5000007]]")
}

func TestLongListsResumeWithoutPayingTwice(t *testing.T) {
	t.Parallel()
	a := newAccount(t, sim.Options{JobTime: time.Minute}, withLongLists(3400), "streams: list_members")
	if a.SyncWithStops(func() {}) == 0 {
		t.Error("the sync was never stopped")
	}
	a.wantExact("list_members")
	if exports := a.Stats().Exports; len(exports) != 2 {
		t.Errorf("two long lists took %d exports", len(exports))
	}
}

func TestLongListsFallBackToCalls(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range map[string]struct {
		options sim.Options
		keys    string
		faults  []sim.Fault
		exports int
	}{
		"our budget":    {keys: ", max_daily_export_mb: 0.03", exports: 1},
		"their quota":   {options: sim.Options{DailyBytes: 1}, exports: 1},
		"no filter":     {faults: []sim.Fault{code("create.json", "1035", "Unsupported filter type", 9)}},
		"invalid order": {faults: []sim.Fault{code("create.json", "1003", "Invalid filter", 9)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t, c.options, withLongLists(3400), "streams: list_members"+c.keys)
			a.Inject(c.faults...)
			a.MustSync()
			a.wantExact("list_members")
			if exports := a.Stats().Exports; len(exports) != c.exports {
				t.Errorf("%d exports, want %d", len(exports), c.exports)
			}
			enginetest.WantWords(t, a.Log(), "read by calls")
		})
	}
}

func TestTheEstimateOfListsCountsTheirExports(t *testing.T) {
	t.Parallel()
	a := newAccount(t, sim.Options{}, withLongLists(3400), "streams: [list_leads, list_members], static_list: 2001")
	a.MustSync()
	a.Stats()
	estimates := a.Estimate()
	if exports := a.Stats().Steps["create.json"]; exports > 0 {
		t.Errorf("estimating created %d exports", exports)
	}
	a.MustSync()
	if exports := a.Stats().Exports; estimates[0].Exports != 1 || estimates[1].Exports != 2 || len(exports) != 3 {
		t.Errorf("%+v was estimated, and %d exports followed", estimates, len(exports))
	}
}
