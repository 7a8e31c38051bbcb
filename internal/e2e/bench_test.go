//go:build unix

package e2e_test

import (
	"encoding/csv"
	"errors"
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
	"syscall"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// spent is what one run of a program took.
type spent struct{ seconds, cpuSeconds, peakMB, writtenMB float64 }

// timed runs a program. Its peak memory is read from /proc, because rusage would count that of this process too.
func timed(b *testing.B, cmd *exec.Cmd) (s spent) {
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
			const blockBytes = 512
			s.seconds, s.cpuSeconds = time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			s.writtenMB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock) * blockBytes / 1e6
			return s
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if peak := peakLine.FindSubmatch(status); peak != nil {
				kB, _ := strconv.ParseFloat(string(peak[1]), 64)
				s.peakMB = kB * 1024 / 1e6
			}
		}
	}
}

// race runs tapdeck and a baseline by turns, and reports the medians.
func race(b *testing.B, rows int, ours, baseline func() spent) {
	figures := map[string][]float64{}
	for b.Loop() {
		own, other := ours(), baseline()
		for unit, figure := range map[string]float64{
			"ns/op": own.seconds * 1e9 / float64(rows), "s": own.seconds, "cpu-s": own.cpuSeconds, "peak-MB": own.peakMB, "written-MB": own.writtenMB, "base-s": other.seconds,
			"of-base": own.seconds / other.seconds, "cpu-of-base": own.cpuSeconds / other.cpuSeconds, "written-of-base": own.writtenMB / max(other.writtenMB, 1),
		} {
			figures[unit] = append(figures[unit], figure)
		}
	}
	for unit, values := range figures {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
}

// workbench is a folder in which each run starts from the same file, or from none.
type workbench struct {
	*testing.B
	dir, start string
}

func newWorkbench(b *testing.B) *workbench { return &workbench{B: b, dir: b.TempDir()} }

func (w *workbench) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workbench) reset(name string) {
	must(w, os.RemoveAll(w.path(name)))
	if w.start != "" {
		must(w, exec.CommandContext(w.Context(), "cp", w.start, w.path(name)).Run())
	}
	syscall.Sync() // Or the run's first commit would pay for what came before.
}

func (w *workbench) sync(table string, rows int) func() spent {
	return func() spent {
		w.reset("tapdeck.db")
		s := timed(w.B, command(w, w.dir, "sync"))
		if _, count := enginetest.Query(w, w.path("tapdeck.db"), "SELECT count(*) FROM "+table); count[0][0] != int64(rows) {
			w.Fatalf("%v rows arrived, of %d", count[0][0], rows)
		}
		return s
	}
}

func (w *workbench) shell(commands ...string) func() spent {
	return func() spent {
		w.reset("shell.db")
		cmd := exec.CommandContext(w.Context(), "sqlite3", append([]string{"-bail", "shell.db"}, commands...)...)
		cmd.Dir = w.dir
		return timed(w.B, cmd)
	}
}

func (w *workbench) serve(server http.Handler, source string) {
	listening := httptest.NewServer(server)
	w.Cleanup(listening.Close)
	must(w, os.WriteFile(w.path("tapdeck.yaml"), fmt.Appendf(nil, "sources: {%s, endpoint: %q}}", source, listening.URL), 0o600))
}

type exportMaker func(b *testing.B, path string, ids []int) *marketosim.Data

// serveExport's range is one window, so the file is exported once.
func (w *workbench) serveExport(stream string, data *marketosim.Data) {
	w.serve(marketosim.New(marketosim.Options{DailyBytes: 1e12}, data), fmt.Sprintf(
		"marketo: {client_id: %s, client_secret: %q, streams: %s, start_date: 5min, all_leads: false, poll_interval: 1ms, max_daily_export_mb: 1000000", marketosim.ClientID, marketosim.ClientSecret, stream))
}

// likeSynced gives the shell's statements that make the table that a sync makes, with these fields, and then its indexes.
func (w *workbench) likeSynced(table string, rows int, fields []string) (create, index string) {
	w.sync(table, rows)()
	_, made := enginetest.Query(w, w.path("tapdeck.db"), `SELECT
		(SELECT printf('CREATE TABLE %s (%s, PRIMARY KEY (%s))', ?1, group_concat(c.name || ' ' || c.type, ', ' ORDER BY f.key), group_concat(c.name, ', ' ORDER BY c.pk) FILTER (WHERE c.pk))
			FROM json_each(?2) f JOIN _columns n ON n.table_name = ?1 AND n.source_name = f.value JOIN pragma_table_info(?1) c ON c.name = n.column_name),
		(SELECT group_concat(sql, '; ') FROM sqlite_schema WHERE type = 'index' AND tbl_name = ?1)`, table, `["`+strings.Join(fields, `", "`)+`"]`)
	return made[0][0].(string), made[0][1].(string)
}

