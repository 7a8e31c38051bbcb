package cli_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

// moveTo gives the desk's config a time zone.
func (d *desk) moveTo(name string) *time.Location {
	d.t.Helper()
	text, _ := os.ReadFile(d.path("tapdeck.yaml"))
	_, rest, _ := bytes.Cut(text, []byte("sources:"))
	d.configure("timezone: " + name + "\nsources:" + string(rest))
	zone, err := time.LoadLocation(name)
	if err != nil {
		d.t.Fatal(err)
	}
	return zone
}

func (d *desk) wantCSV(want string, args ...string) {
	d.t.Helper()
	_, got, _ := strings.Cut(d.run(append(args, "--format", "csv")...).succeeds().out, "\n")
	got = strings.Join(strings.Fields(got), " ")
	if got != want {
		d.t.Errorf("%q\n got %s\nwant %s", args, got, want)
	}
}

func march(day int, zone *time.Location) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, zone) }

func TestAnExtractsDaysAreInTheZone(t *testing.T) {
	for _, name := range []string{"Asia/Tokyo", "America/Los_Angeles"} {
		a := newAccount(t, "streams: activities")
		zone := a.moveTo(name)
		got := a.run("extract", "marketo_activities", "--format", "csv", "--since", "2026-03-01", "--until", "2026-03-10")
		if want := a.activities(march(1, zone), march(11, zone), nil); !slices.Equal(got.column(0), want) {
			t.Errorf("%s has %d rows, want %d", name, len(got.column(0)), len(want))
		}
		enginetest.WantWords(t, got.errors, "from 2026-03-01 through 2026-03-10")
		a.run("extract", "marketo_activities", "--since", "1m").fails(2, "1m is a minute", "1mo")
		a.run("verify", "--since", "1m").fails(2, "1m is a minute", "1mo")
	}
}

func TestAZoneAddedToAConfigFetchesOnlyTheHoursBetween(t *testing.T) {
	a := newAccount(t, "streams: activities, start_date: 2026-03-01, end_date: '2026-03-10'")
	a.run("sync").succeeds()
	zone := a.moveTo("Asia/Tokyo")
	enginetest.WantWords(t, a.run("plan").succeeds().out, "2026-03-01T00:00:00+09:00 to 2026-03-01T09:00:00+09:00")
	a.server.Stats()
	a.run("sync").succeeds()
	got := a.run("query", "SELECT marketo_guid FROM marketo_activities", "--format", "csv").column(0)
	if want := a.activities(march(1, zone), march(11, time.UTC), nil); !slices.Equal(got, want) {
		t.Errorf("%d rows, want %d", len(got), len(want))
	}
	enginetest.WantWords(t, a.run("status").succeeds().out, "2026-03-01T00:00:00+09:00 to ")
	enginetest.WantWords(t, a.run("verify", "--since", "2026-03-05").succeeds().out, "2026-03-05T00:00:00+09:00 to ")
}

func TestAStartInMonthsGoesByTheCalendar(t *testing.T) {
	d := newDesk(t)
	d.configure(strings.Replace(d.pendoConfig(), "4d", "1mo", 1))
	enginetest.WantWords(t, d.run("plan").succeeds().out, "2026-02-20T12:00:00Z to ")
	d.configure(strings.Replace(d.pendoConfig(), "4d", "1m", 1))
	d.run("plan").fails(2, "start_date", "1m is a minute")
}

func TestHourlyTotalsFallInOneDayOfAHalfHourZone(t *testing.T) {
	whole := newDesk(t)
	whole.moveTo("Asia/Kolkata")
	whole.run("sync", "--stream", "page_events").succeeds()
	d := newDesk(t)
	d.moveTo("Asia/Kolkata")
	for _, day := range []string{"2026-03-19", "2026-03-17", "2026-03-18"} {
		got := d.run("extract", "page_events", "--since", day, "--until", day, "--format", "csv").column(0)
		want := whole.run("query", "SELECT * FROM pendo_page_events WHERE local_day(hour) = :day", "--param", "day="+day, "--format", "csv").column(0)
		if !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("%s has %d rows, want %d", day, len(got), len(want))
		}
	}
	d.run("sync", "--stream", "page_events").succeeds()
	d.run("verify", "--stream", "page_events").succeeds()
	const sums = "SELECT count(*), sum(num_events) FROM pendo_page_events"
	if got, want := d.run("query", sums).succeeds().out, whole.run("query", sums).succeeds().out; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// serveDays has one record for each of the first days of March, dated without a time.
func (d *desk) serveDays() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var records []string
		for n := 1; n <= 19; n++ {
			day, from, to := march(n, time.UTC).Format(time.DateOnly), r.FormValue("from"), r.FormValue("to")
			if day >= from && (to == "" || day < to) {
				records = append(records, fmt.Sprintf(`{"id": %d, "day": %q}`, n, day))
			}
		}
		w.Header().Set("Date", d.clock.Now().UTC().Format(http.TimeFormat))
		_, _ = fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
	}))
	d.t.Cleanup(server.Close)
	d.configure(fmt.Sprintf("sources: {api: {type: rest, endpoint: %q, start_date: 2026-03-01, resources: {costs: {path: /, key: id, cursor: {field: day, param: from, end_param: to}}}}}", server.URL))
}

