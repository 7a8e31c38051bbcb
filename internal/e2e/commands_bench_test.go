//go:build unix

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

// BenchmarkCommands times every command, model, answer and view, on a year that fills 30 MB and on one that fills 2 GB.
func BenchmarkCommands(b *testing.B) {
	for _, size := range []struct {
		name  string
		scale int
	}{{"small", 1}, {"large", 100}} {
		b.Run(size.name, func(b *testing.B) {
			y := newYear(b, size.name, size.scale)
			b.Run("source", y.timeSources)
			y.stop()
			b.Run("read", y.timeReading)
			b.Run("model", y.timeModels)
			b.Run("answer", y.timeAnswers)
			b.Run("write", y.timeWriting)
			b.Run("app", y.timeApp)
		})
	}
}

func (y *year) time(b *testing.B, name string, args ...string) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			s := timed(b, command(b, y.dir, args...))
			b.ReportMetric(s.seconds, "s")
			b.ReportMetric(s.cpuSeconds, "cpu-s")
			b.ReportMetric(s.peakMB, "peak-MB")
			b.ReportMetric(0, "ns/op")
		}
	})
}

// column is a query's first.
func (y *year) column(b *testing.B, sql string) (values []string) {
	_, rows := enginetest.Query(b, y.path("tapdeck.db"), sql)
	for _, row := range rows {
		values = append(values, fmt.Sprint(row[0]))
	}
	return values
}

func (y *year) timeSources(b *testing.B) {
	y.serve(b)
	y.time(b, "check", "check")
	y.time(b, "streams", "streams")
	y.time(b, "plan", "plan")
	y.time(b, "sync_nothing_new", usualSync...)
	y.time(b, "verify", "verify")
}

func (y *year) timeReading(b *testing.B) {
	y.time(b, "help", "--help")
	y.time(b, "status", "status")
	y.time(b, "status_check", "status", "--check", "--max-age", "3650d")
	then := y.column(b, "SELECT ended_at FROM _syncs WHERE table_name = 'marketo_leads' ORDER BY 1")[1]
	lead := y.column(b, "SELECT max(lead_id) FROM marketo_opportunity_roles")[0]
	for _, q := range []struct{ name, sql string }{
		{"one_lead", "SELECT * FROM marketo_leads WHERE id = " + lead},
		{"one_leads_activities", "SELECT * FROM marketo_activities WHERE lead_id = " + lead},
		{"count_leads", "SELECT count(*) FROM marketo_leads"},
		{"group_leads", "SELECT lead_status, count(*), avg(lead_score) FROM marketo_leads GROUP BY 1"},
		{"join_leads", "SELECT l.lead_status, count(*) FROM marketo_program_members m JOIN marketo_leads l ON l.id = m.lead_id GROUP BY 1"},
		{"count_activities", "SELECT count(*) FROM marketo_activities"},
	} {
		y.time(b, q.name, "query", q.sql)
		y.time(b, q.name+"_as_of", "query", q.sql, "--as-of", then)
	}
	y.time(b, "changes", "changes", "marketo_leads", "--since", then, "--format", "csv")
	y.time(b, "rolling", "rolling", "SELECT hour, num_events FROM pendo_page_events ORDER BY 1", "--every", "1d", "--period", "7d", "--agg", "sum,max")
}

// timeModels asks for as many rows as Explore first shows. The view of one type of activity stands for those of all.
func (y *year) timeModels(b *testing.B) {
	for _, view := range y.column(b, `SELECT view_name FROM _views
		WHERE view_name NOT GLOB '_*' AND (view_name NOT GLOB 'marketo_activities_*' OR view_name GLOB '*_click_email') ORDER BY 1`) {
		y.time(b, view, "query", "SELECT * FROM "+view+" LIMIT 2000", "--format", "csv")
	}
}

// timeAnswers asks for last month where an answer takes a period.
func (y *year) timeAnswers(b *testing.B) {
	for name := range strings.FieldsSeq("emails programs leads pipeline active nps pages features guides accounts") {
		y.time(b, name, "query", "@"+name, "--during", "last-month", "--format", "csv")
	}
	for name := range strings.FieldsSeq("activity funnel adoption throttling program_guides") {
		y.time(b, name, "query", "@"+name, "--format", "csv")
	}
	y.time(b, "lead_values", "query", "@lead_values", "--param", "field=lead_status", "--param", "on="+y.end.AddDate(0, -1, 0).Format(time.DateOnly), "--format", "csv")
	y.time(b, "dashboard", "dashboard", "--output", filepath.Join(b.TempDir(), "month.html"))
}

// timeWriting has commands that need what the one before them wrote, so each can run only once.
func (y *year) timeWriting(b *testing.B) {
	dir := b.TempDir()
	copied, folder, workbook := filepath.Join(dir, "copy.db"), filepath.Join(dir, "export"), filepath.Join(dir, "leads.xlsx")
	y.time(b, "export", "export", folder)
	y.time(b, "export_unchanged", "export", folder)
	must(b, os.RemoveAll(folder))
	y.time(b, "backup", "backup", copied)
	y.time(b, "xlsx_out", "query", "SELECT * FROM marketo_leads LIMIT 100000", "--output", workbook)
	y.time(b, "xlsx_in", "import", workbook, "--db", copied)
	email := y.column(b, "SELECT email FROM marketo_leads WHERE email LIKE '%@%' LIMIT 1")[0]
	y.time(b, "forget_dry_run", "forget", "--email", email, "--dry-run")
	y.time(b, "forget", "forget", "--email", email, "--yes", "--db", copied)
}

// timeApp counts from the start, or from a key, until the screen has what was asked for.
func (y *year) timeApp(b *testing.B) {
	type step struct{ keys, awaited string }
	explore := step{"4", "Ready-made queries"}
	for _, view := range []struct {
		name  string
		steps []step
	}{
		{"open", nil},
		{"explore", []step{explore}},
		{"large_table", []step{explore, {"/", "Filter:"}, {"pendo_guide_events", "1 of 1"}, {"\r", "enter open"}, {"\r", "row 1 of"}}},
		{"answers", []step{{"6", "Delivery rate"}}},
	} {
		b.Run(view.name, func(b *testing.B) {
			for b.Loop() {
				began := time.Now()
				app := startOnTerminal(b, y.dir, "tapdeck.db")
				app.await("marketo_activities", "done")
				for _, s := range view.steps {
					began = time.Now()
					app.press(s.keys)
					app.await(s.awaited)
				}
				b.ReportMetric(time.Since(began).Seconds(), "s")
				b.ReportMetric(0, "ns/op")
				app.quit("q")
			}
		})
	}
}
