package marketo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func (a *account) leadIDs() (ids []int64) {
	a.Edit(func(d *sim.Data) {
		for _, lead := range d.Leads {
			ids = append(ids, lead.Record["id"].(int64))
		}
	})
	return ids
}

func TestChangesAndDeletionsArriveOnTheNextPass(t *testing.T) {
	enginetest.Slow(t)
	for _, lacksFilter := range []bool{false, true} {
		t.Run(fmt.Sprint("lacks updatedAt=", lacksFilter), func(t *testing.T) {
			a := newAccount(t, sim.Options{NoUpdatedAt: lacksFilter}, sim.Generate(days(70)), "start_date: 10d, streams: [leads, deleted_leads]")
			a.MustSync()
			ids := a.leadIDs()
			oldest, newest := ids[0], ids[len(ids)-1]
			a.SetCustomField(oldest, "notes_c", "edited today")
			a.DeleteLead(newest)
			a.clock.Advance(time.Minute)
			a.MustSync()
			a.Want(fmt.Sprint("SELECT notes_c FROM marketo_leads WHERE id = ", oldest), "[[edited today]]")
			a.Want("SELECT id FROM marketo_leads_versions WHERE _deleted_at IS NOT NULL", fmt.Sprint([][]int64{{newest}}))
			want := map[bool]int{false: 0, true: 1}[lacksFilter]
			if told := strings.Count(a.Log(), "means reading all leads again"); told != want {
				t.Errorf("the cost was explained %d times, want %d", told, want)
			}
		})
	}
}

func TestALeadThatArrivesAfterItsDeletionIsMarked(t *testing.T) {
	a := small(t, sim.Options{}, "deleted_leads")
	id := a.leadIDs()[0]
	a.Edit(func(d *sim.Data) {
		d.Activities = append(d.Activities, sim.Activity{GUID: "x", Lead: id, Type: 37, At: t0.Add(-time.Hour)})
	})
	a.MustSync()
	a.set("start_date: 6d, streams: leads")
	a.MustSync()
	a.Want("SELECT id, _deleted_at FROM marketo_leads_versions WHERE _deleted_at IS NOT NULL", fmt.Sprintf("[[%d 2026-03-20T11:00:00Z]]", id))
}

func TestDeletionsOlderThanTheFeedShowAsExpired(t *testing.T) {
	a := newAccount(t, sim.Options{}, sim.Generate(days(30)), "start_date: 30d, streams: deleted_leads")
	a.MustSync()
	if line := a.Status("marketo_deleted_leads").Timeline; line.Expired.Length().Round(time.Hour) != 16*day || len(line.Gaps) > 0 {
		t.Errorf("%+v", line)
	}
}

func TestAllLeadsReachesBackPastTheStartDate(t *testing.T) {
	a := newAccount(t, sim.Options{}, sim.Generate(days(70)), "start_date: 5d, streams: leads")
	a.MustSync()
	a.SetCustomField(a.leadIDs()[0], "notes_c", "edited today")
	a.clock.Advance(time.Minute)
	a.MustSync()
	a.wantExact("leads")
	if exports := a.Stats().Exports; len(exports) > 8 {
		t.Errorf("it looked past the first lead: %s", windows(exports))
	}
}

func TestFieldsComeAndGo(t *testing.T) {
	a := small(t, sim.Options{}, "leads, lead_fields: [EMAIL, Lead Score]")
	a.MustSync()
	a.Want("SELECT column_name FROM _columns ORDER BY 1", "[[created_at] [email] [id] [lead_score] [updated_at]]")
	id := a.leadIDs()[0]
	a.Edit(func(d *sim.Data) {
		d.LeadFields = append(slices.DeleteFunc(d.LeadFields, func(f sim.Field) bool { return f.Name == "email" }), sim.Field{Name: "tier_c", DataType: "integer"})
	})
	a.SetCustomField(id, "tier_c", int64(3))
	a.clock.Advance(time.Minute)
	a.WantFailure("lead_fields", "EMAIL")
	a.set("start_date: 6d, streams: leads")
	a.MustSync()
	a.Want(fmt.Sprint("SELECT tier_c, email IS NOT NULL FROM marketo_leads WHERE id = ", id), "[[3 1]]")
	if !strings.Contains(a.Log(), "tier_c; older rows have them") {
		t.Error("the new column was not announced")
	}
}

