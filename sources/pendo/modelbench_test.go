package pendo_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

var modelRows = flag.Int("model-rows", 5_000_000, "rows of each event table in BenchmarkModels")

func BenchmarkModels(b *testing.B) {
	path := largeFile(b, *modelRows)
	for _, c := range []struct{ name, from, table string }{
		{"active_visitors", "pendo_active_visitors", "events"},
		{"by_account", "pendo_active_visitors_by_account", "events"},
		{"retention", "pendo_retention", "events"},
		{"page_usage", "pendo_page_usage", "page_events"},
		{"feature_usage", "pendo_feature_usage", "feature_events"},
		{"guide_funnel", "pendo_guide_funnel", "guide_events"},
		{"nps", "pendo_nps", "poll_events"},
		{"timeline_email", "people_timeline WHERE email = 'person77@example.com' ORDER BY time", "events"},
		{"timeline_visitor", "people_timeline WHERE visitor_id = 'visitor-77' ORDER BY time", "events"},
	} {
		b.Run(c.name, func(b *testing.B) { enginetest.AgainstScans(b, path, "pendo_"+c.table, "SELECT * FROM "+c.from) })
	}
}

// largeFile lets a sync make the tables, indexes and views, and fills them in SQL with 180 days of
// events. There is a visitor for every 100 rows, and a visit has three rows.
func largeFile(b *testing.B, rows int) (path string) {
	spec := days(2)
	spec.Awkward, spec.Habits, spec.Visitors, spec.PerDay = false, true, 200, map[string]int{sim.GuideEvents: 500}
	s := newSubscription(b, sim.Options{}, sim.Generate(spec), "")
	s.Configure(fmt.Sprintf("{timezone: America/Los_Angeles, sources: {pendo: {endpoint: %q, integration_key: %s, rate_limit: 1000/s, start_date: 2d}}}", s.url, s.key))
	s.MustSync()
	const span = 180 * 24 * 3600
	visitors, start := max(rows/100, 100), t0.Unix()-span
	stamp := func(seconds string) string { return "strftime('%Y-%m-%dT%H:%M:%fZ', " + seconds + ", 'unixepoch')" }
	numbers := func(n int) string {
		return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %d) ", n)
	}
	script := []string{
		"PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000",
		"UPDATE _coverage SET from_time = " + stamp(fmt.Sprint(start)),
		numbers(visitors) + `INSERT INTO pendo_visitors (visitor_id, metadata_agent_email, metadata_auto_firstvisit)
			SELECT 'visitor-' || i, 'Person' || i || '@example.com', ` + stamp(fmt.Sprintf("%d + i * 104729 %% %d", start-span, 2*span)) + " FROM n",
	}
	const totals = "page_id, num_events, num_minutes, first_time, last_time, server"
	for table, columns := range map[string]string{
		"events": totals, "page_events": totals, "feature_events": strings.Replace(totals, "page", "feature", 1),
		"guide_events": "guide_id, guide_step_id, type, browser_time, url", "poll_events": "guide_id, poll_id, poll_response, type, browser_time, url",
	} {
		timeColumn, unit := "hour", 3600
		if !strings.HasSuffix(columns, "server") {
			timeColumn, unit = "guide_timestamp", 1
		}
		who := fmt.Sprintf("((i / 3) * (i / 3 + 1) / 2 %% 1000003 * 7919 + i / 3) %% %d", visitors)
		script = append(script, fmt.Sprintf("CREATE TEMP TABLE sample AS SELECT * FROM pendo_%s; DELETE FROM pendo_%[1]s", table), numbers(rows)+fmt.Sprintf(
			`INSERT INTO pendo_%s (_key, %s, visitor_id, account_id, %s, app_id, remote_ip, user_agent, _as_of)
			SELECT printf('%%040d', i), %s, 'visitor-' || (%s), 'account-' || (%[5]s / 20), %[3]s, app_id, remote_ip, user_agent, _as_of
			FROM n CROSS JOIN sample s ON s.rowid = 1 + i * 7919 %% (SELECT count(*) FROM sample); DROP TABLE sample`,
			table, timeColumn, columns, stamp(fmt.Sprintf("%d + i * %d / %d / %d * %[4]d", start, span, rows, unit)), who))
	}
	enginetest.Exec(b, s.Path, strings.Join(script, ";\n"))
	return s.Path
}
