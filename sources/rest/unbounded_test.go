package rest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestAWholeReadBringsRecordsThatNoBoundLetsIn(t *testing.T) {
	for filter, bare := range map[string]string{
		`at ge {cursor.from}`:                                   ``,
		`gte.{cursor.from}`:                                     ``,
		`ok eq 1 and at gt datetime'{cursor.from}'`:             `ok eq 1`,
		`(at ge {cursor.from}) and (a eq 1 or b eq 2)`:          `(a eq 1 or b eq 2)`,
		`p = X AND at >= "{cursor.from}" ORDER BY id`:           `p = X ORDER BY id`,
		`SELECT Id FROM A WHERE at > {cursor.from} ORDER BY Id`: `SELECT Id FROM A ORDER BY Id`,
		`SELECT Id FROM A WHERE at > {cursor.from} AND b = 1`:   `SELECT Id FROM A WHERE b = 1`,
	} {
		t.Run(filter, func(t *testing.T) {
			const dated = `{"id": 1, "at": "2020-01-01T00:00:00Z"}`
			last := ""
			x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
				if last = r.URL.Query().Get("q"); last == bare {
					return `[` + dated + `, {"id": 2, "at": null}, {"id": 3, "at": "1960-01-01T00:00:00Z"}]`
				}
				return `[` + dated + `]`
			})
			x.declare(fmt.Sprintf("path: /x, params: {q: %q}, cursor: {field: at}", filter)).MustSync()
			x.wantIDs("1 2 3")
			x.clock.Advance(time.Hour)
			x.MustSync()
			x.wantIDs("1 2 3")
			if !strings.Contains(last, "2019-12-31") {
				t.Errorf("the second pass asked for %q", last)
			}
		})
	}
}

func TestARecordFromTheFutureHidesNoMisreadBound(t *testing.T) {
	for name, known := range map[string][]order{"alone": nil, "among others": {{2, now.Add(-time.Hour), "open"}}} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 0)
			x.orders, x.noTotal = append([]order{{1, now.Add(400 * day), "open"}}, known...), true
			x.before = func(_ http.ResponseWriter, r *http.Request) bool {
				query := r.URL.Query()
				if bound, err := time.Parse(time.RFC3339, query.Get("since")); err == nil {
					query.Set("since", bound.Add(7*time.Hour).Format(time.RFC3339))
				}
				r.URL.RawQuery = query.Encode()
				return false
			}
			x.declare(byPage + ", " + changes).wantExact(true)
			x.clock.Advance(day)
			x.edit(func() {
				x.orders = append(x.orders, order{3, now.Add(time.Hour), "open"}, order{4, now.Add(20 * time.Hour), "open"})
			})
			x.wantExact(true)
		})
	}
}

func TestAFilterIsSentHoweverTheServerAsksForIt(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusForbidden, http.StatusNotFound} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				if !r.URL.Query().Has("q") {
					w.WriteHeader(status)
					return `{"error": "q is required"}`
				}
				return `[{"id": 1, "at": "2020-01-01T00:00:00Z"}]`
			})
			x.declare("path: /x, params: {q: 'at ge {cursor.from}'}, cursor: {field: at}").MustSync()
			x.wantIDs("1")
		})
	}
}

func TestAFilterInMillisecondsIsNotSentSeconds(t *testing.T) {
	x := newTrial(t, 0)
	x.orders = []order{{1, now.Add(-9 * day), "open"}, {2, now.Add(-5 * day), "open"}}
	x.strict(`/x {"after":¤}`, time.RFC3339, "ms")
	x.declare("path: /x, paging: none, body: {after: '{cursor.from}'}, cursor: {field: at}").MustSync()
	x.clock.Advance(time.Hour)
	x.served = 0
	x.MustSync()
	if x.served != 1 {
		t.Errorf("the second pass read %d records, want only the latest", x.served)
	}
}
