package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/rest"
	"tapdeck/sync/enginetest"
)

// changingDeals has synced nine deals. use then changes them, the token and the config; the countries stay.
func changingDeals(t *testing.T) (h *enginetest.Harness, use func(deals []json.RawMessage, token, keys, more string)) {
	t.Parallel()
	var served atomic.Pointer[[]json.RawMessage]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", now.Format(http.TimeFormat))
		list := records(1, 5, `{"id":#,"name":"country #"}`)
		if r.URL.Path == "/deals" {
			list = *served.Load()
		}
		_ = json.NewEncoder(w).Encode(append([]json.RawMessage{}, list...))
	}))
	t.Cleanup(server.Close)
	h = enginetest.New(t, clocktest.New(now).SkipWaits(t, time.Hour), rest.Connector)
	use = func(deals []json.RawMessage, token, keys, more string) {
		served.Store(&deals)
		h.Configure(fmt.Sprintf(`sources: {api: {type: rest, endpoint: %s, headers: {Authorization: %s-token}, resources: {
			countries: {path: /countries, key: [id]}, deals: {path: /deals, %s}%s}}}`, server.URL, token, keys, more))
	}
	use(records(1, 9, `{"id":#,"name":"a#"}`), "first", "key: [id]", "")
	h.MustSync()
	return h, use
}

func TestAChangeThatCannotLeadElsewhereIsNotJudged(t *testing.T) {
	for _, c := range [][2]string{
		{"key: [id]", ", regions: {path: /regions, key: [id]}"},
		{"key: [id], params: {pageSize: 500}", ""},
		{"key: [id], params: {state: closed, created_after: 2020}", ""},
	} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			h, use := changingDeals(t)
			use(records(1, 9, `{"id":#,"name":"b#"}`), "first", c[0], c[1])
			h.MustSync()
			h.Want("SELECT name FROM api_deals WHERE id = 1", "[[b1]]")
		})
	}
}

func TestAListThatCouldNotBeComparedIsComparedLater(t *testing.T) {
	others := records(1, 9, `{"id":#,"name":"b#"}`)
	for keys, atFirst := range map[string][]json.RawMessage{"key: [id]": nil, "key: [name]": others} {
		t.Run(keys, func(t *testing.T) {
			h, use := changingDeals(t)
			use(atFirst, "second", keys, "")
			_ = h.Sync() // Another key fails the stream.
			use(others, "second", "key: [id]", "")
			wantOtherAccount(t, h)
		})
	}
}

func TestARotatedKeyWorksAfterAListWasEmptied(t *testing.T) {
	h, use := changingDeals(t)
	use(nil, "second", "key: [id]", "")
	h.MustSync()
	h.MustSync()
	use(records(10, 12, `{"id":#,"createdAt":"2026-03-20T12:30:00Z"}`), "second", "key: [id]", "")
	h.MustSync()
	h.Want("SELECT count(*) FROM api_deals", "[[12]]")
}
