package cli_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func (d *desk) value(query string, args ...any) string {
	d.t.Helper()
	_, rows := enginetest.Query(d.t, d.path("tapdeck.db"), query, args...)
	return fmt.Sprint(rows[0][0])
}

func (d *desk) fileHolds(text string) bool {
	file, _ := os.ReadFile(d.path("tapdeck.db"))
	wal, _ := os.ReadFile(d.path("tapdeck.db-wal"))
	return bytes.Contains(bytes.ToLower(append(file, wal...)), []byte(strings.ToLower(text)))
}

func (d *desk) hasNoEdits() {
	d.t.Helper()
	if status := d.run("status").succeeds(); strings.Contains(fmt.Sprint(status), "by hand") {
		d.t.Errorf("the file looks edited: %v", status)
	}
}

func TestAForgottenVisitorStaysOut(t *testing.T) {
	enginetest.Slow(t)
	d := newDesk(t)
	d.configure(strings.Replace(d.pendoConfig(), "[guide_events]", "[guide_events, visitors, visitor_history]\n    page_limit: 3", 1))
	d.run("sync").succeeds()
	id := d.value("SELECT visitor_id FROM pendo_visitors WHERE metadata_agent_email LIKE '%@%' AND visitor_id IN (SELECT visitor_id FROM pendo_guide_events) ORDER BY length(visitor_id) DESC, 1 DESC")
	email := d.value("SELECT metadata_agent_email FROM pendo_visitors WHERE visitor_id = ?", id)
	others := d.value("SELECT count(*) FROM pendo_guide_events WHERE visitor_id IS NOT ?", id)

	d.run("forget", "--email", email).fails(2, "--yes")
	if found := d.run("forget", "--email", email, "--dry-run").succeeds(); !strings.Contains(fmt.Sprint(found), "pendo_guide_events") || !d.fileHolds(email) {
		t.Fatalf("the dry run: %v", found)
	}
	for _, args := range [][]string{{"forget", "--email", strings.ToUpper(email), "--yes"}, {"verify"}, {"verify", "--repair"}, {"sync", "--restart-backfill"}, {"verify"}} {
		if said := d.run(args...).succeeds(); strings.Contains(said.errors, "/"+url.PathEscape(id)+"/history") {
			t.Error("their history was asked for")
		}
		d.hasNoEdits()
		if left := d.value("SELECT count(*) FROM pendo_guide_events"); left != others || d.fileHolds(id) || d.fileHolds(email) {
			t.Errorf("after %s: %s events, want %s; the id is there: %v, the email: %v", args, left, others, d.fileHolds(id), d.fileHolds(email))
		}
	}
}

func TestALeadForgottenInAdvanceLosesTheRowsThatCameFirst(t *testing.T) {
	d := newDesk(t)
	server := httptest.NewServer(marketosim.New(marketosim.Options{Clock: d.clock}, marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -3), To: t0})))
	t.Cleanup(server.Close)
	configure := func(keys string) {
		d.configure(fmt.Sprintf("sources:\n  marketo: {endpoint: %q, client_id: %s, client_secret: %s, start_date: 4d, %s}\n", server.URL, marketosim.ClientID, marketosim.ClientSecret, keys))
	}
	configure("streams: [leads, activities]")
	d.run("sync").succeeds()
	id := d.value("SELECT id FROM marketo_leads WHERE email IS NOT NULL AND id IN (SELECT lead_id FROM marketo_activities)")
	email := d.value("SELECT email FROM marketo_leads WHERE id = ?", id)
	others := d.value("SELECT count(*) FROM marketo_activities WHERE lead_id != ?", id)
	if err := os.Remove(d.path("tapdeck.db")); err != nil {
		t.Fatal(err)
	}

	configure("streams: [activities]")
	d.run("forget", "--email", email, "--yes").succeeds()
	d.run("sync").succeeds()
	configure("streams: [leads], exclude_fields: [email]")
	d.run("sync").succeeds()
	d.hasNoEdits()
	if left := d.value("SELECT count(*) FROM marketo_activities"); left != others || d.value("SELECT count(*) FROM marketo_leads WHERE id = ?", id) != "0" || d.fileHolds(email) {
		t.Errorf("%s activities are left, want %s, and neither the lead nor its email", left, others)
	}
}

