package pendo_test

import (
	"slices"
	"testing"
	"time"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestARefusedHistoryBlocksNoOtherAndComesLater(t *testing.T) {
	enginetest.Slow(t)
	for _, end := range []string{"", ", end_date: 2026-03-19T00:00:00Z"} {
		spec := days(4)
		if end != "" {
			spec.To = t0.Add(-36 * time.Hour)
		}
		s := newSubscription(t, sim.Options{}, sim.Generate(spec), "start_date: 5d, streams: visitor_history"+end)
		s.Inject(sim.Fault{Match: "/v-0/", Kind: sim.BadRequest, Times: sim.Always})
		others := slices.DeleteFunc(s.Truth(sim.History), sim.Where(sim.Record{"visitorId": "v-0"}))
		if len(others) == len(s.Truth(sim.History)) {
			t.Fatal("the refused visitor has no history")
		}
		for range 2 {
			s.MustSync()
			s.WantRows("pendo_visitor_history", storedRows(others))
			enginetest.WantWords(t, s.Status("pendo_visitor_history").Note, `"v-0"`, "refused")
		}
		s.ClearFaults()
		s.MustSync()
		s.wantExact("visitor_history")
		s.MustSync()
		if note := s.Status("pendo_visitor_history").Note; note != "" {
			t.Errorf("the note stays: %s", note)
		}
	}
}

func TestAHistoryThatIsReadAgainDropsOnlyItsOwnStaleSteps(t *testing.T) {
	s := empty(t, "streams: visitor_history")
	for _, id := range []string{"retagged", "emptied", "refused", "gone", "opted out", "flaky"} {
		s.Add(sim.Visitors, sim.Record{"visitorId": id, "metadata": sim.Record{"auto": sim.Record{"lastupdated": hoursAgo(1)}}})
		s.Add(sim.History, sim.Record{"visitorId": id, "ts": hoursAgo(3), "pageId": "old"})
	}
	s.MustSync()
	s.Update(sim.History, sim.Where(sim.Record{"visitorId": "retagged"}), func(r sim.Record) { r["pageId"] = "new" })
	s.Remove(sim.History, sim.Where(sim.Record{"visitorId": "emptied"}))
	s.Remove(sim.Visitors, sim.Where(sim.Record{"visitorId": "gone"}))
	s.SetMetadata(sim.Visitors, "opted out", "pendo", "donotprocess", true)
	s.Inject(sim.Fault{Match: "/refused/", Kind: sim.BadRequest, Times: sim.Always})
	s.Inject(sim.Fault{Match: "/flaky/", Kind: sim.Canned, Body: "[]"})
	s.MustSync()
	s.Want("SELECT visitor_id, page_id FROM pendo_visitor_history ORDER BY 1", "[[flaky old] [gone old] [opted out old] [refused old] [retagged new]]")
}