func (w *workbench) header(name string) []string {
	file, err := os.Open(w.path(name))
	must(w, err)
	fields, err := csv.NewReader(file).Read()
	must(w, errors.Join(err, file.Close()))
	return fields
}

// BenchmarkSync times whole syncs into an empty file, against the shell importing the same rows from disk and building the same key and indexes. An op is a row.
func BenchmarkSync(b *testing.B) {
	exported := func(stream string, rows int, order func(int) []int, data exportMaker) func(*testing.B) {
		return func(b *testing.B) {
			w, table := newWorkbench(b), "marketo_"+stream
			w.serveExport(stream, data(b, w.path("input"), order(rows)))
			create, index := w.likeSynced(table, rows, w.header("input"))
			race(b, rows, w.sync(table, rows), w.shell(create, ".import --csv --skip 1 input "+table, index))
		}
	}
	events := func(rows int) func(*testing.B) {
		return func(b *testing.B) {
			w, now := newWorkbench(b), time.Now()
			w.serve(manyGuideEvents(b, w.path("input"), rows, now.AddDate(0, 0, -5), now), "pendo: {integration_key: any-key, streams: guide_events, start_date: 6d, rate_limit: 1000/s")
			var spread []string
			for _, field := range eventFields {
				spread = append(spread, fmt.Sprintf("line ->> '%s' AS %[1]s", field))
			}
			// An event's key is tapdeck's own, so here the shell builds none.
			race(b, rows, w.sync("pendo_guide_events", rows),
				w.shell("CREATE TEMP TABLE lines (line)", ".mode ascii", `.separator "\037" "\n"`, ".import input lines", "CREATE TABLE t AS SELECT "+strings.Join(spread, ", ")+" FROM lines"))
		}
	}
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("leads/x", scale), exported("leads", scale*200_000, inOrder, wideLeads))
		b.Run(fmt.Sprint("scattered_leads/x", scale), exported("leads", scale*200_000, scattered, wideLeads))
		b.Run(fmt.Sprint("activities/x", scale), exported("activities", scale*500_000, inOrder, manyActivities))
		b.Run(fmt.Sprint("guide_events/x", scale), events(scale*500_000))
	}
}

// BenchmarkLaterPass changes a scattered tenth of an indexed table, against the shell replacing the same rows in a copy of it.
func BenchmarkLaterPass(b *testing.B) {
	later := func(stream string, rows int, data exportMaker) func(*testing.B) {
		return func(b *testing.B) {
			w, table := newWorkbench(b), "marketo_"+stream
			w.serveExport(stream, data(b, w.path("first"), inOrder(rows)))
			w.sync(table, rows)()
			w.start = w.path("first.db")
			must(b, os.Rename(w.path("tapdeck.db"), w.start))
			w.serveExport(stream, data(b, w.path("input"), scattered(rows)[:rows/10]))
			_, names := enginetest.Query(b, w.start, "SELECT group_concat(column_name), group_concat(source_name) FROM _columns WHERE table_name = ? AND column_name != 'action_result'", table)
			race(b, rows/10, w.sync(table, rows), w.shell(".import --csv --schema temp input t", fmt.Sprintf("REPLACE INTO %s (%s) SELECT %s FROM t", table, names[0][0], names[0][1])))
		}
	}
	b.Run("leads", later("leads", 200_000, wideLeads))
	b.Run("activities", later("activities", 500_000, manyActivities))
}

// BenchmarkRandomKeys loads a tap's rows with random text keys, against the same with keys in order.
func BenchmarkRandomKeys(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("x", scale), func(b *testing.B) {
			rows, random, ordered := scale*1_000_000, newWorkbench(b), newWorkbench(b)
			keyedTap(b, random.dir, rows, true)
			keyedTap(b, ordered.dir, rows, false)
			race(b, rows, random.sync("tap_things", rows), ordered.sync("tap_things", rows))
		})
	}
}

// BenchmarkRolling times the whole command on a million floats, against the shell's window functions.
func BenchmarkRolling(b *testing.B) {
	const rows = 1_000_000
	dir := b.TempDir()
	path := filepath.Join(dir, "values.db")
	must(b, os.WriteFile(path, nil, 0o600))
	enginetest.Query(b, path, fmt.Sprintf("CREATE TABLE t AS WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i, random() / 1e15 AS v FROM n", rows))
	race(b, rows, func() spent {
		return timed(b, command(b, dir, "rolling", "--db", path, "SELECT i, v FROM t", "--window", "200", "--format", "csv"))
	}, func() spent {
		return timed(b, exec.CommandContext(b.Context(), "sqlite3", "-csv", path, "SELECT i, v, min(v) OVER w, max(v) OVER w FROM t WINDOW w AS (ROWS 199 PRECEDING)"))
	})
}
