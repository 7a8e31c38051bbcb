package pendo_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestModelsStillNameWhatWasDeleted(t *testing.T) {
	enginetest.Slow(t)
	u := newUsage(t, "UTC", "")
	u.Add(sim.Pages, sim.Record{"id": "other", "name": "Other", "appId": sim.DefaultApp})
	u.MustSync()
	before := map[string]string{}
	for _, query := range []string{
		"SELECT DISTINCT page_id, name FROM pendo_page_usage ORDER BY 1",
		"SELECT name FROM pendo_page_names WHERE id = 'known'",
		"SELECT * FROM pendo_guide_names ORDER BY 1",
		"SELECT * FROM pendo_guide_funnel ORDER BY guide_id, step_id",
		"SELECT * FROM pendo_nps ORDER BY 1, 2",
		"SELECT * FROM people_timeline ORDER BY 2, 6, 4",
	} {
		before[query] = fmt.Sprint(u.Query(query))
	}
	u.Remove(sim.Pages, sim.Where(sim.Record{"id": "known"}))
	u.Remove(sim.Guides, sim.Where(sim.Record{"id": "tour"}))
	u.Remove(sim.Visitors, sim.Where(sim.Record{"visitorId": "Ann@Example.com"}))
	u.clock.Advance(time.Hour)
	u.MustSync()
	for _, table := range []string{"pages", "guides", "visitors"} {
		u.Want("SELECT count(_deleted_at) FROM pendo_"+table+"_versions", "[[1]]")
	}
	for query, want := range before {
		u.Want(query, want)
	}
}
