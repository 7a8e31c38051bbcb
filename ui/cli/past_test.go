package cli_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// csv is a command's rows on one line, without their heading.
func (d *desk) csv(args ...string) string {
	d.t.Helper()
	_, rows, _ := strings.Cut(d.run(append(args, "--format", "csv")...).succeeds().out, "\n")
	return strings.Join(strings.Fields(rows), " ")
}

// deskWithPast has synced a tap's deals on three days, which the function spells from 0.
func deskWithPast(t *testing.T) (*desk, func(day int) string) {
	d := newDesk(t)
	d.configure("sources:\n  tap: {type: singer, command: [sh, -c, cat messages]}")
	for _, records := range [][]string{
		{`"id":1,"dealStage":"open","old":5`, `"id":2,"dealStage":"open"`},
		{`"id":1,"dealStage":"won","old":null`, `"id":3,"dealStage":"open"`, `"id":2,"_sdc_deleted_at":"2020-01-01T00:00:00Z"`},
		{`"id":1,"dealStage":"open","old":null`, `"id":2,"dealStage":"open"`, `"id":3,"dealStage":"open"`},
	} {
		messages := `{"type":"SCHEMA","stream":"deals","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"},"dealStage":{"type":"string"},"old":{"type":"integer"}}}}`
		for _, record := range records {
			messages += "\n" + `{"type":"RECORD","stream":"deals","record":{` + record + "}}"
		}
		d.write("messages", messages)
		d.run("sync").succeeds()
		d.clock.Advance(24 * time.Hour)
	}
	return d, func(day int) string { return t0.AddDate(0, 0, day).Format(time.DateOnly) }
}

func TestAQueryAsOfATimeReadsNoRowOfToday(t *testing.T) {
	d, day := deskWithPast(t)
	enginetest.Query(t, d.path("tapdeck.db"), `CREATE VIEW inner_view AS SELECT * FROM main.tap_deals -- mine`)
	enginetest.Query(t, d.path("tapdeck.db"), `CREATE VIEW "Outer view" AS SELECT * FROM inner_view`)
	for _, from := range []string{"tap_deals", "TAP_DEALS", "main.tap_deals", `"MAIN" . [tap_deals]`, "'main'.'tap_deals'", `main."outer view"`} {
		for n, want := range []string{"1,open, 2,open,", "1,won, 3,open,", "1,open, 2,open, 3,open,"} {
			if got := d.csv("query", "SELECT id, deal_stage, _deleted_at FROM "+from+" ORDER BY 1", "--as-of", day(n)); got != want {
				t.Errorf("%s as of %s has %s, want %s", from, day(n), got, want)
			}
		}
	}
	const clocks = `SELECT substr(now(), 1, 10), date('now'), date(), CURRENT_DATE, strftime('%Y-%m-%d'), date('NOW', '+0 days'), 'now'`
	if got, want := d.csv("query", clocks, "--as-of", day(1)), strings.Repeat(day(1)+",", 6)+"now"; got != want {
		t.Errorf("the clocks show %s, want %s", got, want)
	}
	const count = "SELECT count(*) FROM tap_deals"
	enginetest.WantWords(t, d.run("query", count, "--as-of", day(0)).succeeds().errors, "between the syncs of "+day(0), "and "+day(1))
	d.run("query", count, "--as-of", day(-1)).fails(2, "the earliest time is "+day(0))
	d.run("query", count, "--as-of", "").fails(2, "--as-of is empty")
	d.run("query", count, "--as-of", "soon").fails(2, "not a date")
	d.run("query", "DELETE FROM tap_deals", "--as-of", day(0)).fails(2, "only a statement that reads")

	enginetest.Query(t, d.path("tapdeck.db"), "CREATE TABLE targets (id)")
	enginetest.WantWords(t, d.run("query", count+" JOIN targets USING (id)", "--as-of", day(0)).succeeds().errors, "targets", "today's")
	enginetest.Query(t, d.path("tapdeck.db"), "DELETE FROM _history")
	d.run("query", "SELECT count(*) FROM inner_view", "--as-of", day(0)).fails(2, "tap_deals has no history")
	d.run("changes", "tap_deals", "--since", day(0)).fails(2, "tap_deals has no history")
}

