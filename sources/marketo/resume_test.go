package marketo_test

import (
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/marketo/sim"
)

func TestEveryStreamStopsAndResumes(t *testing.T) {
	keys := map[string]string{"leads": "id", "activities": "marketoGUID"}
	for _, stream := range allStreams(t) {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			a := small(t, sim.Options{JobTime: time.Second}, stream+", max_export_days: 2, poll_interval: 1s, export_jobs: 1")
			stops := a.SyncWithStops(func() {
				if key := keys[stream]; key != "" {
					a.wantHonestCoverage(stream, key)
				}
			})
			if stops == 0 {
				t.Error("it was never stopped")
			}
			a.wantExact(stream)
			// Only the recent tail may be exported twice.
			var paid sources.Ranges
			for _, e := range a.Stats().Exports {
				window := sources.Range{From: e.From, To: e.To}.Until(t0.Add(-time.Hour))
				if len(paid.Within(window)) > 0 {
					t.Errorf("%s was paid for twice", window)
				}
				paid = paid.With(window)
			}
		})
	}
}