func TestActivityViewsAreTypedAndAWiderSelectionFetchesTheAddition(t *testing.T) {
	a := small(t, sim.Options{}, "activities, activity_types: [fill out form, 37]")
	a.MustSync()
	a.Want("SELECT DISTINCT activity_type_id FROM marketo_activities", "[[2]]")
	a.Want("SELECT DISTINCT opted FROM marketo_activities_fill_out_form ORDER BY 1", "[[0] [1]]")
	a.Stats()
	a.set("start_date: 6d, streams: activities, activity_types: [2, 6, 12, 22]")
	a.MustSync()
	for _, e := range a.Stats().Exports {
		if e.To.Before(t0.Add(-time.Hour)) && slices.Contains(e.Types, 2) {
			t.Errorf("type 2 was exported again from %s", e.From)
		}
	}
	a.Want("SELECT DISTINCT typeof(campaign_run_id) FROM marketo_activities_send_email", "[[integer]]")
	a.Want("SELECT DISTINCT decided_at = activity_date FROM marketo_activities_change_score", "[[1]]")
	a.Want("SELECT DISTINCT lead_id = lead_id_2 FROM marketo_activities_new_lead", "[[1]]")
	a.set("streams: activities, activity_types: Send Emial")
	a.WantFailure("activity_types", "did you mean Send Email?")
}

func TestListsPageAndFollowRenamesAndDeletions(t *testing.T) {
	spec := days(1)
	spec.Programs = 600
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "streams: [campaigns, programs, emails]")
	a.MustSync()
	a.wantExact("campaigns", "programs", "emails")
	a.Edit(func(d *sim.Data) {
		d.Lists["campaigns"][0]["name"], d.Lists["programs"] = "Renamed", d.Lists["programs"][1:]
		d.Lists["emails"] = append(d.Lists["emails"], sim.Record{"id": int64(2001), "name": "Its draft", "status": "draft"})
	})
	a.MustSync()
	a.wantExact("campaigns", "programs")
	a.Want("SELECT id FROM marketo_programs_versions WHERE _deleted_at IS NOT NULL", "[[1001]]")
	a.Want("SELECT status FROM marketo_emails WHERE id = 2001", "[[approved]]")
}

func TestChildrenLoseMembersOnlyWithinWhatWasRead(t *testing.T) {
	a := small(t, sim.Options{}, "[list_members, program_members]")
	a.MustSync()
	a.Want("SELECT count(*) FROM sqlite_schema WHERE name IN ('marketo_lists', 'marketo_programs')", "[[0]]")
	a.set("streams: program_members, programs: [1001, product newsletter 1]")
	a.MustSync()
	a.wantExact("program_members")

	a.Edit(func(d *sim.Data) {
		d.ListMembers[2001], d.Lists["lists"] = d.ListMembers[2001][1:], slices.Delete(d.Lists["lists"], 1, 2)
		delete(d.ListMembers, 2002)
		d.Lists["programs"] = d.Lists["programs"][1:]
		d.ProgramMembers = slices.DeleteFunc(d.ProgramMembers[1:], func(m sim.Record) bool { return m["programId"] == int64(1001) })
	})
	a.set("streams: [list_members, program_members]")
	a.MustSync()
	a.wantExact("list_members", "program_members")
}

func TestCustomObjectsSayWhyTheyCannotBeRead(t *testing.T) {
	small(t, sim.Options{}, "custom_branch_c").WantFailure("no stream", "custom_product_licence_c")
	small(t, sim.Options{NoUpdatedAt: true, NoLookups: true}, "custom_*").WantFailure("code 1035")
	small(t, sim.Options{Denied: []string{"Read-Only Custom Object"}}, "custom_*").WantFailure("Read-Only Custom Object")
}
