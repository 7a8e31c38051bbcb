//go:build unix

package e2e_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tapdeck/internal/span"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
)

// vendors are both simulators with data that ended two days ago, and what an undisturbed sync makes of them.
type vendors struct {
	t       *testing.T
	dir     string
	marketo *marketosim.Server
	pendo   *pendosim.Server
	span    span.Range
	whole   rowSet
	// leadTimes are those under which Marketo exports each lead. The latest change is in no column.
	leadTimes map[string]time.Time
	// settled is earlier than the provisional tail of any sync here, which is rightly read again.
	settled time.Time
}

func startVendors(t *testing.T) *vendors {
	v := serveVendors(t, 0, 8, 500)
	v.learnWhole()
	return v
}

func serveVendors(t *testing.T, faultRate float64, days, rowsPerDay int) *vendors {
	to := time.Now().AddDate(0, 0, -2)
	from := to.AddDate(0, 0, -days)
	v := &vendors{t: t, dir: t.TempDir(), span: span.Range{From: from, To: to}, settled: time.Now().Add(-2 * time.Hour)}
	v.marketo = marketosim.New(marketosim.Options{RateLimit: 1e6, DailyCalls: 1e9, DailyBytes: 1 << 40, FaultRate: faultRate, JobTime: 5 * time.Millisecond},
		marketosim.Generate(marketosim.Spec{From: from, To: to, ActivitiesPerDay: rowsPerDay, Awkward: true}))
	v.pendo = pendosim.New(pendosim.Options{FaultRate: faultRate, NoRetryAfter: true},
		pendosim.Generate(pendosim.Spec{From: from, To: to, EventsPerDay: rowsPerDay * 3 / 5, Awkward: true}))
	marketoServer, pendoServer := httptest.NewServer(v.marketo), httptest.NewServer(v.pendo)
	t.Cleanup(marketoServer.Close)
	t.Cleanup(pendoServer.Close)
	shared := fmt.Sprintf("start_date: %dd, retry_delay: 1ms, max_retries: 50, rate_limit: 1000/10ms", days+3)
	must(t, os.WriteFile(filepath.Join(v.dir, "tapdeck.yaml"), fmt.Appendf(nil, `sources:
  marketo: {%s, endpoint: %q, client_id: %s, client_secret: %q, streams: [leads, activities, programs, list_members], poll_interval: 3ms, max_export_days: 1, attribution_window: 0s}
  pendo: {%[1]s, endpoint: %[5]q, integration_key: %s, streams: [guide_events, page_events, visitors], page_limit: 40}`,
		shared, marketoServer.URL, marketosim.ClientID, marketosim.ClientSecret, pendoServer.URL, pendosim.IntegrationKey), 0o600))
	return v
}

func (v *vendors) path() string { return filepath.Join(v.dir, fileName) }

// learnWhole syncs what the vendors have now, into a file elsewhere.
func (v *vendors) learnWhole() {
	path := filepath.Join(v.t.TempDir(), fileName)
	run(v.t, v.dir, "sync", "--db", path)
	v.whole, v.leadTimes = liveRows(v.t, path), map[string]time.Time{}
	v.marketo.Stats()
	v.marketo.Edit(func(d *marketosim.Data) {
		for _, lead := range d.Leads {
			v.leadTimes[fmt.Sprint(lead.Record["id"])] = lead.Changed
		}
	})
	tables := map[string]int{}
	for row := range v.whole {
		tables[row.table]++
	}
	if len(tables) < 7 || tables["marketo_leads"] != len(v.leadTimes) {
		v.t.Fatalf("a whole sync has %v, and Marketo %d leads", tables, len(v.leadTimes))
	}
}

// within picks the rows that lie in their stream's ranges.
func (v *vendors) within(rows rowSet, claimed map[string]span.Ranges) rowSet {
	return rows.where(func(row storedRow) bool {
		if len(claimed[row.table]) == 0 {
			return false
		}
		at := v.leadTimes[row.place]
		if row.table != "marketo_leads" {
			at = timeOf(v.t, row.place)
		}
		return slices.ContainsFunc(claimed[row.table], func(r span.Range) bool { return !at.Before(r.From) && at.Before(r.To) })
	})
}

// wantSound checks that a file has only true rows, and all that its ranges cover, which it returns.
func (v *vendors) wantSound(path string) rowSet {
	v.t.Helper()
	wantIntact(v.t, path)
	have, covered := liveRows(v.t, path), v.within(v.whole, claims(v.t, path, coveredRanges))
	wantNone(v.t, "covered but missing", covered.without(have))
	wantNone(v.t, "not the source's", have.without(v.whole))
	return covered
}

// wantRecovery checks that one more sync ends exact, and that nothing is left lying around.
func (v *vendors) wantRecovery() {
	v.t.Helper()
	run(v.t, v.dir, "sync")
	wantExactly(v.t, liveRows(v.t, v.path()), v.whole)
	if files, _ := os.ReadDir(v.dir); len(files) != 2 {
		v.t.Errorf("the folder holds %v", files)
	}
	v.wantPaidOnce()
}

// wantPaidOnce checks that no range was exported twice since the last check, unless Marketo lost it.
func (v *vendors) wantPaidOnce() {
	v.t.Helper()
	paid := map[string]span.Ranges{}
	stats := v.marketo.Stats()
	for _, e := range stats.Exports {
		if e.Columns == 1 { // Looking back exports the keys alone.
			continue
		}
		window := span.Range{From: e.From, To: e.To}.Until(v.settled)
		if twice := paid[e.Object].Within(window); len(twice) > 0 {
			stats.Lost--
			if stats.Lost < 0 {
				v.t.Errorf("%s of %s were exported twice, with %d columns", e.Object, twice, e.Columns)
			}
		}
		paid[e.Object] = paid[e.Object].With(window)
	}
}
