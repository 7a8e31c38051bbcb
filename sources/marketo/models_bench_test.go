package marketo_test

import (
	"flag"
	"fmt"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

var modelRows = flag.Int("model-rows", 5_000_000, "activities in BenchmarkModels")

// largeAccount syncs a simulated account, and copies it under other lead ids until it has about that many activities.
// One lead in a hundred is merged away.
func largeAccount(b *testing.B, rows int) *account {
	spec := sim.Spec{From: t0.AddDate(0, 0, -25), To: t0, LeadsPerDay: 250, ActivitiesPerDay: 2000, Programs: 200, Funnels: true}
	a := newAccount(b, sim.Options{}, sim.Generate(spec), "start_date: 26d, streams: "+modelStreams)
	ids := a.leadIDs()
	a.MergeLeads(ids[0], ids[1])
	a.clock.Advance(day)
	a.MustSync()
	enginetest.Exec(b, a.Path, fmt.Sprintf(`PRAGMA cache_size = -500000;
		CREATE TEMP TABLE copies AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)
			SELECT n, n * 10000000 AS shift FROM c LIMIT max(%d / 50000 - 1, 0);
		INSERT INTO marketo_activities (marketo_guid, lead_id, activity_date, activity_type_id, campaign_id,
				primary_attribute_value_id, primary_attribute_value, attributes, action_result, _as_of)
			SELECT marketo_guid || format('%%04d', n), lead_id + shift, activity_date, activity_type_id, campaign_id,
				primary_attribute_value_id, primary_attribute_value, attributes, action_result, _as_of
			FROM marketo_activities CROSS JOIN copies;
		INSERT INTO marketo_leads (id, email, _as_of) SELECT id + shift, n || email, _as_of FROM copies CROSS JOIN marketo_leads;
		INSERT INTO marketo_program_members (program_id, lead_id, reached_success, _as_of)
			SELECT program_id, lead_id + shift, reached_success, _as_of FROM marketo_program_members CROSS JOIN copies;
		INSERT OR IGNORE INTO marketo_merged_leads (lead_id, merged_into, _as_of)
			SELECT id, id + 1, _as_of FROM marketo_leads WHERE id %% 100 = 0`, rows))
	return a
}

func BenchmarkModels(b *testing.B) {
	a := largeAccount(b, *modelRows)
	person := a.Query("SELECT lower(email), id FROM marketo_leads ORDER BY id LIMIT 1 OFFSET 10")[0]
	for _, model := range [][2]string{
		{"email_performance", "SELECT * FROM marketo_email_performance"},
		{"campaign_performance", "SELECT * FROM marketo_campaign_performance"},
		{"program_performance", "SELECT * FROM marketo_program_performance"},
		{"lead_history", "SELECT * FROM marketo_lead_history"},
		{"timeline_by_email", fmt.Sprintf("SELECT * FROM people_timeline WHERE email = '%s' ORDER BY time", person[0])},
		{"timeline_by_lead", fmt.Sprintf("SELECT * FROM people_timeline WHERE lead_id = %d ORDER BY time", person[1])},
	} {
		b.Run(model[0], func(b *testing.B) { enginetest.AgainstScans(b, a.Path, "marketo_activities", model[1]) })
	}
}
