//go:build unix

package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// timed runs a program. Its peak memory is read from /proc, because rusage would count that of this process too.
func timed(b *testing.B, cmd *exec.Cmd) (seconds, peakMB float64) {
	var log strings.Builder
	cmd.Stderr = &log
	began := time.Now()
	must(b, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatalf("%v: %v\n%s", cmd, err, &log)
			}
			return time.Since(began).Seconds(), peakMB
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if peak := peakLine.FindSubmatch(status); peak != nil {
				kB, _ := strconv.ParseFloat(string(peak[1]), 64)
				peakMB = kB * 1024 / 1e6
			}
		}
	}
}

// race runs tapdeck and the sqlite3 shell by turns, and reports the medians.
func race(b *testing.B, dir string, rows int, ours func() *exec.Cmd, check func(), shell ...string) {
	var own, baseline, ratios, peaks []float64
	for b.Loop() {
		for _, name := range []string{"tapdeck.db", "shell.db"} {
			must(b, os.RemoveAll(filepath.Join(dir, name)))
		}
		seconds, peak := timed(b, ours())
		check()
		cmd := exec.CommandContext(b.Context(), "sqlite3", shell...)
		cmd.Dir = dir
		shellSeconds, _ := timed(b, cmd)
		own, baseline, ratios, peaks = append(own, seconds), append(baseline, shellSeconds), append(ratios, seconds/shellSeconds), append(peaks, peak)
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	b.ReportMetric(median(own)*1e9/float64(rows), "ns/op")
	b.ReportMetric(median(own), "s")
	b.ReportMetric(median(baseline), "shell-s")
	b.ReportMetric(median(ratios), "of-shell")
	b.ReportMetric(slices.Max(peaks), "peak-MB")
}

func raceSync(b *testing.B, dir string, server http.Handler, source, table string, rows int, shell ...string) {
	listening := httptest.NewServer(server)
	defer listening.Close()
	must(b, os.WriteFile(filepath.Join(dir, "tapdeck.yaml"), fmt.Appendf(nil, "sources: {%s, endpoint: %q}}", source, listening.URL), 0o600))
	race(b, dir, rows, func() *exec.Cmd { return command(b, dir, "sync") }, func() {
		if _, count := enginetest.Query(b, filepath.Join(dir, "tapdeck.db"), "SELECT count(*) FROM "+table); count[0][0] != int64(rows) {
			b.Fatalf("%v rows arrived, of %d", count[0][0], rows)
		}
	}, append([]string{"shell.db"}, shell...)...)
	input, err := os.Stat(filepath.Join(dir, "input"))
	must(b, err)
	b.ReportMetric(float64(input.Size())/1e6, "input-MB")
}

// BenchmarkSync times whole syncs into an empty file, against the shell's import of the same rows from disk. An op is a row.
func BenchmarkSync(b *testing.B) {
	exported := func(stream string, rows int, data func(*testing.B, string, int) *marketosim.Data) func(*testing.B) {
		return func(b *testing.B) {
			dir := b.TempDir()
			server := marketosim.New(marketosim.Options{DailyBytes: 1e12}, data(b, filepath.Join(dir, "input"), rows))
			// The range is one window, so the file is exported once.
			source := fmt.Sprintf("marketo: {client_id: %s, client_secret: %q, streams: %s, start_date: 5m, poll_interval: 1ms, max_daily_export_mb: 1000000",
				marketosim.ClientID, marketosim.ClientSecret, stream)
			raceSync(b, dir, server, source, "marketo_"+stream, rows, ".import --csv input t")
		}
	}
	events := func(rows int) func(*testing.B) {
		return func(b *testing.B) {
			dir, now := b.TempDir(), time.Now()
			server := manyGuideEvents(b, filepath.Join(dir, "input"), rows, now.AddDate(0, 0, -5), now)
			var spread []string
			for _, field := range eventFields {
				spread = append(spread, fmt.Sprintf("line ->> '%s' AS %[1]s", field))
			}
			raceSync(b, dir, server, "pendo: {integration_key: any-key, streams: guide_events, start_date: 6d, rate_limit: 1000/s", "pendo_guide_events", rows,
				"CREATE TEMP TABLE lines (line)", ".mode ascii", `.separator "\037" "\n"`, ".import input lines", "CREATE TABLE t AS SELECT "+strings.Join(spread, ", ")+" FROM lines")
		}
	}
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("leads/x", scale), exported("leads", scale*200_000, wideLeads))
		b.Run(fmt.Sprint("activities/x", scale), exported("activities", scale*500_000, manyActivities))
		b.Run(fmt.Sprint("guide_events/x", scale), events(scale*500_000))
	}
}

// BenchmarkRolling times the whole command on a million floats, against the shell's window functions.
func BenchmarkRolling(b *testing.B) {
	const rows = 1_000_000
	dir := b.TempDir()
	path := filepath.Join(dir, "values.db")
	must(b, os.WriteFile(path, nil, 0o600))
	enginetest.Query(b, path, fmt.Sprintf("CREATE TABLE t AS WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i, random() / 1e15 AS v FROM n", rows))
	race(b, dir, rows, func() *exec.Cmd {
		return command(b, dir, "rolling", "--db", path, "SELECT i, v FROM t", "--window", "200", "--format", "csv")
	}, func() {}, "-csv", path, "SELECT i, v, min(v) OVER w, max(v) OVER w FROM t WINDOW w AS (ROWS 199 PRECEDING)")
}