func TestForgetNamesWhatItCannotReach(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	file, err := sql.Open("sqlite3", d.path("tapdeck.db"))
	if err == nil {
		defer func() { _ = file.Close() }()
		_, err = file.Exec("CREATE TABLE mine AS SELECT 'ask Ann@example.com' AS note")
	}
	if err != nil {
		t.Fatal(err)
	}
	if said := d.run("forget", "--email", "ann@example.com", "--yes").succeeds(); !strings.Contains(fmt.Sprint(said), "your own table mine") || d.value("SELECT note FROM mine") != "ask Ann@example.com" {
		t.Errorf("the user's table was not named, or was changed: %v", said)
	}
	for _, args := range [][]string{{}, {"--lead", "x"}, {"--email", "ann"}, {"--lead", "1", "--lead", "2"}} {
		d.run(append([]string{"forget", "--yes"}, args...)...).fails(2)
	}
}

func TestExcludedFields(t *testing.T) {
	d := newDesk(t)
	excluding := func(field string) { d.configure(d.pendoConfig() + "    exclude_fields: [" + field + "]\n") }
	syncSays := func(words string) {
		t.Helper()
		if said := d.run("sync").succeeds(); !strings.Contains(fmt.Sprint(said), words) {
			t.Errorf("no %q in %v", words, said)
		}
	}
	excluding("guide_timestamp")
	d.run("sync").fails(2, "exclude_fields", "time field")

	excluding("REMOTE_IP")
	d.run("sync").succeeds()
	rows := d.value("SELECT count(*) FROM pendo_guide_events")
	if d.value("SELECT count(*) FROM pragma_table_info('pendo_guide_events') WHERE name = 'remote_ip'") != "0" {
		t.Error("the field has a column")
	}

	d.configure(d.pendoConfig())
	syncSays("again to fill REMOTE_IP")
	if d.value("SELECT count(*) FROM pendo_guide_events") != rows || d.value("SELECT count(remote_ip) FROM pendo_guide_events") == "0" {
		t.Error("reading again changed the rows, or did not bring the field")
	}

	excluding("remoteIp")
	syncSays("cleared the values")
	d.hasNoEdits()
	if left := d.value("SELECT count(remote_ip) FROM pendo_guide_events"); left != "0" {
		t.Errorf("%s values are left", left)
	}
}

func TestForgetAndExcludeInATapsTables(t *testing.T) {
	d := newDesk(t)
	d.write("tap.sh", `echo '{"type":"SCHEMA","stream":"leads","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}
{"type":"RECORD","stream":"leads","record":{"id":1,"Email":"ÄNN@example.com","ssn":"secret"}}
{"type":"RECORD","stream":"leads","record":{"id":2,"Email":"bo@example.com","ssn":"secret","note":{"cc":"änn@example.com"}}}'`)
	d.write("catalog.json", `{"streams":[{"stream":"leads","tap_stream_id":"leads","schema":{"properties":{"id":{"type":"integer"}}}}]}`)
	d.write("crm.json", "{}")
	d.configure(fmt.Sprintf("exclude_fields: SSN\nsources:\n  crm: {type: singer, command: [sh, %q], config: crm.json, catalog: catalog.json}\n", d.path("tap.sh")))
	d.run("sync").succeeds()
	// The tap's lead 2 is not Marketo's.
	d.run("forget", "--lead", "2", "--yes").succeeds()
	for _, args := range [][]string{{"forget", "--email", "Änn@Example.com", "--yes"}, {"sync"}} {
		d.run(args...).succeeds()
		if left := d.value("SELECT group_concat(id || note) FROM crm_leads"); left != `2{"cc":"[forgotten]"}` || d.fileHolds("änn@") || d.fileHolds("secret") {
			t.Errorf("after %s the table has %s, or the file has the email or the excluded field", args, left)
		}
	}
	if out := d.run("tap").succeeds().out; strings.Contains(out, "ssn") || !strings.Contains(out, "bo@example.com") {
		t.Errorf("the tap wrote %s", out)
	}
}
