package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

func TestARepeatedExtractLeavesOutTheLeadsThatAreGone(t *testing.T) {
	enginetest.Slow(t)
	const day = 24 * time.Hour
	for _, c := range []struct {
		name, first, fields string
		pause               time.Duration
		free                bool
	}{
		{"after an extract", "extract", "", 2 * day, true},
		{"after a sync", "sync", "", 2 * day, true},
		{"of one field", "extract", "email", 2 * day, true},
		{"when the feed has forgotten", "extract", "", 20 * day, false},
		{"of one field when the feed has forgotten", "extract", "email", 20 * day, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := newAccount(t, "streams: [leads, deleted_leads], start_date: 9d")
			ask := []string{"extract", "leads", "--format=csv"}
			if c.first == "sync" {
				a.run("sync").succeeds()
			} else {
				a.run(ask...).succeeds()
			}
			if c.fields != "" {
				ask = append(ask, "--set=lead_fields="+c.fields)
			}
			want := a.run(ask...).column(0)
			ids := make([]int64, 3)
			for i := range ids {
				_, _ = fmt.Sscan(want[i+1], &ids[i])
			}
			a.clock.Advance(time.Hour)
			a.server.DeleteLead(ids[0])
			a.server.MergeLeads(ids[2], ids[1])
			want = slices.Sorted(slices.Values(slices.Delete(want, 1, 3)))
			a.clock.Advance(c.pause)
			for round := range 2 {
				a.server.Stats()
				if got := slices.Sorted(slices.Values(a.run(ask...).column(0))); !slices.Equal(got, want) {
					t.Fatalf("%d leads, want %d", len(got), len(want))
				}
				for _, e := range a.server.Stats().Exports {
					if (c.free || round > 0) && e.From.Before(dayAgo(3)) {
						t.Errorf("it paid again: %+v", e)
					}
				}
				a.clock.Advance(time.Hour)
			}
		})
	}
}

func TestAQueryNamesTheTableThatAnExtractFilled(t *testing.T) {
	a := newAccount(t, "")
	a.run("extract", "leads", "--since=5d").succeeds()
	if said := a.run("query", "SELECT * FROM marketo_leads").errors; !strings.Contains(said, "_extract_marketo_leads") {
		t.Error(said)
	}
}

func TestAQueryWarnsOfTheRowsOfEarlierExtractsUntilASync(t *testing.T) {
	a := mixed(t, "leads", "all_leads: false, lead_fields: [email], start_date: 61d", "all_leads: false, start_date: 9d")
	for _, want := range []bool{true, false} {
		if said := a.run("query", "SELECT count(*) FROM marketo_leads").succeeds().errors; strings.Contains(said, "earlier extracts") != want {
			t.Error(said)
		}
		a.run("sync").succeeds()
	}
}

func TestVerifyCountsEachLeadOnce(t *testing.T) {
	a := newAccount(t, "streams: [leads], start_date: 40d") // No window then ends on a lead.
	a.clock.Advance(3 * time.Hour)
	a.run("sync").succeeds()
	want := fmt.Sprintf("agrees, %d rows", len(a.data.Leads))
	if report := a.run("verify").succeeds().out; !strings.Contains(report, want) {
		t.Errorf("want %q in %s", want, report)
	}
}
