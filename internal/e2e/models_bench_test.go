//go:build unix

package e2e_test

import (
	"os/exec"
	"testing"
)

// BenchmarkEmailPerformance times the model on a million synced activities, against DuckDB counting the same sends in its own file.
func BenchmarkEmailPerformance(b *testing.B) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		b.Skip("duckdb is not on PATH; .ci/run installs it")
	}
	const rows = 1_000_000
	w := newWorkbench(b)
	w.serveExport("activities", manyActivities(b, w.path("input"), inOrder(rows)))
	w.sync("marketo_activities", rows)()
	duckDB := func(sql string) spent {
		return timed(b, exec.CommandContext(b.Context(), "duckdb", "-csv", w.path("own.duckdb"), "-c", sql))
	}
	duckDB("CREATE TABLE activities AS FROM read_csv('" + w.path("input") + "')")
	race(b, rows, func() spent {
		return timed(b, command(b, w.dir, "query", "SELECT * FROM marketo_email_performance"))
	}, func() spent {
		return duckDB(`SELECT email, sum(sent), sum(sent * delivered), sum(sent * opened) FROM (
			SELECT primaryAttributeValueId AS email, max(activityTypeId = 6)::INT AS sent, max(activityTypeId = 7)::INT AS delivered, max(activityTypeId IN (9, 10, 11))::INT AS opened
			FROM activities WHERE activityTypeId BETWEEN 6 AND 11 OR activityTypeId = 27 GROUP BY leadId, email, campaignId) GROUP BY email`)
	})
}