func TestChangesListsEachChangedValue(t *testing.T) {
	d, day := deskWithPast(t)
	if out := d.run("changes", "tap_deals", "--since", "1d", "--format", "csv").succeeds().out; !strings.HasPrefix(out, "id,change,column,old,new,seen_at") {
		t.Errorf("the heading is %s", out)
	}
	second, third := "1,changed,deal_stage,open,won 1,changed,old,5, 2,deleted,,, 3,added,,,", "1,changed,deal_stage,won,open 2,added,,,"
	for flags, want := range map[string]string{
		"--since 30d":       second + " " + third,
		"--since " + day(2): third,
		"--since " + day(1) + " --until " + day(1): second,
		"--since 30d --column old":                 "1,changed,old,5,",
		"--since 30d --column dealStage":           "1,changed,deal_stage,open,won 1,changed,deal_stage,won,open",
	} {
		rows := strings.Fields(d.csv(append([]string{"changes", "tap_deals"}, strings.Fields(flags)...)...))
		for i, row := range rows {
			rows[i] = row[:strings.LastIndex(row, ",")]
		}
		if got := strings.Join(rows, " "); got != want {
			t.Errorf("%s gives %s, want %s", flags, got, want)
		}
	}
	d.run("changes", "tap_deals").fails(2, "--since")
	d.run("changes", "tap_deal", "--since", "1d").fails(2, "tap_deals")
	d.run("changes", "tap_deals", "--since", "1d", "--column", "deal_stag").fails(2, "deal_stage")
	d.run("changes", "tap_deals", "--since", "1d", "--until", "2d").fails(2, "--until is before --since")
}

func TestEveryModelAnswersAsItDidThen(t *testing.T) {
	enginetest.Slow(t)
	d := newDesk(t)
	marketo := marketosim.New(marketosim.Options{Clock: d.clock}, marketosim.Generate(marketosim.Spec{From: t0.AddDate(0, 0, -3), To: t0}))
	server := httptest.NewServer(marketo)
	t.Cleanup(server.Close)
	d.configure(strings.Replace(d.pendoConfig(), "guide_events", "guide_events, events, page_events, visitors, guides", 1) + fmt.Sprintf(
		"  marketo: {endpoint: %q, client_id: %s, client_secret: %q, start_date: 4d}", server.URL, marketosim.ClientID, marketosim.ClientSecret))
	d.run("sync").succeeds()
	then := d.clock.Now().Format(time.RFC3339)
	answers := map[string]string{}
	for name := range strings.FieldsSeq(d.csv("query", "SELECT view_name FROM _views WHERE table_name GLOB '*:model' AND view_name NOT GLOB '*coverage'")) {
		sql := "SELECT * FROM " + name
		answers[sql] = d.csv("query", sql)
	}
	for _, sql := range []string{"SELECT id, email FROM marketo_leads", "SELECT count(*) FROM marketo_activities"} {
		answers[sql] = d.csv("query", sql)
	}

	d.clock.Advance(48 * time.Hour)
	ids := marketo.LeadIDs()
	marketo.DeleteLead(ids[0])
	marketo.MergeLeads(ids[1], ids[2])
	marketo.Backdate(ids[3], time.Hour)
	d.clock.Advance(time.Hour)
	d.run("sync").succeeds()
	for sql, want := range answers {
		if got := d.csv("query", sql, "--as-of", then); !sameWords(got, want) {
			t.Errorf("%s gives\n%.400s\nand gave\n%.400s", sql, got, want)
		}
	}
	enginetest.WantWords(t, d.csv("changes", "marketo_leads", "--since", then), fmt.Sprintf("%d,deleted,,,,", ids[0]), fmt.Sprintf("%d,merged,,,%d,", ids[2], ids[1]))
	d.run("changes", "marketo_activities", "--since", then).fails(2, "holds events")
}

func sameWords(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.FieldsSeq(a)), slices.Sorted(strings.FieldsSeq(b)))
}

func TestThePastEndsEventsAndTheirCoverage(t *testing.T) {
	enginetest.Slow(t)
	d := newDesk(t)
	d.configure(strings.Replace(d.pendoConfig(), "guide_events", "guide_events, events", 1))
	d.run("sync").succeeds()
	d.clock.Advance(72 * time.Hour)
	d.run("sync").succeeds()
	day := t0.AddDate(0, 0, 1).Format(time.DateOnly)
	end := t0.AddDate(0, 0, 2).Format(time.DateOnly) + "T00:00:00Z"
	if got := d.csv("query", "SELECT max(to_time) FROM _coverage", "--as-of", day); got != end {
		t.Errorf("the coverage ends at %s, want %s", got, end)
	}
	if got := d.csv("query", "SELECT max(json_extract(value, '$.to')) FROM _bookmarks, json_tree(state, '$.covered') WHERE type = 'object'", "--as-of", day); got != end {
		t.Errorf("the bookmarks end at %s, want %s", got, end)
	}

	// Events need no versions, so they reach back as far as they were fetched.
	enginetest.Query(t, d.path("tapdeck.db"), "DELETE FROM _history")
	const count = "SELECT count(*) FROM pendo_guide_events"
	want := d.csv("query", count+" WHERE guide_timestamp < '"+t0.AddDate(0, 0, -1).Format(time.DateOnly)+"T00:00:00.000Z'")
	if got := d.csv("query", count, "--as-of", t0.AddDate(0, 0, -2).Format(time.DateOnly)); got != want || got == "0" || got == d.csv("query", count) {
		t.Errorf("there are %s events, want %s, which is neither none nor all", got, want)
	}
	d.run("query", "SELECT count(*) FROM pendo_events", "--as-of", day).fails(2, "pendo_events has no history")
}