func TestRecordsDatedByDayStayInTheirDay(t *testing.T) {
	for _, name := range []string{"Asia/Tokyo", "America/Los_Angeles"} {
		d := newDesk(t)
		d.serveDays()
		d.moveTo(name)
		got := d.run("extract", "costs", "--since", "2026-03-05", "--until", "2026-03-07", "--format", "jsonl").succeeds().out
		enginetest.WantWords(t, got, `"2026-03-05"`, `"2026-03-07"`)
		if strings.Count(got, "\n") != 3 {
			t.Errorf("%s has\n%s", name, got)
		}
		d.run("sync").succeeds()
		d.wantCSV("19", "query", "SELECT count(*) FROM api_costs WHERE local_day(cursor_time) = day")

		var out, errors sharedBuffer
		args := []string{"query", "--db", d.path("tapdeck.db"), "SELECT local_day('2026-03-05T02:00:00Z') || local_day('2026-03-05T20:00:00Z')"}
		cli.Run(t.Context(), args, cli.System{Out: &out, Err: &errors, Clock: d.clock})
		enginetest.WantWords(t, out.String(), map[string]string{"Asia/Tokyo": "2026-03-052026-03-06", "America/Los_Angeles": "2026-03-042026-03-05"}[name])
	}
}

func TestQueriesAndImportsTakeTheConfigsZone(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	d.moveTo("America/Santiago")
	d.write("calls.csv", "at,day\n2026-07-01 22:00,2026-09-06\n2026-09-06,2026-09-07\n2026-07-01T22:00:00Z,2026-09-08\n")
	enginetest.WantWords(t, d.run("import", d.path("calls.csv")).succeeds().out, "as America/Santiago")
	d.wantCSV("2026-07-02T02:00:00Z,2026-09-06,2026-07-01,2026-07-01T22:00:00,2026-07-01,2026-09-06 "+
		"2026-09-06T04:00:00Z,2026-09-07,2026-09-06,2026-09-06T01:00:00,2026-09-06,2026-09-07 "+
		"2026-07-01T22:00:00Z,2026-09-08,2026-07-01,2026-07-01T18:00:00,2026-07-01,2026-09-08",
		"query", "SELECT at, day, local_day(at), local_time(at), local_day(local_time(at)), local_day(day) FROM calls")
	d.wantCSV("2026-07-01,2026-07-02", "query", "SELECT local_day(datetime('2026-07-02T02:00:00Z')), local_day('2026-07-02T02:00:00Z', 'utc')")
	d.run("query", "SELECT local_time(at) AS t FROM calls", "--output", d.path("local.xlsx")).succeeds()
	d.run("import", d.path("local.xlsx")).succeeds()
	d.wantCSV("2026-07-02T02:00:00Z", "query", "SELECT t FROM local LIMIT 1")
	d.run("query", "SELECT local_time(at) AS t FROM calls", "--output", d.path("local.parquet")).succeeds()
	content, _ := os.ReadFile(d.path("local.parquet"))
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	enginetest.WantWords(t, file.Schema().String(), "isAdjustedToUTC=false")
	d.run("import", d.path("calls.csv"), "--replace", "--timezone", "UTC").succeeds()
	d.wantCSV("2026-07-01T22:00:00Z", "query", "SELECT at FROM calls LIMIT 1")

	d.run("sync", "--stream", "events").succeeds()
	d.moveTo("Asia/Tokyo")
	d.run("query", "SELECT * FROM pendo_active_visitors").fails(2, "America/Santiago", "tapdeck sync")
}

func TestRollingFollowsTheCalendar(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	d.moveTo("America/Los_Angeles")
	each := func(unit, from string, n int, as string) string {
		return fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i+1 < %d)
			SELECT %s, 1 FROM (SELECT strftime('%%FT%%TZ', '%s', i || ' %s') AS t FROM n) GROUP BY 1 ORDER BY 1`, n, as, from, unit)
	}
	roll := func(want, query, flags string) {
		t.Helper()
		d.wantCSV(want, append([]string{"rolling", query, "--agg", "sum"}, strings.Fields(flags)...)...)
	}
	roll("2026-03-07T00:00:00-08:00,2026-03-08T00:00:00-08:00,24 2026-03-08T00:00:00-08:00,2026-03-09T00:00:00-07:00,23",
		each("hours", "2026-03-07 08:00", 47, "t"), "--every 1d --period 1d")
	roll("2026-11-01T00:00:00-07:00,2026-11-02T00:00:00-08:00,25", each("hours", "2026-11-01 07:00", 25, "t"), "--every 1d --period 1d")
	roll("2026-11-01T01:00:00-07:00,2026-11-01T01:00:00-08:00,1 2026-11-01T01:00:00-08:00,2026-11-01T02:00:00-08:00,1",
		each("hours", "2026-11-01 08:30", 2, "t"), "--every 1h --period 1h")
	roll("2026-03-08T08:00:00Z,1,1 2026-03-09T07:00:00Z,1,1", each("days", "2026-03-08 20:00", 2, "date_trunc('day', t)"), "--trailing 1d")
	days := each("days", "2026-01-01 20:00", 90, "local_day(t)")
	roll("2026-01-01T00:00:00,2026-03-01T00:00:00,59 2026-02-01T00:00:00,2026-04-01T00:00:00,59 2026-03-01T00:00:00,2026-05-01T00:00:00,31",
		days, "--every 1mo --period 2mo")
	enginetest.WantWords(t, d.run("rolling", days, "--trailing", "1mo", "--agg", "sum", "--format", "csv").succeeds().out, "2026-02-28,1,31", "2026-03-15,1,28", "2026-03-31,1,31")
	d.run("rolling", days, "--trailing", "1m").fails(2, "1m is a minute", "1mo")
	d.run("rolling", days, "--every", "1h", "--period", "1mo").fails(2, "whole days")

	d.moveTo("Asia/Kolkata")
	roll("2026-03-01T05:00:00+05:30,2026-03-01T06:00:00+05:30,1", each("hours", "2026-03-01", 1, "t"), "--every 1h --period 1h")
}
