package marketo_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

const customKeys = "start_date: 6d, streams: custom_*"

// manyRecords has synced a custom object of two lookups' worth of records.
func manyRecords(t *testing.T) (*account, *sim.CustomObject) {
	data := sim.Generate(days(5))
	object := &data.CustomObjects[0]
	first := object.Rows[0]
	object.Rows = nil
	for i := range 600 {
		record := maps.Clone(first.Record)
		record["marketoGUID"] = fmt.Sprintf("g%03d", i)
		object.Rows = append(object.Rows, sim.Row{Record: record, Changed: first.Changed})
	}
	a := newAccount(t, sim.Options{}, data, customKeys)
	a.clock.Advance(3 * time.Hour)
	a.MustSync()
	return a, object
}

// skipping answers one key with a skip in place of its record.
func skipping(a *account, key, reasons string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		a.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		var body struct {
			Success bool              `json:"success"`
			Result  []json.RawMessage `json:"result"`
		}
		_ = json.Unmarshal(reply.Body.Bytes(), &body)
		at := slices.IndexFunc(body.Result, func(record json.RawMessage) bool { return strings.Contains(string(record), `"`+key+`"`) })
		if at < 0 {
			_, _ = reply.Body.WriteTo(w)
			return
		}
		body.Result[at] = fmt.Appendf(nil, `{"seq":%d,"marketoGUID":%q,"status":"skipped","reasons":%s}`, at, key, reasons)
		w.Header().Del("Content-Length")
		_ = json.NewEncoder(w).Encode(body)
	}
}

func TestASkippedKeyIsADeletionOnlyIfItWasNotFoundAndHidesNoOther(t *testing.T) {
	enginetest.Slow(t)
	const (
		invalid = `[{"code":"1003","message":"no"}]`
		table   = "marketo_custom_product_licence_c"
	)
	for _, c := range []struct {
		reasons, log  string
		gone, deleted int
	}{
		{`[{"code":"1013","message":"Record not found"}]`, "", 10, 11},
		{invalid, "skipped 1 value of marketoGUID (code 1003", 10, 10},
		{"[]", "no reason given", 0, 0},
		{invalid, "accept-deletions", 330, 0},
	} {
		a, object := manyRecords(t)
		a.Edit(func(*sim.Data) { object.Rows = object.Rows[:600-c.gone] })
		a.behind(customKeys, skipping(a, "g000", c.reasons))
		a.clock.Advance(day)
		a.MustSync()
		a.Want("SELECT count(_deleted_at), (SELECT count(updated_at) FROM "+table+") FROM "+table+"_versions", fmt.Sprintf("[[%d %d]]", c.deleted, 600-c.deleted))
		enginetest.WantWords(t, a.Log(), c.log)
	}
}

func TestSkipsThatNameNoKeyCostFewCallsAndDeleteNothing(t *testing.T) {
	a, _ := manyRecords(t)
	var lookups atomic.Int64
	a.behind(customKeys, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "_c.json") {
			a.ServeHTTP(w, r)
			return
		}
		lookups.Add(1)
		w.Header().Set("Date", a.clock.Now().Format(http.TimeFormat))
		_, _ = fmt.Fprint(w, `{"success":true,"result":[{"status":"skipped","reasons":[{"code":"1003","message":"no"}]}]}`)
	})
	a.clock.Advance(day)
	a.MustSync()
	a.Want("SELECT count(_deleted_at) FROM marketo_custom_product_licence_c_versions", "[[0]]")
	enginetest.WantWords(t, a.Log(), "skips too many values", "deleted records are not noticed")
	if lookups.Load() > 210 {
		t.Errorf("%d lookups", lookups.Load())
	}
}
