package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

func TestAReportHasTheEvidenceAndNothingPrivate(t *testing.T) {
	d := newDesk(t)
	marketo := marketosim.New(marketosim.Options{Clock: d.clock, Neighbour: marketosim.Neighbour{Earlier: 1000}}, marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -2), To: t0}))
	server := httptest.NewServer(marketo)
	t.Cleanup(server.Close)
	marketo.Inject(marketosim.Fault{Match: "programs.json", Kind: marketosim.APIError, Code: "606"})
	marketo.Inject(marketosim.Fault{Match: "campaigns.json", Kind: marketosim.APIError, Code: "1003", Message: "bad row private.person@example.org", Times: marketosim.Always})
	t.Setenv("SECRET", marketosim.ClientSecret)
	t.Setenv("CALLS", "31337")
	d.configure(fmt.Sprintf(`sources:
  marketo: {endpoint: %q, client_id: %s, client_secret: "${SECRET}", max_daily_calls: "${CALLS}", rate_limit: 45/20s, programs: [Private Dinner], streams: [programs, campaigns]}
  tap: {type: singer, command: [sh, -c, "echo CRITICAL private-row >&2; exit 1", --token=private-token]}`, server.URL, marketosim.ClientID))
	d.run("sync").fails(1)
	server.Close()
	_, replies := enginetest.Query(t, d.path("tapdeck.db"), "SELECT error_body ->> 'requestId' FROM _requests WHERE code = '606'")

	// A writer holds the file meanwhile, and has left what other calls could.
	db, err := storage.Open(d.path("tapdeck.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	failed := func(address, code, reply string) sources.Request {
		return sources.Request{At: t0, Source: "marketo", Method: "GET", URL: "https://private.example.org" + address, Body: "private", Status: 400, Code: code, Error: reply}
	}
	journal := storage.Journal{Run: storage.Run{Command: "tapdeck sync", Started: t0, Error: "private"}, Requests: []sources.Request{
		failed("/private/rest/v1/leads.json?filterValues=private@example.org", "1003", `{"requestId":"e42b#14272d07d78","errors":[{"message":"priv`),
		failed("/api/v1/visitor/private/history", "", `{"row":{"requestId":"private"}}`),
		failed("/rest/v1/lists/31337/leads.json", "private", `{"requestId":"private@example.org"}`),
		failed("/private", "", "private"),
	}, Usage: []storage.SourceUsage{{Source: "marketo", DayUsage: sources.DayUsage{
		Day: "2026-03-19", Kind: sources.CallsByUser, AsOf: t0, Counts: []sources.Count{{Name: "a|b\n<img src=x>\x1b", Count: 5}},
	}}}}
	if err := db.Record(journal); err != nil || db.Commit() != nil {
		t.Fatal(err)
	}

	check := func(page string) {
		t.Helper()
		enginetest.WantWords(t, page, "| 2026-03-17 | crm-sync@example.com | 2,900 |", "tapdeck@example.com (tapdeck's user)", "| 2026-03-17 | 606 (rate) | 45 |",
			fmt.Sprintf("| code 606 (rate) | %s | marketo_programs | GET /rest/asset/v1/programs.json |", replies[0][0]), "e42b#14272d07d78", "GET /rest/v1/lists/…/leads.json",
			`| a\|b<br>\<img src=x\>␛ | 5 |`, "| rate_limit | 45/20s |", "| concurrency | 5 (default) |", "| max_daily_calls | (from the environment) |", "| marketo_campaigns | failed |", "go1.")
		private := `(?i)priv|31,?337|127\.0\.0\.1|token-|` + regexp.QuoteMeta(marketosim.ClientID) + "|" + regexp.QuoteMeta(marketosim.ClientSecret) + "|" + regexp.QuoteMeta(d.dir)
		if found := regexp.MustCompile(private).FindString(page); found != "" {
			t.Errorf("it has %q:\n%s", found, page)
		}
	}
	check(d.run("report").succeeds().out)
	_ = os.Unsetenv("SECRET")
	if out := d.run("report", "--output", d.path("report.md")).succeeds().out; out != "" {
		t.Error(out)
	}
	written, _ := os.ReadFile(d.path("report.md"))
	check(string(written))
	d.run("report", "--output", d.path("tapdeck.db")).fails(2, "database itself")
	d.run("report", "--output", d.path("tapdeck.yaml")).fails(2, "config itself")

	_ = os.Remove(d.path("tapdeck.yaml"))
	check(d.run("report", "--db", d.path("tapdeck.db")).succeeds().out)
	d.run("report", "--db", d.path("none.db")).fails(2, "no database")
}

func TestAReportHasNoPathThatTheUserWrote(t *testing.T) {
	d := newDesk(t)
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	d.configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, resources: {orders: {key: id, path: /rest/private/orders}}}}", server.URL))
	d.run("sync").fails(1)
	configured := d.run("report").succeeds().out
	_ = os.Remove(d.path("tapdeck.yaml"))
	for _, page := range []string{configured, d.run("report", "--db", d.path("tapdeck.db")).succeeds().out} {
		enginetest.WantWords(t, page, "| HTTP 404 | none | shop_orders | GET … |")
		if strings.Contains(page, "private") {
			t.Errorf("it has the path:\n%s", page)
		}
	}
}

func TestAReportOfTheFirstFormatLeavesTheFileAsItIs(t *testing.T) {
	d, _ := fixtureDesk(t)
	d.unpack(1)
	before, _ := os.ReadFile(d.path("tapdeck.db"))
	page := d.run("report").succeeds().out
	enginetest.WantWords(t, page, "code 603 (denied)", "status.json", "HTTP 400", "| page_limit | 7 |", "none of the vendor's own counts yet", "| tap_s | done | 1 |")
	if after, _ := os.ReadFile(d.path("tapdeck.db")); string(after) != string(before) || strings.Contains(page, pendosim.IntegrationKey) || strings.Contains(page, "cat messages") {
		t.Errorf("the file changed, or the page says too much:\n%s", page)
	}
	_ = os.Remove(d.path("tapdeck.yaml"))
	enginetest.WantWords(t, d.run("report", "--db", d.path("tapdeck.db")).succeeds().out, "code 603 (denied)", "Not known")
}

func TestUsageOutlivesEditsByHand(t *testing.T) {
	d, _ := fixtureDesk(t)
	d.run("sync", "--stream", "marketo_programs").succeeds()
	for _, edit := range []string{"DROP TABLE _usage", "ALTER TABLE _usage DROP COLUMN ours", "UPDATE _usage SET count = 'many', as_of = 3"} {
		enginetest.Exec(t, d.path("tapdeck.db"), edit)
		d.run("report").succeeds()
		d.clock.Advance(24 * time.Hour)
		d.run("sync", "--stream", "marketo_programs").succeeds()
		enginetest.WantWords(t, d.run("report").succeeds().out, "(tapdeck's user)")
	}
}
