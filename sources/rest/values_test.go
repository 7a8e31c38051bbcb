package rest_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

func TestNoNumberIsRounded(t *testing.T) {
	x := newTrial(t, 0).always(`[{"id": 9007199254740993, "v": 0.1}, {"id": 9007199254740992, "v": 1234567890.123456789012},
		{"id": 18446744073709551615, "v": 1e400}, {"id": 18446744073709551614, "v": -9223372036854775808}]`)
	x.declare("path: /x").MustSync()
	x.WantRows("shop_orders", []enginetest.Row{
		{"id": int64(9007199254740993), "v": 0.1}, {"id": int64(9007199254740992), "v": "1234567890.123456789012"},
		{"id": "18446744073709551615", "v": "1e400"}, {"id": "18446744073709551614", "v": int64(-9223372036854775808)},
	})
}

func TestNamesThatLookAlikeStayApart(t *testing.T) {
	x := newTrial(t, 0).always(`[{"id": "a", "ID": 1, "userId": 2, "user_id": 3, "_deleted_at": 4, "_as_of": 5, "": 6}, {"id": "A", "gone": 7}, {"id": "a "}]`)
	x.declare("path: /x").MustSync()
	columns, rows := enginetest.Query(t, x.Path, "SELECT * FROM shop_orders WHERE _deleted_at IS NULL ORDER BY id = 'a' DESC")
	var sum int64
	for _, v := range rows[0] {
		n, _ := v.(int64)
		sum += n
	}
	if len(rows) != 3 || sum != 21 {
		t.Errorf("%v has %v", columns, rows)
	}
	x.always(`[{"id": "a"}, {"id": "A", "gone": null}, {"id": "a "}]`).MustSync()
	x.WantRows("shop_orders", []enginetest.Row{{"id": "a"}, {"id": "A"}, {"id": "a "}})
}

func TestTextInAnotherCharsetIsConverted(t *testing.T) {
	x := newTrial(t, 0).answer(func(w http.ResponseWriter, _ *http.Request) string {
		w.Header().Set("Content-Type", "application/json; charset=ISO-8859-1")
		return "[{\"id\": 1, \"v\": \"Zo\xeb\"}, {\"id\": 2, \"v\": \"mislabelled Zoë\"}]"
	})
	x.declare("path: /x").MustSync()
	x.WantRows("shop_orders", []enginetest.Row{{"id": int64(1), "v": "Zoë"}, {"id": int64(2), "v": "mislabelled Zoë"}})
}

func TestSecretsThatComeBackAreNotKept(t *testing.T) {
	for name, keys := range map[string][2]string{
		"a key as the name": {"", "auth: {type: basic, username: s3cret-key, password: X}"},
		"in a body":         {", body: {login: {apiKey: s3cret-key}}", ""},
		"in a record":       {"", "auth: {type: query, param: k, value: 's3cret key/+'}"},
	} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				if user, _, basic := r.BasicAuth(); basic {
					w.WriteHeader(http.StatusUnauthorized)
					return "unknown key " + user
				}
				return fmt.Sprintf(`[{"id": 1, "self": %q}]`, r.URL)
			})
			said := fmt.Sprint(x.declare("path: /x"+keys[0], keys[1]).Sync(), x.Log())
			files, _ := filepath.Glob(x.Path + "*")
			for _, file := range files {
				if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("s3cret")) {
					t.Errorf("%s holds the secret", file)
				}
			}
			if strings.Contains(said, "s3cret") || len(x.requests) == 0 {
				t.Errorf("after %d calls it said %s", len(x.requests), said)
			}
		})
	}
}

func (x *trial) declareNotes(notes string) *trial {
	x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, resources: {orders: {path: /orders, key: id}, notes: {parent: orders, key: n, %s}}}}", x.url, notes))
	return x
}

func TestChildrenOfOddParents(t *testing.T) {
	x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
		if r.URL.Path == "/orders" {
			return `[{"id": 1, "o": {"ref": ".."}}, {"id": "01", "o": {"ref": "50% é#{id}"}}, {"id": 1.5, "o": {"ref": 18446744073709551615}}, {"id": "<a>", "o": {"ref": true}}, {"id": 5}]`
		}
		return fmt.Sprintf(`[{"n": 1, "orders_id": "its own", "at": %q}]`, r.URL.EscapedPath())
	})
	for range 2 {
		x.declareNotes("path: '/n/{o.ref}'").MustSync()
		var want []enginetest.Row
		for id, at := range map[any]string{int64(1): "%2E%2E", "01": "50%25%20%C3%A9%23%7Bid%7D", 1.5: "18446744073709551615", "<a>": "true"} {
			want = append(want, enginetest.Row{"orders.id": id, "n": int64(1), "orders_id": "its own", "at": "/n/" + at})
		}
		x.WantRows("shop_notes", want)
	}
	enginetest.WantWords(t, x.Log(), "some parents are skipped")
}

func TestAServerThatIgnoresTheParentGetsAWarning(t *testing.T) {
	x := newTrial(t, 0).always(`[{"id": 1, "n": 1}, {"id": 2, "n": 2}, {"id": 3, "n": 3}]`)
	x.declareNotes("path: /notes, params: {ordr: '{id}'}").MustSync()
	enginetest.WantWords(t, x.Log(), "WARN", "the same notes")
}
