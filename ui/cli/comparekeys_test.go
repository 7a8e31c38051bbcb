package cli_test

import (
	"strings"
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestRowsAreComparedOnlyByKeysThatTellThemApart(t *testing.T) {
	d, _ := inTokyo(t)
	const day = "CAST(substr(local_day(:from), 9) AS INTEGER)"
	const byNumber = "SELECT 1 AS type, " + day + " AS n UNION ALL SELECT 2, 5"
	const byDay = "SELECT local_day(:from) AS day, 1 AS n UNION ALL SELECT local_day(:to), 2"
	for _, sql := range []string{byNumber, byDay} {
		d.run("query", sql, "--during", "yesterday", "--compare").fails(2, "-- keys:", "--by")
	}
	d.write("keyed.sql", "-- keys: type\n"+byNumber)
	d.wantLines("type,n,n_before,n_change,complete | 1,19,18,1,yes | 2,5,5,0,yes", "query", "--file", d.path("keyed.sql"), "--during", "yesterday", "--compare")
	d.wantLines("name,last_visit,n,n_before,n_change,complete | a,2026-03-19,19,18,1,yes",
		"query", "SELECT 'a' AS name, local_day(:from) AS last_visit, "+day+" AS n", "--during", "yesterday", "--compare")
}

func TestTheTimeBeforeTheFirstLeadIsWholeOnceEveryLeadIsRead(t *testing.T) {
	enginetest.Slow(t)
	for allLeads, want := range map[string]string{"true": "0,yes", "false": "0,no"} {
		d := newDesk(t)
		d.useMarketo(marketosim.Options{}, "streams: [leads], all_leads: "+allLeads)
		d.run("sync").succeeds()
		const created = "SELECT count(*) AS n FROM marketo_leads WHERE created_at >= :from AND created_at < :to"
		if got := d.run("query", created, "--during", "2001", "--by", "year", "--format", "csv").succeeds().out; !strings.Contains(got, want) {
			t.Errorf("with all_leads %s: got %q, want %q", allLeads, got, want)
		}
	}
}
