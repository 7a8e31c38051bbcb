package marketo_test

import (
	"fmt"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

const goneLeads = "SELECT id, _merged_into FROM marketo_leads_versions WHERE _deleted_at IS NOT NULL ORDER BY id"

func (a *account) wantLeads(ids []int64) {
	a.tb.Helper()
	var sum int64
	for _, id := range ids {
		sum += id
	}
	a.Want("SELECT count(*), sum(id) FROM marketo_leads", fmt.Sprint([][]any{{len(ids), sum}}))
}

func TestDeletedAndMergedLeadsGoWhateverTheStreamsAndTheBreak(t *testing.T) {
	enginetest.Slow(t)
	for _, streams := range []string{"[leads]", "[leads, activities]", "[leads, deleted_leads]"} {
		for _, pause := range []int{1, 30} {
			t.Run(fmt.Sprint(streams, pause), func(t *testing.T) {
				a := small(t, sim.Options{}, streams+", export_jobs: 1")
				a.MustSync()
				id := a.leadIDs()
				a.DeleteLead(id[1])
				a.MergeLeads(id[2], id[3])
				for range pause {
					a.clock.Advance(day)
				}
				a.MustSync()
				a.wantLeads(a.LeadIDs())
				a.Want(goneLeads, fmt.Sprint([][]any{{id[1], nil}, {id[3], id[2]}}))
			})
		}
	}
}

func TestComparingKeysTakesOnlyLeadsThatExportsLackToo(t *testing.T) {
	enginetest.Slow(t)
	for name, options := range map[string]sim.Options{
		"a hidden partition": {HiddenLead: func(id int64) bool { return id%3 == 0 }},
		"no lookups":         {NoLeadLookups: true},
		"no feed":            {Denied: []string{"Read-Only Activity"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := small(t, options, "[leads]")
			a.MustSync()
			id := a.leadIDs()[1]
			a.DeleteLead(id)
			a.clock.Advance(20 * day)
			a.MustSync()
			a.wantLeads(a.LeadIDs())
			a.Want(goneLeads, fmt.Sprint([][]any{{id, nil}}))
		})
	}
}

func TestManyLeadsLostInALongBreakWaitForTheUser(t *testing.T) {
	enginetest.Slow(t)
	a := small(t, sim.Options{}, "[leads, deleted_leads]")
	a.MustSync()
	all := a.leadIDs()
	for _, id := range all[len(all)/2:] {
		a.DeleteLead(id)
	}
	a.clock.Advance(20 * day)
	for range 2 {
		a.MustSync()
		a.wantLeads(all)
		if got, want := a.Status("marketo_leads").PendingDeletions.Rows, len(all)-len(all)/2; got != int64(want) {
			t.Errorf("%d rows wait, want %d", got, want)
		}
	}
	a.Options.AcceptDeletions = true
	a.MustSync()
	a.wantLeads(a.LeadIDs())
}

func TestAFeedThatKeepsFailingLeavesDeletionsToTheKeys(t *testing.T) {
	t.Parallel()
	a := newAccount(t, sim.Options{}, sim.Generate(days(3)), "start_date: 4d, streams: leads")
	a.Inject(sim.Fault{Match: "pagingtoken", Kind: sim.BrokenJSON, Times: 1000})
	a.MustSync()
	a.DeleteLead(a.LeadIDs()[1])
	a.clock.Advance(day)
	a.MustSync()
	a.wantExact("leads")
}
