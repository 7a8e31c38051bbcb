package pendo_test

import (
	"fmt"
	"testing"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestChangesToSettledDaysArriveWithinAWeek(t *testing.T) {
	enginetest.Slow(t)
	s := filled(t, sim.Options{}, 20, "streams: [guide_events, page_events]")
	s.DeleteVisitor(fmt.Sprint(s.Truth(sim.PageEvents)[0]["visitorId"]))
	s.Backdate(sim.GuideEvents, t0.Add(-18*day), "late")
	s.Backdate(sim.PageEvents, t0.Add(-18*day), "late")
	s.clock.Advance(7 * day)
	s.MustSync()
	s.wantExact("guide_events", "page_events")
}
