package cli_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

var newFixture = flag.String("new-fixture", "", "write this file, such as testdata/format3.db.gz, as this version leaves it")

// fixtureDesk is the account that the fixtures were filled from. Its data must stay as it is.
func fixtureDesk(t *testing.T) (*desk, *marketosim.Server) {
	d := newDesk(t)
	marketo := marketosim.New(marketosim.Options{Clock: d.clock}, marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -3), To: t0, Awkward: true, FirstLeadGone: true}))
	server := httptest.NewServer(marketo)
	t.Cleanup(server.Close)
	d.write("messages", `{"type":"SCHEMA","stream":"s","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}
{"type":"RECORD","stream":"s","record":{"id":1}}
{"type":"STATE","value":{"at":1}}`)
	d.configure(fmt.Sprintf(`sources:
  marketo: {endpoint: %q, client_id: %s, client_secret: %q, start_date: 4d, all_leads: false, max_export_days: 1, export_jobs: 1, attribution_window: 0s, streams: [leads, activities, deleted_leads, programs]}
  pendo: {endpoint: %q, integration_key: %s, start_date: 4d, page_limit: 7, concurrency: 1, streams: [guide_events, page_events, visitors, guides]}
  tap: {type: singer, command: [sh, -c, cat messages]}`, server.URL, marketosim.ClientID, marketosim.ClientSecret, d.url, pendosim.IntegrationKey))
	return d, marketo
}

// rowsOf gives each stream's rows, without the time at which they were read.
func rowsOf(t *testing.T, path string) (rows []enginetest.Row) {
	_, tables := enginetest.Query(t, path, "SELECT DISTINCT table_name FROM _columns")
	for _, table := range tables {
		columns, values := enginetest.Query(t, path, fmt.Sprint("SELECT * FROM ", table[0]))
		for _, value := range values {
			row := enginetest.Row{"table": table[0]}
			for i, column := range columns {
				if value[i] != nil && column != "_as_of" {
					row[column] = value[i]
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// writeFixture leaves streams complete, failed in the middle of a window, and with an export saved.
func writeFixture(t *testing.T, path string) {
	d, marketo := fixtureDesk(t)
	marketo.Inject(marketosim.Fault{Match: "status.json", Kind: marketosim.APIError, Code: "603", Skip: 5, Times: marketosim.Always})
	d.pendo.Inject(pendosim.Fault{Match: "guideEvents", Kind: pendosim.BadRequest, Skip: 14, Times: pendosim.Always})
	d.run("sync").fails(1)
	d.pack(path)
}

func (d *desk) pack(path string) {
	t := d.t
	content, err := os.ReadFile(d.path("tapdeck.db"))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(content)
	if _, statErr := os.Stat(path); statErr == nil {
		t.Fatal("a fixture is never rewritten")
	}
	if err := errors.Join(err, packer.Close(), os.WriteFile(path, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// unpack makes the fixture of a format the desk's file.
func (d *desk) unpack(format int64) { d.unpackFile(fmt.Sprintf("testdata/format%d.db.gz", format)) }

func (d *desk) unpackFile(path string) {
	packed, err := os.ReadFile(path)
	if err != nil {
		d.t.Fatal(err)
	}
	unpacker, _ := gzip.NewReader(bytes.NewReader(packed))
	content, _ := io.ReadAll(unpacker)
	d.write("tapdeck.db", string(content))
}

func TestFilesOfEveryFormatOpenWholeAndResume(t *testing.T) {
	enginetest.Slow(t)
	if *newFixture != "" {
		writeFixture(t, *newFixture)
	}
	fresh, _ := fixtureDesk(t)
	fresh.run("sync").succeeds()
	_, version := enginetest.Query(t, fresh.path("tapdeck.db"), "PRAGMA user_version")
	for format := range version[0][0].(int64) {
		d, marketo := fixtureDesk(t)
		d.unpack(format + 1)
		before := rowsOf(t, d.path("tapdeck.db"))
		enginetest.WantWords(t, d.run("status").succeeds().out, "pendo_guide_events: failed", "pendo_page_events: done", "tap_s: done")

		d.run("sync", "--stream", "tap_s").succeeds()
		if difference := enginetest.Difference(rowsOf(t, d.path("tapdeck.db")), before); difference != "" || len(before) < 200 {
			t.Errorf("opening format %d changed its %d rows: %s", format+1, len(before), difference)
		}

		d.clock.Advance(time.Hour)
		enginetest.WantWords(t, d.run("sync").succeeds().errors, "resuming a saved export", "--state")
		if difference := enginetest.Difference(rowsOf(t, d.path("tapdeck.db")), rowsOf(t, fresh.path("tapdeck.db"))); difference != "" {
			t.Errorf("format %d, resumed, has %s", format+1, difference)
		}
		// An export of one column is a count, and reads nothing again.
		reads := slices.DeleteFunc(marketo.Stats().Exports, func(e marketosim.Export) bool { return e.Columns == 1 })
		if exports, calls := len(reads), len(d.pendo.Requests()); exports > 7 || calls > len(fresh.pendo.Requests())*2/3 {
			t.Errorf("format %d was read again: %d exports and %d calls", format+1, exports, calls)
		}
	}
}
