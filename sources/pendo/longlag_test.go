package pendo_test

import (
	"fmt"
	"testing"

	"tapdeck/sources/pendo/sim"
)

func TestDaysThatHaveYetToSettleAreHeld(t *testing.T) {
	const days = "SELECT day, dau, days_held FROM pendo_active_visitors WHERE dau > 0 ORDER BY 1"
	spec := sim.Spec{From: t0.AddDate(0, 0, -5), To: t0, EventsPerDay: 30, Visitors: 20}
	settled := newSubscription(t, sim.Options{}, sim.Generate(spec), "start_date: 3d, streams: events")
	recent := newSubscription(t, sim.Options{}, sim.Generate(spec), "start_date: 3d, streams: events, lag: 4d")
	settled.MustSync()
	recent.MustSync()
	want := settled.Query(days)
	if len(want) < 2 {
		t.Fatalf("only %v are whole", want)
	}
	recent.Want(days, fmt.Sprint(want))
}
