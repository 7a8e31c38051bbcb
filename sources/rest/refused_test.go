package rest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/rest"
	"tapdeck/sync/enginetest"
)

// forge has 8 repos, each with 2 pages of a commit, each with a note. refuse has it answer a status for addresses that hold a text.
func forge(t *testing.T) (h *enginetest.Harness, refuse func(status int, text string)) {
	t.Parallel()
	type refusal struct {
		status int
		text   string
	}
	var refused atomic.Pointer[refusal]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", now.Format(http.TimeFormat))
		body := `[{"id":2}]`
		if no := refused.Load(); no != nil && strings.Contains(r.URL.String(), no.text) {
			http.Error(w, `{"message":"not this one"}`, no.status)
			return
		} else if r.URL.Path == "/repos" {
			body = `[{"id":1},{"id":2},{"id":3},{"id":4},{"id":5},{"id":6},{"id":7},{"id":8}]`
		} else if strings.HasSuffix(r.URL.String(), "/commits") {
			w.Header().Set("Link", "<"+r.URL.Path+`?page=2>; rel="next"`)
			body = `[{"id":1}]`
		}
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	h = enginetest.New(t, clocktest.New(now).SkipWaits(t, time.Hour), rest.Connector)
	h.Configure(fmt.Sprintf(`sources: {api: {type: rest, endpoint: %s, rate_limit: 999/1s, resources: {repos: {path: /repos, key: id},
		commits: {parent: repos, path: '/repos/{id}/commits', key: id}, notes: {parent: commits, path: '/notes/{repos.id}/{id}', key: id}}}}`, server.URL))
	return h, func(status int, text string) { refused.Store(&refusal{status, text}) }
}

const commitsAndNotes = "SELECT (SELECT count(*) FROM api_commits), (SELECT count(*) FROM api_notes)"

func TestARefusedParentStopsNoOtherAndLosesNoRow(t *testing.T) {
	for _, status := range []int{403, 404, 409, 422, 451} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			h, refuse := forge(t)
			refuse(status, "/repos/1/")
			h.MustSync()
			h.Want(commitsAndNotes, "[[14 14]]")
			enginetest.WantWords(t, h.Log(), fmt.Sprintf("no commits for 1 record of repos, such as 1 (HTTP %d)", status), "stored notes stay")
			refuse(status, "/repos/2/")
			h.MustSync()
			h.Want(commitsAndNotes, "[[16 16]]")
		})
	}
}

func TestARefusalOfEveryParentFails(t *testing.T) {
	h, refuse := forge(t)
	refuse(403, "/commits")
	for range 2 {
		enginetest.WantWords(t, fmt.Sprint(h.Sync()), "all 8 parents were refused", "HTTP 403")
	}
}

func TestARefusedLaterPageFailsTheStreamAfterTheOtherParents(t *testing.T) {
	h, refuse := forge(t)
	refuse(422, "/repos/2/commits?")
	for range 2 {
		enginetest.WantWords(t, fmt.Sprint(h.Sync()), "api_commits", "HTTP 422")
		h.Want("SELECT count(*) FROM api_commits", "[[15]]")
	}
	refuse(422, "nothing")
	h.MustSync()
	h.Want(commitsAndNotes, "[[16 16]]")
}

func TestParentsRefusedWhileAllAccessWasLostAreAskedForAgain(t *testing.T) {
	x, asked := newTrial(t, 30), 0
	x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, streams: notes, resources: {orders: {key: id, %s}, notes: {parent: orders, key: n, path: '/orders/{name}/notes'}}}}", x.url, byPage))
	x.before = func(w http.ResponseWriter, _ *http.Request) bool {
		asked++
		if asked > 20 {
			http.Error(w, "no", http.StatusForbidden)
		}
		return asked > 20
	}
	enginetest.WantWords(t, fmt.Sprint(x.Sync()), "HTTP 403")
	x.edit(func() { x.before = nil })
	x.MustSync()
	x.WantRows("shop_notes", x.notes())
}
