//go:build unix

package main_test

import (
	"bufio"
	"cmp"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tapdeck/sources"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

var kills = flag.Int("kills", 20, "how many times TestKillsLoseNothing kills a sync")

// vendors are both simulators with data that ended two days ago, and what an undisturbed sync makes of them.
type vendors struct {
	t       *testing.T
	dir     string
	marketo *marketosim.Server
	whole   map[string][]enginetest.Row
	// settled is earlier than the provisional tail of any sync here, which is rightly read again.
	settled time.Time
}

func startVendors(t *testing.T, faultRate float64) *vendors {
	to := time.Now().AddDate(0, 0, -2)
	v := &vendors{t: t, dir: t.TempDir(), settled: time.Now().Add(-2 * time.Hour)}
	v.marketo = marketosim.New(marketosim.Options{RateLimit: 1e6, FaultRate: faultRate, JobTime: 5 * time.Millisecond},
		marketosim.Generate(marketosim.Spec{From: to.AddDate(0, 0, -8), To: to, ActivitiesPerDay: 500, Awkward: true}))
	pendo := pendosim.New(pendosim.Options{FaultRate: faultRate, NoRetryAfter: true},
		pendosim.Generate(pendosim.Spec{From: to.AddDate(0, 0, -8), To: to, EventsPerDay: 300, Awkward: true}))
	marketoServer, pendoServer := httptest.NewServer(v.marketo), httptest.NewServer(pendo)
	t.Cleanup(marketoServer.Close)
	t.Cleanup(pendoServer.Close)
	const shared = "start_date: 11d, retry_delay: 1ms, max_retries: 50, rate_limit: 1000/10ms"
	must(t, os.WriteFile(filepath.Join(v.dir, "tapdeck.yaml"), fmt.Appendf(nil, `sources:
  marketo: {%s, endpoint: %q, client_id: %s, client_secret: %q, streams: [leads, activities, programs, list_members], poll_interval: 3ms, max_export_days: 1, attribution_window: 0s}
  pendo: {%[1]s, endpoint: %[5]q, integration_key: %s, streams: [guide_events, page_events, visitors], page_limit: 40}`,
		shared, marketoServer.URL, marketosim.ClientID, marketosim.ClientSecret, pendoServer.URL, pendosim.IntegrationKey), 0o600))
	run(t, v.dir, "sync")
	v.whole = contents(t, v.path(), "")
	v.startOver()
	return v
}

func (v *vendors) path() string { return filepath.Join(v.dir, "tapdeck.db") }

func (v *vendors) startOver() {
	must(v.t, os.Remove(v.path()))
	v.marketo.Stats()
}

// wantSound checks the file, and that it has every row of the ranges that it claims.
func (v *vendors) wantSound() {
	v.t.Helper()
	if _, result := enginetest.Query(v.t, v.path(), "PRAGMA integrity_check"); result[0][0] != "ok" {
		v.t.Fatal(result)
	}
	have := contents(v.t, v.path(), "")
	_, claims := enginetest.Query(v.t, v.path(), "SELECT stream, substr(from_time, 1, 19), substr(to_time, 1, 19) FROM _coverage WHERE stream != 'marketo_leads'")
	for _, claim := range claims {
		stream := claim[0].(string)
		within := func(rows []enginetest.Row) []enginetest.Row {
			return slices.DeleteFunc(slices.Clone(rows), func(row enginetest.Row) bool {
				at := cmp.Or(row["activity_date"], row["guide_timestamp"], row["hour"]).(string)
				return at < claim[1].(string) || at >= claim[2].(string)
			})
		}
		if got, want := len(within(have[stream])), len(within(v.whole[stream])); got != want {
			v.t.Fatalf("%v is claimed, with %d of its %d rows", claim, got, want)
		}
	}
}

// wantRecovery checks that one more sync ends exact, that no range was exported twice unless Marketo lost it, and that nothing is left lying around.
func (v *vendors) wantRecovery() {
	v.t.Helper()
	run(v.t, v.dir, "sync")
	wantSameRows(v.t, contents(v.t, v.path(), ""), v.whole, 7)
	if files, _ := os.ReadDir(v.dir); len(files) != 2 {
		v.t.Errorf("the folder holds %v", files)
	}
	paid := map[string]sources.Ranges{}
	stats := v.marketo.Stats()
	for _, e := range stats.Exports {
		if e.Columns == 1 { // Looking back exports the keys alone.
			continue
		}
		window := sources.Range{From: e.From, To: e.To}.Until(v.settled)
		if twice := paid[e.Object].Within(window); len(twice) > 0 {
			if stats.Lost--; stats.Lost < 0 {
				v.t.Errorf("%s of %s were exported twice, with %d columns", e.Object, twice, e.Columns)
			}
		}
		paid[e.Object] = paid[e.Object].With(window)
	}
}

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	v, random := startVendors(t, 0.05), rand.New(rand.NewPCG(9, 9))
	for killed := 0; killed < *kills; {
		if interruptAfter(t, v.dir, 1+random.IntN(120), time.Duration(random.IntN(5000))*time.Microsecond, syscall.SIGKILL, "sync") != 0 {
			killed++
			v.wantSound()
			continue
		}
		v.wantRecovery()
		v.startOver()
	}
	v.wantRecovery()
}

func TestSIGTERMAndAClosedTerminalLoseNothing(t *testing.T) {
	t.Parallel()
	v := startVendors(t, 0)
	if code := interruptAfter(t, v.dir, 40, 0, syscall.SIGTERM, "sync"); code != 130 {
		t.Errorf("SIGTERM gave exit %d", code)
	}
	v.wantSound()
	app := startOnTerminal(t, v.dir)
	app.await("marketo_activities", "%")
	must(t, errors.Join(app.tty.Close(), app.pty.Close()))
	if _ = app.cmd.Wait(); app.cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("a closed terminal gave %s", app.cmd.ProcessState)
	}
	v.wantRecovery()
}

func wantLastWords(t *testing.T, cmd *exec.Cmd, words ...string) {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if enginetest.WantWords(t, lines[len(lines)-1], append(words, "CRITICAL")...); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %s", cmd.ProcessState)
	}
}

// A limit on the size of files stands in for a full disk, which takes privileges to make.
func TestNoRoomLosesNothing(t *testing.T) {
	t.Parallel()
	v := startVendors(t, 0)
	limited := command(t, v.dir)
	limited.Path, limited.Args = "/bin/sh", []string{"sh", "-c", `ulimit -f 5000; exec "$0" sync`, binary}
	wantLastWords(t, limited, "free space")
	v.wantSound()
	v.wantRecovery()
}

func TestAFileLockedByAnotherProgramIsNamed(t *testing.T) {
	t.Parallel()
	v := startVendors(t, 0)
	cmd := command(t, v.dir, "sync")
	log, err := cmd.StderrPipe()
	must(t, errors.Join(err, cmd.Start()))
	lines := bufio.NewScanner(log)
	for range 40 {
		lines.Scan()
	}
	other, err := sql.Open("sqlite3", v.path()+"?_txlock=immediate&_busy_timeout=60000")
	must(t, err)
	lock, err := other.BeginTx(t.Context(), nil)
	must(t, err)
	var last string
	for lines.Scan() {
		last = lines.Text()
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(last, "locked by another program") {
		t.Errorf("%s: %s", cmd.ProcessState, last)
	}
	must(t, errors.Join(lock.Rollback(), other.Close()))
	v.wantSound()
	v.wantRecovery()
}
