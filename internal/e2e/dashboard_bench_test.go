//go:build unix

package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/storage/sqltext"
	"tapdeck/sync/enginetest"
)

// BenchmarkDashboard copies the demo's events, for other people, until each table has so many a year.
func BenchmarkDashboard(b *testing.B) {
	for _, yearly := range []int{500_000, 5_000_000} {
		b.Run(fmt.Sprint(yearly), func(b *testing.B) {
			dir := b.TempDir()
			must(b, command(b, dir, "demo").Run())
			path := filepath.Join(dir, "tapdeck-demo.db")
			for table, at := range map[string]string{
				"marketo_activities": "activity_date", "pendo_guide_events": "guide_timestamp", "pendo_poll_events": "guide_timestamp",
				"pendo_events": "hour", "pendo_page_events": "hour", "pendo_feature_events": "hour",
			} {
				multiply(b, path, table, at, yearly)
			}
			for b.Loop() {
				s := timed(b, command(b, dir, "dashboard", "--db", path, "--output", "month.html"))
				b.ReportMetric(s.cpuSeconds, "cpu-s")
				b.ReportMetric(s.peakMB, "peak-MB")
			}
		})
	}
}

// multiply fills only the two months that a dashboard reads, which it finds by their index, and keeps the rows in order of time.
func multiply(b *testing.B, path, table, at string, yearly int) {
	_, columns := enginetest.Query(b, path, "SELECT name FROM pragma_table_info(?)", table)
	var values []string
	for _, column := range columns {
		name := sqltext.Quote(column[0].(string))
		switch column[0] {
		case "_key", "marketo_guid":
			name += " || '.' || i"
		case "visitor_id":
			name += " || (i % 40)"
		case "lead_id":
			name += " + i * 10000000"
		}
		values = append(values, name)
	}
	months := fmt.Sprintf("%s WHERE %s >= date('now', 'start of month', '-2 months')", table, at)
	enginetest.Exec(b, path, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n
			WHERE i + 1 < (SELECT %d / 365 * (julianday(max(%s)) - julianday(min(%[2]s))) / count(*) FROM %s))
		INSERT INTO %s SELECT %s FROM n, %[3]s ORDER BY %[2]s`, yearly, at, months, table, strings.Join(values, ", ")))
}
