package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"tapdeck/internal/span"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

func TestSyncThenStatus(t *testing.T) {
	d := newDesk(t)
	enginetest.WantWords(t, d.run("sync").succeeds().errors, "POST "+d.url+"/api/v1/aggregation", "sync complete")
	rows := len(d.pendo.Truth(pendosim.GuideEvents))

	// Status needs neither the network nor the credentials.
	d.configure(strings.Replace(d.pendoConfig(), pendosim.IntegrationKey, "${TAPDECK_TEST_UNSET}", 1))
	enginetest.WantWords(t, d.run("status").succeeds().out, fmt.Sprintf("pendo_guide_events: done, %d rows", rows), "2026-03-16T12:00:00Z to 2026-03-20T00:00:00Z")

	var report struct {
		Streams []struct {
			Stream        string
			Rows          int
			Covered, Gaps span.Ranges
		}
	}
	if err := json.Unmarshal([]byte(d.run("status", "--json", "--db", d.path("tapdeck.db")).succeeds().out), &report); err != nil {
		t.Fatal(err)
	}
	if s := report.Streams[0]; s.Stream != "pendo_guide_events" || s.Rows != rows || len(s.Covered) != 1 || s.Gaps == nil || len(s.Gaps) != 0 {
		t.Errorf("report = %+v", s)
	}
}

func TestFailureShowsInStatusWithItsGap(t *testing.T) {
	d := newDesk(t)
	d.pendo.Inject(pendosim.Fault{Match: "aggregation", Kind: pendosim.ServerError, Skip: 2, Times: pendosim.Always})
	d.run("sync").fails(1, "pendo_guide_events failed", "HTTP 502")
	enginetest.WantWords(t, d.run("status").succeeds().out, "failed", "gap", "last error", "HTTP 502")
}

func TestJSONLog(t *testing.T) {
	d := newDesk(t)
	d.pendo.Inject(pendosim.Fault{Kind: pendosim.Forbidden, Times: pendosim.Always})
	var record struct{ Level, Msg string }
	for line := range strings.Lines(d.run("sync", "--log-format", "json").errors) {
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
	}
	if record.Level != "CRITICAL" || !strings.Contains(record.Msg, "integration_key") {
		t.Errorf("last record = %+v", record)
	}
}

func TestBadUsage(t *testing.T) {
	for args, word := range map[string]string{
		"":                               "needs a terminal",
		"snyc":                           "sync",
		"sync --nope":                    "--nope",
		"sync extra":                     "extra",
		"sync --log-format xml":          "--log-format",
		"sync --stream pendo_guide_evnt": "did you mean pendo_guide_events",
		"sync --config missing.yaml":     "missing.yaml",
		"status":                         "tapdeck.db",
	} {
		t.Run(args, func(t *testing.T) {
			d := newDesk(t)
			d.run(strings.Fields(args)...).fails(2, word)
			if _, err := os.Stat(d.path("tapdeck.db")); err == nil {
				t.Error("bad usage made a database")
			}
		})
	}
}

func TestBadInputNamesTheCauseAndLosesNothing(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	good := d.pendoConfig()
	stored := func() string {
		_, rows := enginetest.Query(t, d.path("tapdeck.db"), "SELECT count(*), (SELECT from_time FROM _coverage) FROM pendo_guide_events")
		return fmt.Sprint(rows)
	}
	before := stored()

	d.configure(strings.Replace(good, pendosim.IntegrationKey, "the-wrong-key", 1))
	wrongKey := d.run("sync")
	wrongKey.fails(1, "integration_key")
	if strings.Contains(wrongKey.errors, "the-wrong-key") {
		t.Error("the key reached the log")
	}

	d.configure(strings.Replace(good, d.url, "http://"+enginetest.ReservedAddress(t), 1))
	d.run("sync").fails(1, "cannot reach", "endpoint")

	d.configure(strings.Replace(good, "127.0.0.1", "localhost", 1))
	d.run("sync").fails(2, "localhost", "127.0.0.1")

	d.configure(good + "    lag: 30\n")
	d.run("sync").fails(2, "sources.pendo.lag")

	d.configure(good)
	d.run("sync", "--db", d.path("tapdeck.yaml/under-a-file.db")).fails(2, "under-a-file.db")
	d.write("notes.txt", strings.Repeat("not a database\n", 100))
	d.run("sync", "--db", d.path("notes.txt")).fails(2, "notes.txt")

	first, err := storage.Open(d.path("tapdeck.db"))
	if err != nil {
		t.Fatal(err)
	}
	d.run("sync").fails(1, "tapdeck.db")
	d.run("status").succeeds()
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	d.runContext(ctx, "sync").fails(130, "interrupted")

	if after := stored(); after != before {
		t.Errorf("the file went from %s to %s", before, after)
	}
}
