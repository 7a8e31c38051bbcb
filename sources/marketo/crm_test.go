package marketo_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

const crmStreams = "[companies, opportunities, opportunity_roles, sales_persons]"

var (
	crmPaths      = map[string]string{"companies": "companies", "opportunities": "opportunities", "opportunity_roles": "opportunities/roles", "sales_persons": "salespersons"}
	designerLists = map[string]string{"designer_emails": "v2/email", "designer_email_templates": "v2/emailtemplate", "designer_fragments": "v2/fragment"}
)

func editCRM(d *sim.Data, stream string, edit func([]sim.Record) []sim.Record) {
	object := d.CRM[crmPaths[stream]]
	object.Records = edit(object.Records)
	d.CRM[crmPaths[stream]] = object
}

func addCRM(d *sim.Data, stream string, more ...sim.Record) {
	editCRM(d, stream, func(records []sim.Record) []sim.Record { return append(records, more...) })
}

func programDetails(d *sim.Data, stream string) (records []sim.Record) {
	for _, program := range d.Lists["programs"] {
		for i, detail := range d.Lists[fmt.Sprint(strings.TrimPrefix(stream, "program_"), "/", program["id"])] {
			detail = maps.Clone(detail)
			detail["programId"] = program["id"]
			if stream == "program_costs" {
				detail["number"] = int64(i + 1)
			}
			records = append(records, detail)
		}
	}
	return records
}

func TestCRMObjectsAreFoundThroughLeadsOfAnyAge(t *testing.T) {
	spec := days(70)
	spec.LeadsPerDay, spec.ActivitiesPerDay = 40, 1
	data := sim.Generate(spec)
	// One company is known only by its id, and another's key would be split by filterValues.
	data.LeadFields = append(data.LeadFields, sim.Field{Name: "contactCompany", DataType: "reference"})
	data.Leads[0].Record["contactCompany"], data.Leads[1].Record["externalCompanyId"] = "77", "Acme, Inc."
	addCRM(data, "companies", sim.Record{"id": int64(77), "externalSalesPersonId": "far"}, sim.Record{"id": int64(78), "externalCompanyId": "Acme, Inc."})
	addCRM(data, "sales_persons", sim.Record{"id": int64(99), "externalSalesPersonId": "far"})
	a := newAccount(t, sim.Options{JobTime: time.Minute}, data, "start_date: 2d, lead_fields: email, streams: "+crmStreams)
	a.MustSync()
	a.wantExact(slices.Collect(maps.Keys(crmPaths))...)
	// Three windows. A stream that starts late may export the first again.
	if stats := a.Stats(); len(stats.Exports) > 6 || stats.Steps["roles.json"] > 45 {
		t.Errorf("the streams did not share their work: %d lookups of roles, and %s", stats.Steps["roles.json"], windows(stats.Exports))
	}
}

func TestARecordThatOnlyLostItsLinkIsNotDeleted(t *testing.T) {
	a := small(t, sim.Options{}, "opportunities")
	a.MustSync()
	var gone any
	a.Edit(func(d *sim.Data) {
		deals := d.CRM["opportunities"].Records
		gone, deals[1]["name"] = deals[0]["marketoGUID"], "Renamed"
		editCRM(d, "opportunity_roles", func(roles []sim.Record) []sim.Record {
			return slices.DeleteFunc(roles, func(r sim.Record) bool { return r["externalOpportunityId"] == deals[1]["externalOpportunityId"] })
		})
		editCRM(d, "opportunities", func(all []sim.Record) []sim.Record { return all[1:] })
	})
	a.clock.Advance(time.Minute)
	a.MustSync()
	a.wantExact("opportunities")
	a.Want("SELECT marketo_guid FROM marketo_opportunities_versions WHERE _deleted_at IS NOT NULL", fmt.Sprintf("[[%s]]", gone))
}

func TestRecordsThatAllLostTheirLinksAreKeptCurrent(t *testing.T) {
	for _, stream := range []string{"opportunities", "companies"} {
		spec := days(5)
		spec.LeadsPerDay, spec.ActivitiesPerDay = 600, 1
		a := newAccount(t, sim.Options{}, sim.Generate(spec), "start_date: 6d, streams: "+stream)
		a.MustSync()
		a.Edit(func(d *sim.Data) {
			d.Leads = nil
			editCRM(d, stream, func(all []sim.Record) []sim.Record {
				if len(all) <= 300 {
					t.Errorf("%d %s fit in one call", len(all), stream)
				}
				for _, record := range all {
					record["externalSalesPersonId"] = "heir"
				}
				return all[1:]
			})
		})
		a.clock.Advance(time.Minute)
		a.MustSync()
		a.wantExact(stream)
	}
}

func TestACRMSyncIsNamedAsTheCause(t *testing.T) {
	for _, stream := range []string{"opportunity_roles", "opportunities"} {
		a := small(t, sim.Options{CRMSync: true}, stream)
		a.WantFailure("Salesforce or Dynamics", "code 1018")
		if len(a.Stats().Exports) > 0 {
			t.Errorf("%s spent an export first", stream)
		}
	}
	a := small(t, sim.Options{CRMSync: true}, "['opp*', companies]")
	a.MustSync()
	enginetest.WantWords(t, a.Log(), "opportunities is not read", "opportunity_roles is not read", "only an opportunity names are not found")
	a.Want("SELECT count(*) > 0, sum(id = 1) FROM marketo_companies", "[[1 0]]")
}

