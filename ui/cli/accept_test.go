package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func (d *desk) wantQuery(query, want string) {
	d.t.Helper()
	if _, rows := enginetest.Query(d.t, d.path("tapdeck.db"), query); fmt.Sprint(rows) != want {
		d.t.Errorf("%s gave %v, want %s", query, rows, want)
	}
}

type caveats struct {
	Selection, Edited string
	Pending           struct {
		Rows   int
		Reason string
	} `json:"withheld"`
	PartlyExpired span.Ranges `json:"partly_expired"`
	ShortLived    string      `json:"short_lived"`
}

// caveats are those of the first stream in `status --json`.
func (d *desk) caveats() caveats {
	d.t.Helper()
	var report struct{ Streams []caveats }
	if err := json.Unmarshal([]byte(d.run("status", "--json").succeeds().out), &report); err != nil {
		d.t.Fatal(err)
	}
	return report.Streams[0]
}

func TestPendingDeletionsAreShownUntilAccepted(t *testing.T) {
	const deleted = "SELECT count(_deleted_at) FROM pendo_pages_versions"
	d := newDesk(t)
	d.configure(strings.Replace(d.pendoConfig(), "guide_events", "pages, reports", 1))
	d.run("sync").succeeds()
	gone := d.pendo.Remove(pendosim.Pages, func(pendosim.Record) bool { return true })
	d.clock.Advance(time.Hour)

	enginetest.WantWords(t, d.run("sync").succeeds().lastLine(), "WARN", fmt.Sprint(gone, " rows of pendo_pages"), "--accept-deletions")
	d.wantQuery(deleted, "[[0]]")
	enginetest.WantWords(t, d.run("status").succeeds().out, "deletions pending", "--accept-deletions")
	if pending := d.caveats().Pending; pending.Rows != gone || pending.Reason == "" {
		t.Errorf("pending = %+v, want %d rows and a reason", pending, gone)
	}

	d.pendo.Inject(pendosim.Fault{Match: "report", Kind: pendosim.Forbidden, Times: pendosim.Always})
	d.run("sync").fails(1, "pendo_reports failed", "--accept-deletions")
	d.pendo.ClearFaults()

	enginetest.WantWords(t, d.run("sync", "--accept-deletions").succeeds().lastLine(), "INFO", "sync complete")
	d.wantQuery(deleted, fmt.Sprintf("[[%d]]", gone))
	if out := d.run("status").succeeds().out; strings.Contains(out, "pending") {
		t.Errorf("the deletions are still pending:\n%s", out)
	}
}

func TestAnotherTapExitsTwoUntilConfirmed(t *testing.T) {
	d := newDesk(t)
	use := func(name string, id int) {
		d.write(name, fmt.Sprintf(`echo '{"type":"RECORD","stream":"s","record":{"id":%d}}'`, id))
		d.configure(d.pendoConfig() + "  tap: {type: singer, command: [sh, " + name + "]}\n")
	}
	use("first.sh", 1)
	d.run("sync").succeeds()
	use("second.sh", 2)
	d.run("sync").fails(2, `"first"`, `"second"`, "--same-account")
	d.run("sync", "--same-account", "pendo").fails(2, `"second"`)
	d.run("sync", "--same-account").fails(2, "needs the name", "pendo, tap")
	d.run("sync", "--same-account", "tpa").fails(2, `"tpa" is not a source`)
	d.wantQuery("SELECT id FROM tap_s", "[[1]]")
	d.run("sync", "--same-account", "tap", "--same-account=pendo").succeeds()
	d.run("sync").succeeds()
	d.wantQuery("SELECT DISTINCT id FROM tap_s", "[[1] [2]]")

	// On the app, the name is not taken for the command of that name.
	d.run("--same-account", "tap").fails(2, "needs a terminal")
}

func TestAMovedAccountKeepsItsRowsAndCoverage(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	first := len(d.pendo.Requests())
	d.configure(strings.Replace(d.pendoConfig(), "127.0.0.1", "localhost", 1))
	d.run("sync").fails(2, "localhost", "--same-account")
	d.run("sync", "--same-account", "--log-level", "info").succeeds()
	if calls := len(d.pendo.Requests()) - first; calls >= first {
		t.Errorf("it took %d calls after the first sync's %d", calls, first)
	}
	d.run("sync").succeeds()
	d.wantQuery("SELECT count(*) FROM pendo_guide_events", fmt.Sprintf("[[%d]]", len(d.pendo.Truth(pendosim.GuideEvents))))
}

func TestStatusSaysWhatCoveredHoldsFor(t *testing.T) {
	d := newDesk(t)
	d.useMarketo(marketosim.Options{}, "streams: activities, start_date: 100d, activity_types: [Visit Webpage, New Lead]")
	d.run("sync").succeeds()
	got := d.caveats()
	enginetest.WantWords(t, got.Selection, "activity_types", "Visit Webpage", "New Lead")
	if len(got.PartlyExpired) != 1 || got.ShortLived != "Visit Webpage" {
		t.Fatalf("status = %+v", got)
	}
	enginetest.WantWords(t, d.run("status").succeeds().out, "rows, only for "+got.Selection, "Z, only for "+got.Selection,
		got.PartlyExpired[0].To.Format(time.RFC3339)+", only for Visit Webpage\n")
}

func TestStatusShowsAnEditedTableUntilItIsFilledAgain(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	enginetest.Query(t, d.path("tapdeck.db"), "DELETE FROM pendo_guide_events")
	edited := d.caveats().Edited
	enginetest.WantWords(t, d.run("status").succeeds().out, "edited by hand", edited)
	if edited == "" {
		t.Error("the JSON does not say so")
	}
	d.run("sync").succeeds()
	if d.caveats().Edited != "" {
		t.Error("it says so after the table was filled again")
	}
}
