package enginetest

import (
	"os"

	"tapdeck/storage"
	"tapdeck/sync"
)

// Price quotes the next Sync.
func (r *Harness) Price() []sync.Quote {
	r.tb.Helper()
	var saved storage.Saved
	if _, err := os.Stat(r.Path); err == nil {
		if saved, err = storage.Inspect(r.Path); err != nil {
			r.tb.Fatal(err)
		}
	}
	return sync.Price(r.tb.Context(), saved, r.sources, r.Options)
}
