package enginetest

import (
	"os"

	"tapdeck/storage"
	"tapdeck/sync"
)

// Estimate says what the next Sync would fetch and cost.
func (r *Harness) Estimate() []sync.Estimate {
	r.tb.Helper()
	var saved storage.Saved
	if _, err := os.Stat(r.Path); err == nil {
		if saved, err = storage.Inspect(r.Path); err != nil {
			r.tb.Fatal(err)
		}
	}
	return sync.EstimateAll(r.tb.Context(), saved, r.sources, r.Options)
}
