package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

// mixed makes a file as the extracts of format 2 left it: one table and one coverage for the rows of two selections.
func mixed(t *testing.T, stream, extracted, synced string) *account {
	a := newAccount(t, fmt.Sprintf("streams: [%s], %s", stream, extracted))
	a.run("sync").succeeds()
	state := a.answer("SELECT hex(state) FROM _bookmarks WHERE stream = 'marketo_" + stream + "'")
	config, _ := os.ReadFile(a.path("tapdeck.yaml"))
	if err := os.WriteFile(a.path("tapdeck.yaml"), []byte(strings.Replace(string(config), extracted, synced, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	a.run("sync").succeeds()
	enginetest.Exec(t, a.path("tapdeck.db"), fmt.Sprintf(`WITH q (q) AS (SELECT CAST(x'%s' AS TEXT))
		UPDATE _bookmarks SET state = (SELECT json_set(state, '$.question', json_remove(q, '$.covered'),
			'$.checks', json_array(json_object('parts', q -> 'parts', 'ranges', json_array(q -> 'wanted'), 'at', q ->> 'last_pass'))) FROM q)
		WHERE stream = 'marketo_%s'`, state, stream))
	return a
}

func TestASyncMovesTheEventsOfEarlierExtractsOutOfItsTable(t *testing.T) {
	enginetest.Slow(t)
	start := func(days int) string { return "start_date: " + dayAgo(days).Format(time.DateOnly) }
	for _, c := range []struct {
		extracted, synced string
		asked, kept       []int64
	}{
		{"activity_types: [11], " + start(30), start(9), []int64{11}, nil},
		{"activity_types: [1, 6], " + start(30), "activity_types: [1, 11], " + start(9), []int64{1, 6}, []int64{1, 11}},
		{start(9), "activity_types: [11], " + start(9), nil, []int64{11}},
	} {
		a := mixed(t, "activities", c.extracted, c.synced)
		a.wantSynced(dayAgo(9), c.kept)
		first := 30
		if c.asked == nil {
			first = 9
		}
		if exports := a.wantActivities(first, 2, c.asked...); len(exports) > 0 {
			t.Errorf("%s was paid for again: %+v", c.extracted, exports)
		}
		a.run("verify").succeeds()
	}
}

func TestASyncMovesTheBlankLeadsOfEarlierExtractsOutOfItsTable(t *testing.T) {
	a := mixed(t, "leads", "all_leads: false, lead_fields: [email], start_date: 61d", "all_leads: false, start_date: 9d")
	const blank = "SELECT count(*) FROM marketo_leads WHERE coalesce(first_name, last_name, company) IS NULL"
	whole := a.answer(strings.Replace(blank, "IS NULL", "IS NOT NULL", 1))
	if a.answer(blank) == "0" {
		t.Fatal("no lead is blank to begin with")
	}
	a.run("sync").succeeds()
	if got := a.answer("SELECT count(*) FROM marketo_leads"); got != whole || a.answer(blank) != "0" {
		t.Errorf("%s leads, want %s", got, whole)
	}
	a.server.Stats()
	got := a.run("extract", "leads", "--since=60d", "--set=lead_fields=email", "--format=csv").column(0)
	for _, e := range a.server.Stats().Exports {
		if e.From.Before(dayAgo(2)) {
			t.Errorf("it paid again: %+v", e)
		}
	}
	if len(got) != len(a.data.Leads) {
		t.Errorf("%d leads, want %d", len(got), len(a.data.Leads))
	}
}

func TestASyncMovesTheMembersOfEarlierExtractsOutOfItsTable(t *testing.T) {
	programs := newAccount(t, "").data.Lists["programs"]
	a := mixed(t, "program_members", fmt.Sprintf("programs: [%v]", programs[1]["id"]), fmt.Sprintf("programs: [%v]", programs[0]["id"]))
	a.run("sync").succeeds()
	for table, program := range map[string]int{"marketo_program_members": 0, "_extract_marketo_program_members": 1} {
		if got := a.answer("SELECT DISTINCT program_id FROM " + table); got != fmt.Sprint(programs[program]["id"]) {
			t.Errorf("%s has the programs %q", table, got)
		}
	}
}