func TestAWildcardDoesWithoutWhatAnAccountLacks(t *testing.T) {
	const globs = "['compan*', 'opp*', 'sales*', 'program_co*', 'program_ta*', 'designer*']"
	for _, options := range []sim.Options{{NoLookups: true}, {Denied: []string{"Read-Only Company", "Read-Only Opportunity", "Read-Only Sales Person", "Read-Only Assets"}}} {
		a := small(t, options, globs)
		a.MustSync()
		if stats, warned := a.Stats(), strings.Count(a.Log(), " is not read"); warned != 9 || stats.Calls > 30 || len(stats.Exports) > 0 {
			t.Errorf("%d warnings, %d calls, %d exports:\n%s", warned, stats.Calls, len(stats.Exports), a.Log())
		}
	}
	small(t, sim.Options{NoLookups: true}, "program_costs").WantFailure("code 610")
	a := small(t, sim.Options{NoLookups: true}, "custom_*")
	a.MustSync()
	a.wantExact("custom_product_licence_c")
	enginetest.WantWords(t, a.Log(), "deleted records are not noticed")
}

func TestDesignerAssetsComeWholeFromEveryWorkspace(t *testing.T) {
	enginetest.Slow(t)
	for _, arrays := range []bool{false, true} {
		spec := days(1)
		spec.Programs = 101
		data := sim.Generate(spec)
		data.Lists["folders"][1]["accessZoneId"], data.Lists["v2/email"][3]["appData"] = int64(4), map[string]any{"workspaceId": "4"}
		a := newAccount(t, sim.Options{DesignerArrays: arrays}, data, "streams: designer_emails")
		a.MustSync()
		a.wantExact("designer_emails")
	}
}

func TestADesignerThatRepeatsItsLastPageIsReadWhole(t *testing.T) {
	spec := days(1)
	spec.Programs = 70
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "streams: designer_emails")
	a.behind("streams: designer_emails", withParameter(a, "pageIndex", func(index string) string { return min(index, "1") }))
	a.MustSync()
	a.wantExact("designer_emails")
}

func TestADesignedEmailsMarkupCanBeSearched(t *testing.T) {
	a := small(t, sim.Options{}, "designer_emails")
	a.behind("streams: designer_emails", func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		a.ServeHTTP(reply, r)
		_, _ = fmt.Fprint(w, strings.ReplaceAll(reply.Body.String(), "Join us", "<b>Q&A</b>"))
	})
	a.MustSync()
	a.Want("SELECT min(data LIKE '%<b>Q&A</b>%') FROM marketo_designer_emails", "[[1]]")
}

func TestEveryCustomRecordIsReadAndItsDeletionNoticed(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range []struct{ lacksFilter, byEmail, dated bool }{{}, {dated: true}, {lacksFilter: true}, {lacksFilter: true, byEmail: true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			data := sim.Generate(days(70))
			object := &data.CustomObjects[0]
			if c.dated {
				object.Created, data.Lists["folders"] = t0.AddDate(0, 0, -71), nil
			}
			object.ByEmail = c.byEmail
			if c.byEmail {
				object.Fields = append([]sim.Field{{Name: "ownerEmail", DataType: "email"}}, object.Fields...)
				for i, row := range object.Rows {
					row.Record["ownerEmail"] = data.Leads[i].Record["email"]
				}
			}
			a := newAccount(t, sim.Options{NoUpdatedAt: c.lacksFilter}, data, "start_date: 2d, streams: custom_*")
			a.MustSync()
			a.wantExact("custom_product_licence_c")
			gone := object.Rows[0].Record["marketoGUID"]
			a.Edit(func(*sim.Data) {
				added := maps.Clone(object.Rows[1].Record)
				added["marketoGUID"] = "new"
				object.Rows = append(object.Rows[1:], sim.Row{Record: added, Changed: a.clock.Now()})
			})
			a.clock.Advance(time.Minute)
			a.MustSync()
			a.wantExact("custom_product_licence_c")
			a.Want("SELECT marketo_guid FROM marketo_custom_product_licence_c_versions WHERE _deleted_at IS NOT NULL", fmt.Sprintf("[[%s]]", gone))
			// After a week the filter is tried again.
			a.clock.Advance(8 * day)
			a.MustSync()
			a.wantExact("custom_product_licence_c")
		})
	}
}

func TestAWildcardDoesNotExcuseAFailedSignIn(t *testing.T) {
	a := small(t, sim.Options{}, "'compan*'")
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	a.url = server.URL
	a.set("streams: 'compan*'")
	a.WantFailure("HTTP 404")
}

func TestCRMStreamsResumeWithinAndBetweenWindows(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, sim.Options{JobTime: time.Minute}, sim.Generate(days(70)), "start_date: 2d, streams: "+crmStreams)
	if a.SyncWithStops(func() {}) == 0 {
		t.Fatal("the sync was never stopped")
	}
	a.wantExact(slices.Collect(maps.Keys(crmPaths))...)
}
