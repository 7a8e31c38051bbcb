package pendo_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func TestADaysHistoriesAreFetchedSideBySide(t *testing.T) {
	t.Parallel()
	const keys = "start_date: 3d, concurrency: 3, streams: visitor_history"
	s, arrive := newSubscription(t, sim.Options{}, sim.Generate(days(2)), keys), enginetest.Barrier(t, 3)
	var firstDay string
	var once sync.Once
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if day := r.URL.Query().Get("starttime"); day != "" {
			once.Do(func() { firstDay = day })
			if day == firstDay {
				arrive()
			}
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s.url = front.URL
	s.set(keys)
	s.MustSync()
	s.wantExact("visitor_history")
}
