package marketo_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// dispensable are the endpoints that a config must be able to do without, unless it names a stream of theirs.
var dispensable = regexp.MustCompile(`last7days|^/rest/v1/(activities|leads|customobjects/\w+)\.json|^/rest/v1/(companies|opportunities|salespersons)|^/rest/asset/(v2/|v1/program/)`)

func TestEveryWayOfLackingAnEndpointIsOnlyAWarning(t *testing.T) {
	enginetest.Slow(t)
	refusal := func(code string) string {
		return fmt.Sprintf(`{"success":false,"errors":[{"code":%q,"message":"No"}]}`, code)
	}
	for _, answer := range []struct {
		status int
		body   string
	}{
		{404, "<html>Not found</html>"}, {403, "Forbidden"}, {401, ""}, {400, "{}"}, {405, ""}, {404, refusal("610")},
		{200, refusal("603")}, {200, refusal("605")}, {200, refusal("610")}, {200, refusal("702")}, {200, refusal("1003")}, {200, refusal("1013")},
	} {
		t.Run(fmt.Sprint(answer), func(t *testing.T) {
			t.Parallel()
			data := plainDays(3)
			a := newAccount(t, sim.Options{NoActivityFields: true}, data, "streams: leads")
			a.behind("start_date: 4d, streams: '*'", func(w http.ResponseWriter, r *http.Request) {
				if !dispensable.MatchString(r.URL.Path) {
					a.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Date", a.clock.Now().Format(http.TimeFormat))
				w.WriteHeader(answer.status)
				_, _ = fmt.Fprint(w, answer.body)
			})
			a.MergeLeads(data.Leads[0].Record["id"].(int64), data.Leads[1].Record["id"].(int64))
			for range 2 {
				a.clock.Advance(day)
				for _, estimate := range a.Estimate() {
					if estimate.Err != nil {
						t.Errorf("%s has no estimate: %v", estimate.Stream, estimate.Err)
					}
				}
				a.MustSync()
			}
			a.wantExact("custom_product_licence_c", "programs", "list_members")
			enginetest.WantWords(t, a.Log(), "companies is not read", "deleted records are not noticed")
		})
	}
}

func TestAWildcardDoesWithoutLookupsThatFindNothing(t *testing.T) {
	a := small(t, sim.Options{}, "'compan*'")
	a.MustSync()
	a.Inject(code("v1/companies.json", "1013", "Object not found", sim.Always))
	a.clock.Advance(day)
	a.MustSync()
	a.wantExact("companies")
	enginetest.WantWords(t, a.Log(), "companies is not read")
	a.set("streams: companies")
	a.WantFailure("code 1013")
}
