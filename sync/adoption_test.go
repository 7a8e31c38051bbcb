package sync_test

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/sources/marketo"
	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sources/pendo"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func init() { query.RegisterModels(marketo.Models()) }

func TestAdoptionCountsTheMembersWhoUsedTheProductAfterJoining(t *testing.T) {
	enginetest.Slow(t)
	now, r := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 2))
	someTime := func() time.Time { return now.Add(-time.Duration(4+r.IntN(230)) * 30 * time.Minute) }
	leads := marketosim.Generate(marketosim.Spec{From: now.AddDate(0, 0, -5), To: now, LeadsPerDay: 20})
	visits, lastUse, emails := pendosim.Data{}, map[int]time.Time{}, map[any]int{}
	// Some people have two visitors and some none; some have two leads.
	for n := range 50 {
		visitor, at := fmt.Sprint("v", n), someTime()
		visits[pendosim.Visitors] = append(visits[pendosim.Visitors], pendosim.Row{Fields: pendosim.Record{
			"visitorId": visitor, "metadata": pendosim.Record{"agent": pendosim.Record{"email": fmt.Sprintf("p%d@EXAMPLE.com", n%30)}},
		}})
		visits[pendosim.Events] = append(visits[pendosim.Events], pendosim.Row{Fields: pendosim.Record{
			"appId": pendosim.DefaultApp, "visitorId": visitor, "hour": at.Truncate(time.Hour).UnixMilli(), "firstTime": at.UnixMilli(), "lastTime": at.UnixMilli(), "numEvents": 1, "numMinutes": 1,
		}})
		if at.After(lastUse[n%30]) {
			lastUse[n%30] = at
		}
	}
	leads.ProgramMembers = nil
	for n, lead := range leads.Leads[:60] {
		lead.Record["email"], emails[lead.Record["id"]] = fmt.Sprintf("P%d@example.com", n%40), n%40
		for program := int64(1001); program < 1004; program++ {
			leads.ProgramMembers = append(leads.ProgramMembers, marketosim.Record{"programId": program, "leadId": lead.Record["id"], "membershipDate": someTime(), "reachedSuccess": n%2 == 0})
		}
	}
	clock := clocktest.New(now).SkipWaits(t, 30*time.Minute)
	m, p := httptest.NewServer(marketosim.New(marketosim.Options{Clock: clock}, leads)), httptest.NewServer(pendosim.New(pendosim.Options{Clock: clock}, &visits))
	t.Cleanup(m.Close)
	t.Cleanup(p.Close)
	h := enginetest.New(t, clock, marketo.Connector, pendo.Connector)
	h.Configure(fmt.Sprintf(`sources: {marketo: {endpoint: %q, client_id: %s, client_secret: %q, start_date: 6d, streams: [leads, program_members]},
  pendo: {endpoint: %q, integration_key: %s, start_date: 6d, streams: [visitors, events]}}`, m.URL, marketosim.ClientID, marketosim.ClientSecret, p.URL, pendosim.IntegrationKey))
	h.MustSync()

	// count gives the members and the users of one program, or of all.
	count := func(p period.Period, program string) string {
		members, users := map[any]bool{}, map[any]bool{}
		for _, member := range leads.ProgramMembers {
			joined, lead := member["membershipDate"].(time.Time), member["leadId"]
			if joined.Before(p.From) || !joined.Before(p.To) || (program != "" && program != fmt.Sprint(member["programId"])) {
				continue
			}
			members[lead] = true
			if !lastUse[emails[lead]].Before(joined) {
				users[lead] = true
			}
		}
		return fmt.Sprintf("%d %d %.6f", len(members), len(users), float64(len(users))/float64(len(members)))
	}
	want := func(p period.Period, program string, members, users, adoption query.Value) {
		t.Helper()
		if got := fmt.Sprintf("%d %d %.6f", members.Int(), users.Int(), adoption.Float()); got != count(p, program) {
			t.Errorf("%s in %s, program %q: got %s, want %s", p, p.Zone, program, got, count(p, program))
		}
	}
	all := recipes.For([]recipes.Source{{Type: "marketo", Name: "marketo", Book: marketo.Connector.Recipes}, {Type: "pendo", Name: "pendo", Book: pendo.Connector.Recipes}})
	answer := answers.Read("adoption", "", all[slices.IndexFunc(all, func(r recipes.Recipe) bool { return r.Name == "adoption" })].SQL)
	file := answers.File{Path: h.Path, Now: clock.Now()}
	for _, name := range []string{"UTC", "America/Los_Angeles", "Asia/Kolkata"} {
		zone, _ := time.LoadLocation(name)
		during, _ := period.Parse("2026-03-17..2026-03-18", now.In(zone))
		s := file.Section(t.Context(), answer, during)
		if s.Err != nil || len(s.Table.Rows) != 3 || len(s.Days) != 2 {
			t.Fatalf("got %v: %v", s.Table.Rows, s.Err)
		}
		for _, row := range s.Table.Rows {
			program := row[s.Table.Column("program_id")].String()
			want(during, program, row[1], row[2], row[3])
			if behind, _, err := file.Run(t.Context(), answer.Rows, query.Params{"program_id": program}, during); err != nil || int64(len(behind.Rows)) != row[1].Int() {
				t.Errorf("%d rows are behind %v: %v", len(behind.Rows), row, err)
			}
		}
		want(during, "", s.Headlines[0].Value, s.Headlines[1].Value, s.Headlines[2].Value)
		for i, day := range s.Days {
			want(day, "", s.Headlines[0].Trend[i], s.Headlines[1].Trend[i], s.Headlines[2].Trend[i])
		}
	}
}
