package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func TestThePastIsOnTheUsersClock(t *testing.T) {
	for _, lead := range []time.Duration{0, 3 * time.Second, -3 * time.Second, 72 * time.Hour, -72 * time.Hour} {
		t.Run(lead.String(), func(t *testing.T) {
			d := newDesk(t)
			var stage atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Date", d.clock.Now().Add(lead).UTC().Format(http.TimeFormat))
				_, _ = fmt.Fprintf(w, `[{"id":1,"stage":%d}]`, stage.Load())
			}))
			t.Cleanup(server.Close)
			d.configure(fmt.Sprintf("sources:\n  api: {type: rest, endpoint: %q, resources: {deals: {path: /deals, key: [id]}}}", server.URL))
			var noted []string
			for range 3 {
				d.run("sync").succeeds()
				d.clock.Advance(100 * time.Millisecond)
				noted = append(noted, d.clock.Now().Format(time.RFC3339Nano))
				d.clock.Advance(100 * time.Millisecond)
				stage.Add(1)
			}
			for n, at := range noted {
				if got := d.csv("query", "SELECT stage FROM api_deals", "--as-of", at); got != fmt.Sprint(n) {
					t.Errorf("just after sync %d the stage is %s", n, got)
				}
			}
		})
	}
}
