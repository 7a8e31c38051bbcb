package marketo_test

import (
	"fmt"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestModelsStillNameWhatWasDeleted(t *testing.T) {
	enginetest.Slow(t)
	spec := days(5)
	spec.Funnels, spec.Awkward = true, false
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "start_date: 6d, streams: [deleted_leads, "+modelStreams[1:])
	a.MustSync()
	id := a.LeadIDs()
	a.merge(id[1], id[2])
	a.MustSync()
	before := map[string]string{}
	for _, query := range []string{
		"SELECT email_id, name, sent, opened FROM marketo_email_performance WHERE sent > 0 ORDER BY 1",
		"SELECT campaign_id, name, program_id, program, sent FROM marketo_campaign_performance WHERE sent > 0 ORDER BY 1",
		"SELECT program_id, name, channel, sent FROM marketo_program_performance WHERE sent > 0 ORDER BY 1",
		"SELECT * FROM people_timeline ORDER BY time, lead_id, what",
	} {
		before[query] = fmt.Sprint(a.Query(query))
	}
	a.DeleteLead(id[0])
	a.DeleteLead(id[1])
	a.Edit(func(d *sim.Data) {
		for _, list := range []string{"programs", "campaigns", "emails"} {
			d.Lists[list] = d.Lists[list][1:]
		}
	})
	a.clock.Advance(day)
	a.MustSync()
	for table, gone := range map[string]int{"leads": 3, "programs": 1, "campaigns": 1, "emails": 1} {
		a.Want("SELECT count(_deleted_at) FROM marketo_"+table+"_versions", fmt.Sprintf("[[%d]]", gone))
	}
	for query, want := range before {
		a.Want(query, want)
	}
}
