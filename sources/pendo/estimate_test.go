package pendo_test

import (
	"math"
	"testing"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func TestEstimateIsWhatFollows(t *testing.T) {
	enginetest.Slow(t)
	for _, stream := range []string{"guide_events", "events", "visitors", "visitor_history", "pages"} {
		t.Run(stream, func(t *testing.T) {
			s := newSubscription(t, sim.Options{}, sim.Generate(days(20)), "start_date: 21d, streams: "+stream)
			for _, when := range []string{"fresh", "after a sync"} {
				q := s.Estimate()[0]
				before := s.Stats().Requests
				s.MustSync()
				calls := s.Stats().Requests - before
				t.Logf("%s: estimated %d calls, and %d followed", when, q.Calls, calls)
				if off := math.Abs(float64(q.Calls - calls)); q.Err != nil || q.Exports != 0 || q.Bytes != nil || off > max(float64(calls)/4, 3) {
					t.Errorf("%s: estimated %+v, and %d calls followed", when, q, calls)
				}
				if rows := int64(len(s.Rows("pendo_" + stream))); when == "fresh" && q.Rows != nil && math.Abs(float64(*q.Rows-rows)) > float64(rows)/10 {
					t.Errorf("estimated %d rows, and %d came", *q.Rows, rows)
				}
			}
		})
	}
}

func TestEstimateWithoutCountsIsAFloor(t *testing.T) {
	s := newSubscription(t, sim.Options{UnknownSteps: []string{"count"}}, sim.Generate(days(3)), "start_date: 4d, streams: [events, visitors, visitor_history]")
	for _, q := range s.Estimate() {
		if q.Err != nil || q.Rows != nil || !q.MoreCalls || q.Calls == 0 || !sync.Total([]sync.Estimate{q}).MoreCalls {
			t.Errorf("estimated %+v", q)
		}
	}
}
