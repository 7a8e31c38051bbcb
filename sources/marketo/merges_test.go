package marketo_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

const mergedLeads = "SELECT id, _merged_into, _deleted_at FROM marketo_leads_versions WHERE _deleted_at IS NOT NULL ORDER BY id"

// merge merges two leads, lets a day pass, and returns the time as the file has it.
func (a *account) merge(winner, loser int64) string {
	at := a.clock.Now().UTC().Format(time.RFC3339)
	a.MergeLeads(winner, loser)
	a.clock.Advance(day)
	return at
}

func TestMergedLeadsNameTheirSurvivor(t *testing.T) {
	enginetest.Slow(t)
	for _, keys := range []string{
		"[leads, activities], max_export_days: 1",
		"[leads, deleted_leads]",
		"[leads, activities, deleted_leads], activity_types: 2",
		"[leads, activities, deleted_leads], end_date: 2026-03-18",
	} {
		for _, onLoser := range []bool{false, true} {
			t.Run(fmt.Sprint(keys, onLoser), func(t *testing.T) {
				t.Parallel()
				a := small(t, sim.Options{MergesOnLoser: onLoser}, keys)
				a.MustSync()
				id := a.leadIDs()
				first, second, third := a.merge(id[1], id[0]), a.merge(id[2], id[1]), a.merge(id[3], id[4])
				a.Inject(sim.Fault{Match: "v1/leads.json", Kind: sim.NoResult})
				a.MustSync()
				a.Want(mergedLeads, fmt.Sprint([][]any{{id[0], id[2], first}, {id[1], id[2], second}, {id[4], id[3], third}}))
			})
		}
	}
}

func TestALeadMergedIntoADeletedOneIsMarked(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, activities]")
	a.MustSync()
	id := a.leadIDs()
	at := a.merge(id[0], id[1])
	a.DeleteLead(id[0])
	deleted := a.clock.Now().UTC().Format(time.RFC3339)
	a.MustSync()
	a.Want(mergedLeads, fmt.Sprint([][]any{{id[0], nil, deleted}, {id[1], id[0], at}}))
}

func TestNoLeadIsMarkedWithoutProof(t *testing.T) {
	enginetest.Slow(t)
	for name, spoil := range map[string]func(a *account, winner int64){
		"the lookup finds nobody": func(a *account, _ int64) {
			a.Inject(sim.Fault{Match: "v1/leads.json", Kind: sim.NoResult, Times: sim.Always})
		},
		"the lookup is refused": func(a *account, _ int64) { a.Inject(code("v1/leads.json", "603", "", sim.Always)) },
		"the loser still exists": func(a *account, winner int64) {
			a.Edit(func(d *sim.Data) { d.Leads = append(d.Leads, sim.Row{Record: sim.Record{"id": winner + 1}}) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := small(t, sim.Options{}, "[leads, activities]")
			a.MustSync()
			winner := a.leadIDs()[0]
			a.merge(winner, winner+1)
			spoil(a, winner)
			a.MustSync()
			a.Want(mergedLeads, "[]")
		})
	}
}

func TestARefusedMergeFeedWarnsAndAnOutageFails(t *testing.T) {
	a := small(t, sim.Options{}, "deleted_leads")
	a.Inject(code("v1/activities.json", "610", "", sim.Always))
	a.MustSync()
	a.wantExact("deleted_leads")
	enginetest.WantWords(t, a.Log(), "merged away may stay unmarked")
	a.ClearFaults()
	a.Inject(code("v1/activities.json", "611", "", sim.Always))
	a.WantFailure("611")
}
