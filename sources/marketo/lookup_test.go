package marketo_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestASkippedKeyIsADeletionOnlyIfItWasNotFound(t *testing.T) {
	for code, deleted := range map[string]string{"1013": "[[1]]", "611": "[[0]]", "1003": "[[0]]"} {
		a := small(t, sim.Options{}, "opportunities")
		a.MustSync()
		a.Edit(func(d *sim.Data) {
			editCRM(d, "opportunities", func(all []sim.Record) []sim.Record { return all[1:] })
		})
		a.behind("start_date: 6d, streams: opportunities", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("filterType") != "marketoGUID" {
				a.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Date", a.clock.Now().Format(http.TimeFormat))
			_, _ = fmt.Fprintf(w, `{"success":true,"result":[{"seq":0,"status":"skipped","reasons":[{"code":%q,"message":"no"}]}]}`, code)
		})
		a.clock.Advance(time.Minute)
		a.MustSync()
		a.Want("SELECT count(_deleted_at) FROM marketo_opportunities", deleted)
		if code != "1013" {
			enginetest.WantWords(t, a.Log(), "Marketo skipped a value", "code "+code)
		}
	}
}
