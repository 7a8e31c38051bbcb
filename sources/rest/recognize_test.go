package rest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/rest"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

// records makes one for each number, with # in the pattern standing for it.
func records(from, to int, pattern string) (all []json.RawMessage) {
	for i := from; i <= to; i++ {
		all = append(all, json.RawMessage(strings.ReplaceAll(pattern, "#", strconv.Itoa(i))))
	}
	return all
}

// tenants serves the second list of deals to any request that has the word "second" in it, and the same countries to all.
func tenants(t *testing.T, first, second []json.RawMessage) (h *enginetest.Harness, use func(keys string)) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", now.Format(http.TimeFormat))
		list := first
		if strings.HasSuffix(r.URL.Path, "/countries") {
			list = records(1, 5, `{"id":#,"name":"country #"}`)
		} else if strings.Contains(fmt.Sprint(r.URL, r.Header), "second") {
			list = second
		}
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		from := min(max(page-1, 0)*10, len(list))
		_ = json.NewEncoder(w).Encode(append([]json.RawMessage{}, list[from:min(from+10, len(list))]...))
	}))
	t.Cleanup(server.Close)
	h = enginetest.New(t, clocktest.New(now).SkipWaits(t, time.Hour), rest.Connector)
	return h, func(keys string) {
		h.Configure(fmt.Sprintf(`sources: {api: {type: rest, endpoint: %s%s, resources: {
			countries: {path: /countries, key: [id], paging: none}, deals: {path: /deals, key: [id], paging: {style: page, first: 1}}}}}`, server.URL, keys))
	}
}

func wantOtherAccount(t *testing.T, h *enginetest.Harness) {
	t.Helper()
	const all = "SELECT * FROM api_deals ORDER BY id"
	_, before := enginetest.Query(t, h.Path, all)
	if incomplete, ok := errors.AsType[*sync.Incomplete](h.Sync()); !ok || !incomplete.Failed[0].Failure.OtherAccount {
		t.Fatalf("another account was not refused: %v", incomplete)
	}
	h.Want(all, fmt.Sprint(before))
}

func TestEveryWayToAnotherTenantIsRefused(t *testing.T) {
	for _, keys := range []string{"/second", ", params: {org: second}", ", headers: {X-Tenant: second}", ", auth: {type: query, param: key, value: second-key}"} {
		t.Run(keys, func(t *testing.T) {
			h, use := tenants(t, records(1, 12, `{"id":#,"name":"a#"}`), records(1, 11, `{"id":#,"name":"b#"}`))
			use("")
			h.MustSync()
			use(keys)
			wantOtherAccount(t, h)
			enginetest.Query(t, h.Path, "DELETE FROM _memory WHERE key = '_access'")
			wantOtherAccount(t, h)
			use("")
			h.MustSync()
			use(keys)
			h.Options.SameAccount = []string{"api"}
			h.MustSync()
			h.Want("SELECT name FROM api_deals WHERE id = 1", "[[b1]]")
		})
	}
}

func TestRecordsTellANewKeyFromAnotherAccount(t *testing.T) {
	enginetest.Slow(t)
	const plain, dated = `{"id":#,"name":"a#","state":"open"}`, `{"id":#,"name":"a#","createdAt":"2020-01-01T00:00:00Z"}`
	for name, c := range map[string]struct {
		first, second []json.RawMessage
		same          bool
	}{
		"all renamed":             {records(1, 30, dated), records(1, 30, `{"id":#,"name":"b#","createdAt":"2020-01-01T01:00:00+01:00"}`), true},
		"most renamed":            {records(1, 9, plain), append(records(1, 6, `{"id":#,"name":"b#"}`), records(7, 9, plain)...), true},
		"a bulk edit first":       {records(1, 60, plain), append(records(1, 40, `{"id":#,"name":"b#"}`), records(41, 60, plain)...), true},
		"nearly all edited":       {records(1, 60, plain), append(records(1, 56, `{"id":#,"name":"b#","updated":"2026-03-20T12:30:00Z"}`), records(57, 60, plain)...), true},
		"all closed":              {records(1, 30, plain), records(1, 30, `{"id":#,"name":"a#","state":"closed"}`), true},
		"pages of new ones":       {records(1, 9, plain), append(records(100, 250, plain), records(1, 9, plain)...), true},
		"moved on":                {records(1, 9, dated), records(10, 19, `{"id":#,"createdAt":"2026-03-20T12:30:00Z"}`), true},
		"new amounts":             {records(1, 9, `{"id":#,"sku":"s#","price":#.50}`), records(1, 9, `{"id":#,"sku":"s#","price":1#}`), true},
		"signed links":            {records(1, 9, `{"id":#,"url":"https://x/#?s=1"}`), records(1, 9, `{"id":#,"url":"https://x/#?s=2"}`), true},
		"all renamed since":       {records(1, 9, `{"id":#,"name":"a#","sku":"s#"}`), records(1, 9, `{"id":#,"name":"b#","sku":"s#","updated":"2026-03-20T12:30:00Z"}`), true},
		"a single other record":   {records(1, 9, plain), records(1, 1, `{"id":#,"name":"b#"}`), false},
		"other keys, just edited": {records(1, 9, dated), records(10, 19, `{"id":#,"createdAt":"2020-01-01T00:00:00Z","updated":"2026-03-20T12:30:00Z"}`), false},
		"created at other times":  {records(1, 9, dated), records(1, 9, `{"id":#,"name":"a#","createdAt":"2024-01-01T00:00:00Z"}`), false},
		"other emails":            {records(1, 9, `{"id":#,"name":"User #","email":"#@a"}`), records(1, 9, `{"id":#,"name":"User #","email":"#@b"}`), false},
		"another owner":           {records(1, 9, `{"id":#,"name":"#","org_id":7}`), records(1, 9, `{"id":#,"name":"#","org_id":8}`), false},
		"nested":                  {records(1, 9, `{"id":"#","attributes":{"title":"a#"}}`), records(1, 9, `{"id":"#","attributes":{"title":"b#"}}`), false},
		"edited earlier":          {records(1, 9, `{"id":#,"updated":"2025-01-01"}`), records(1, 9, `{"id":#,"updated":"2024-01-01"}`), false},
		"other keys":              {records(1, 9, `{"id":"a#"}`), records(1, 9, `{"id":"b#"}`), false},
		"one built-in record":     {append(records(0, 0, plain), records(1, 30, `{"id":"a#"}`)...), append(records(0, 0, plain), records(1, 30, `{"id":"b#"}`)...), false},
		"unusual fields":          {records(1, 9, `{"id":#,"memo":"a#","n":1}`), records(1, 9, `{"id":#,"memo":"b#","n":1}`), false},
	} {
		t.Run(name, func(t *testing.T) {
			h, use := tenants(t, c.first, c.second)
			use(", headers: {Authorization: Bearer first-token}")
			h.MustSync()
			use(", headers: {Authorization: Bearer second-token}")
			if c.same {
				h.MustSync()
			} else {
				wantOtherAccount(t, h)
			}
		})
	}
}
