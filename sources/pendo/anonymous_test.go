package pendo_test

import (
	"testing"

	"tapdeck/sources/pendo/sim"
)

func TestLeavingOutAnonymousVisitorsKeepsTheirHistory(t *testing.T) {
	const keys = "start_date: 3d, lag: 2d, streams: visitor_history"
	s := newSubscription(t, sim.Options{}, sim.Generate(days(2)), keys)
	s.MustSync()
	s.Want("SELECT count(*) > 0 FROM pendo_visitor_history WHERE visitor_id GLOB '_PENDO_T_*'", "[[1]]")
	s.set(keys + ", anonymous_visitors: false")
	s.Options.AcceptDeletions = true
	s.MustSync()
	s.wantExact("visitor_history")
}
