package sync_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/marketo"
	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sources/pendo"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestOnePersonsTimelineIsTheSameByEmailAndByEitherID(t *testing.T) {
	enginetest.Slow(t)
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	for _, streams := range []string{"[visitors, events, page_events]", "[events, page_events]"} {
		clock := clocktest.New(now).SkipWaits(t, 30*time.Minute)
		leads := marketosim.Generate(marketosim.Spec{From: now.AddDate(0, 0, -2), To: now, LeadsPerDay: 10, ActivitiesPerDay: 100})
		visits, want := pendosim.Data{}, map[string]int{}
		person := func(n int) (lead any, email, visitor string) {
			email = fmt.Sprintf("p%d@example.com", n)
			if strings.Contains(streams, "visitors") {
				return leads.Leads[n].Record["id"], email, fmt.Sprint("v", n)
			}
			return leads.Leads[n].Record["id"], email, strings.ToUpper(email)
		}
		for n := range 5 {
			lead, email, visitor := person(n)
			leads.Leads[n].Record["email"] = "P" + email[1:]
			visits[pendosim.Visitors] = append(visits[pendosim.Visitors], pendosim.Row{Fields: pendosim.Record{
				"visitorId": visitor, "metadata": pendosim.Record{"agent": pendosim.Record{"email": strings.ToUpper(email)}},
			}})
			for hour := range n + 1 {
				for _, source := range []string{pendosim.Events, pendosim.PageEvents} {
					want[email]++
					visits[source] = append(visits[source], pendosim.Row{Fields: pendosim.Record{
						"appId": pendosim.DefaultApp, "visitorId": visitor, "hour": now.Add(time.Duration(-2-hour) * time.Hour).UnixMilli(), "numEvents": 1, "numMinutes": 1,
					}})
				}
			}
			leads.Activities = append(leads.Activities, marketosim.Activity{GUID: fmt.Sprint("own", n), Lead: lead.(int64), Type: 1, At: now.Add(-time.Hour)})
			for _, a := range leads.Activities {
				if a.Lead == lead && a.Type != 37 {
					want[email]++
				}
			}
		}
		m, p := httptest.NewServer(marketosim.New(marketosim.Options{Clock: clock}, leads)), httptest.NewServer(pendosim.New(pendosim.Options{Clock: clock}, &visits))
		t.Cleanup(m.Close)
		t.Cleanup(p.Close)
		h := enginetest.New(t, clock, marketo.Connector, pendo.Connector)
		h.Configure(fmt.Sprintf(`sources: {marketo: {endpoint: %q, client_id: %s, client_secret: %q, start_date: 3d, streams: [leads, activities]},
  pendo: {endpoint: %q, integration_key: %s, start_date: 3d, streams: %s}}`, m.URL, marketosim.ClientID, marketosim.ClientSecret, p.URL, pendosim.IntegrationKey, streams))
		h.MustSync()
		for n := range 5 {
			lead, email, visitor := person(n)
			rows := func(column string, value any) [][]any {
				return h.Query("SELECT * FROM people_timeline WHERE "+column+" = ? ORDER BY time, what", value)
			}
			byEmail, byLead, byVisitor := rows("email", email), rows("lead_id", lead), rows("visitor_id", visitor)
			if len(byEmail) != want[email] || fmt.Sprint(byLead) != fmt.Sprint(byEmail) || fmt.Sprint(byVisitor) != fmt.Sprint(byEmail) {
				t.Errorf("with %s, %s has %d rows by email, %d by lead and %d by visitor; want %d", streams, email, len(byEmail), len(byLead), len(byVisitor), want[email])
			}
		}
		h.Want(`SELECT count(*) = (SELECT count(*) FROM marketo_activities) + (SELECT count(*) FROM pendo_events) + (SELECT count(*) FROM pendo_page_events)
			FROM people_timeline`, "[[1]]")
	}
}
