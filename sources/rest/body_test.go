package rest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"testing"

	"tapdeck/sync/enginetest"
)

func (x *trial) labelled(header, value, body string) *trial {
	return x.answer(func(w http.ResponseWriter, _ *http.Request) string {
		w.Header().Set(header, value)
		return body
	})
}

func (x *trial) keyedBy(key string) *trial {
	x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, resources: {orders: {path: /x, key: %s}}}}", x.url, key))
	return x
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestEveryShapeOfReplyGivesTheSameRow(t *testing.T) {
	const record, typed = `{"id": 1, "total": 300, "error": null}`, "Content-Type"
	for name, c := range map[string]struct{ keys, header, value, body string }{
		"one line":          {"", typed, "application/x-ndjson", record + "\n"},
		"one record":        {"", typed, "application/json", record},
		"one at the path":   {", records: order.list", typed, "application/json", `{"order": {"list": ` + record + `}}`},
		"columns":           {", records: '$.results[0].series[*].values'", typed, "application/json", `{"results": [{"series": [{"columns": ["id", "total"], "values": [[1, 300]]}]}]}`},
		"gzip as asked for": {", headers: {Accept-Encoding: 'gzip, br'}", "Content-Encoding", "gzip", gzipped("[" + record + "]")},
		"a gzip file":       {"", typed, "application/gzip", gzipped(record + "\n" + record + "\n")},
	} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 0).labelled(c.header, c.value, c.body)
			x.declare("path: /x" + c.keys).MustSync()
			x.WantRows("shop_orders", []enginetest.Row{{"id": int64(1), "total": int64(300)}})
		})
	}
}

func TestAWrapperWithAnIdIsNoRecord(t *testing.T) {
	for body, words := range map[string]string{
		`{"id": "search-1", "found": [{"id": 1}, {"id": 2}]}`:  "found",
		`{"id": "search-1", "items": []}`:                      "items",
		`{"id": "search-1", "data": {"orders": [{"id": 1}]}}`:  "data.orders",
		`{"id": "call-1", "error": "no such shop"}`:            "error",
		`{"id": "q", "columns": ["id"], "values": [[1], [2]]}`: "records",
	} {
		t.Run(words, func(t *testing.T) { newTrial(t, 0).always(body).declare("path: /x").wantFailure(words) })
	}
}

func TestKeysThatDifferStayDifferent(t *testing.T) {
	x := newTrial(t, 0).always(`[{"ad": 1, "act": null}, {"ad": 1, "act": ""}, {"ad": 1, "act": "null"}, {"ad": 2}, {"ad": "1", "act": 0}, {"ad": 1, "act": 0},
		{"ad": 1, "act": "\ud800"}, {"ad": 1, "act": "\ud801"}, {"ad": 1, "act": "a\u0000b"}, {"ad": 1, "act": "a\u0000c"}, {"ad": 1, "act": "007"}, {"ad": 1, "act": "7"},
		{"ad": 1, "act": 0.30000000000000004}, {"ad": 1, "act": 0.3}, {"ad": 1, "act": [1]}, {"ad": 1, "act": {"a": 1}}, {"ad": "1,2", "act": "3"}, {"ad": "1", "act": "2,3"}]`)
	for range 2 {
		x.keyedBy("[ad, act]").MustSync()
		_, rows := enginetest.Query(t, x.Path, "SELECT count(*), sum(act = '(null)'), (SELECT count(*) FROM shop_orders_versions) FROM shop_orders")
		if got := fmt.Sprint(rows); got != "[[18 2 0]]" {
			t.Errorf("rows, nulls and versions are %s", got)
		}
	}
}

func TestAKeyThatWouldLoseARecordIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ body, words string }{
		"1 and 1.0":        {`[{"ad": 1, "act": 1, "n": 1}, {"ad": 1.0, "act": 1, "n": 2}]`, "does not tell records apart"},
		"1 and true":       {`[{"ad": 1, "act": 1}, {"ad": 1, "act": true}]`, "does not tell records apart"},
		"an escape":        {`[{"ad": 1, "act": "a", "n": 1}, {"ad": 1, "act": "\u0061", "n": 2}]`, "does not tell records apart"},
		"all of it null":   {`[{"ad": 1, "act": 1}, {"ad": null, "act": null}]`, "lacks or has as null"},
		"a misspelt field": {`[{"ad": 1, "acts": 1}, {"ad": 2, "acts": 1}]`, "did you mean acts"},
	} {
		t.Run(name, func(t *testing.T) { newTrial(t, 0).always(c.body).keyedBy("[ad, act]").wantFailure(c.words) })
	}
}
