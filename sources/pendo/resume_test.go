package pendo_test

import (
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/pendo"
	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestEveryStreamStopsAndResumes(t *testing.T) {
	for _, stream := range enginetest.Describe(t, pendo.Connector, "integration_key: any").Streams {
		t.Run(stream.Name, func(t *testing.T) {
			t.Parallel()
			s := newSubscription(t, sim.Options{}, sim.Generate(days(2)), "start_date: 3d, page_limit: 5, streams: "+stream.Name)
			stops := s.SyncWithStops(func() {
				if stream.Kind == sources.Windowed {
					s.wantHonestCoverage(stream.Name, stream.TimeColumn)
				}
			})
			if stops == 0 {
				t.Error("it was never stopped")
			}
			s.wantExact(stream.Name)
		})
	}
}
