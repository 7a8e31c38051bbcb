package marketo_test

import (
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestChildrenAreFetchedSideBySideWithNoMoreCalls(t *testing.T) {
	for stream, path := range map[string]string{"program_tokens": `/tokens\.json$`, "list_members": `/lists/\d+/leads\.json$`} {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			isChild := regexp.MustCompile(path).MatchString
			callsAt := func(concurrency string, arrive func()) int64 {
				var calls atomic.Int64
				a := small(t, sim.Options{}, stream)
				a.behind("start_date: 6d, concurrency: "+concurrency+", streams: "+stream, func(w http.ResponseWriter, r *http.Request) {
					if isChild(r.URL.Path) {
						calls.Add(1)
						arrive()
					}
					a.ServeHTTP(w, r)
				})
				a.MustSync()
				a.wantExact(stream)
				return calls.Load()
			}
			if serial, parallel := callsAt("1", func() {}), callsAt("3", enginetest.Barrier(t, 3)); serial != parallel {
				t.Errorf("%d calls side by side, and %d in series", parallel, serial)
			}
		})
	}
}
