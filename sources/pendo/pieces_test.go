package pendo_test

import (
	"fmt"
	"testing"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

// Each id has three rows and Pendo answers no limit above four, so the hour is read only if every id is set apart.
func TestAnHourIsSplitHoweverPendoOrdersIDs(t *testing.T) {
	enginetest.Slow(t)
	ids := []any{nil, "", " ", "A", "a", "a ", "B", "b", "m", "Y", "Z", "z", "é", `q"\`}
	for _, foldCase := range []bool{false, true} {
		for _, missing := range []sim.MissingComparison{sim.MissingFalse, sim.MissingTrue} {
			t.Run(fmt.Sprintf("fold case %t, missing %d", foldCase, missing), func(t *testing.T) {
				t.Parallel()
				for seed := range uint64(4) {
					options := sim.Options{Seed: seed, Memory: sim.MemoryLimit{Limit: 4}, FoldCase: foldCase, Missing: missing}
					s := newSubscription(t, options, nil, "start_date: 3h, page_limit: 16, concurrency: 1, streams: page_events")
					for _, id := range ids {
						for n := range 3 {
							s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": id, "accountId": fmt.Sprint(id == nil, n)}))
						}
					}
					s.MustSync()
					s.wantExact("page_events")
				}
			})
		}
	}
}

func TestRowsWithoutAnIDAreSplitFromHighIDsInFewCalls(t *testing.T) {
	s := newSubscription(t, sim.Options{Memory: sim.MemoryLimit{Sorted: 3}}, nil, "start_date: 3h, page_limit: 8, concurrency: 1, streams: page_events")
	for i := range 10 {
		s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": fmt.Sprint("Ａ", i)}), with(total, sim.Record{"visitorId": nil, "pageId": fmt.Sprint("p", i)}))
	}
	s.MustSync()
	s.wantExact("page_events")
	if calls := len(s.Requests()); calls > 60 {
		t.Errorf("20 rows took %d calls", calls)
	}
}
