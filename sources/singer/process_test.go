//go:build unix

package singer_test

import (
	"fmt"
	"strings"
	"testing"

	"tapdeck/sources/singer"
	"tapdeck/sync/enginetest"
)

const shop = `{"streams": [
  {"stream": "Users", "key_properties": ["id"], "schema": {"properties": {"id": {}, "at": {}, "Name": {}, "bio": {}}},
   "metadata": [{"breadcrumb": [], "metadata": {"valid-replication-keys": ["at"]}}]},
  {"stream": "plain", "schema": {"properties": {"n": {}}}},
  {"stream": "forced", "replication_key": "n", "metadata": [{"breadcrumb": [], "metadata": {"forced-replication-method": "FULL_TABLE"}}]}]}`

func newShop(t *testing.T, keys string) desk {
	d := newDesk(t, keys, users, user(1), `{"type":"STATE","value":1}`)
	d.write("discovered", shop)
	return d
}

func TestReplicationIsCompletedOrChosen(t *testing.T) {
	for keys, want := range map[string]string{
		"":                              "INCREMENTAL at,FULL_TABLE <nil>,FULL_TABLE <nil>",
		"replication_method: log_based": "LOG_BASED <nil>,LOG_BASED <nil>,FULL_TABLE <nil>",
		"replication_method: {USERS: full_table}, replication_key: {plain: N}": "FULL_TABLE <nil>,INCREMENTAL n,FULL_TABLE <nil>",
	} {
		d := newShop(t, keys)
		d.MustSync()
		given, _ := singer.ReadCatalog(strings.NewReader(d.read("given--catalog")))
		var got []string
		for _, e := range given.Streams {
			got = append(got, fmt.Sprintf("%v %v", e.Metadata[0].Metadata["replication-method"], e.Metadata[0].Metadata["replication-key"]))
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s: %q", keys, got)
		}
	}
	newShop(t, "replication_method: {forced: incremental}").WantFailure("only as FULL_TABLE")
	newShop(t, "replication_method: {plain: incremental}").WantFailure("replication_key")
}

func TestFieldsAreChosenAndWideningReadsAgain(t *testing.T) {
	d := newShop(t, "fields: {users: [name]}")
	d.MustSync()
	given, _ := singer.ReadCatalog(strings.NewReader(d.read("given--catalog")))
	if got := fmt.Sprint(given.Streams[0].Fields()); got != "map[Name:true at:true bio:false id:true]" || strings.Contains(d.Log(), "again from its start") {
		t.Error(got, d.Log())
	}
	for _, c := range []struct{ keys, why string }{{"", `lack "bio"`}, {"replication_key: {users: id}", "its replication has changed"}} {
		d.Configure("sources: {app: {type: singer, command: [sh, tap.sh], " + c.keys + "}}")
		d.wantState("")
		enginetest.WantWords(t, d.Log(), c.why)
		d.wantState("1")
	}
	newShop(t, "fields: {users: [namr]}").WantFailure("did you mean Name?")
	newShop(t, "fields: {usres: [name]}").WantFailure("did you mean Users?")
}

func TestASilentTapIsStoppedAndItsRowsKept(t *testing.T) {
	enginetest.Slow(t)
	for after, want := range map[string]string{"sleep 1000": "has been silent for 500ms", "exec >&-; while :; do echo busy >&2; sleep 0.1; done": "closed its output"} {
		d := newShop(t, "request_timeout: 500ms")
		d.write("after", after)
		d.WantFailure(want, "request_timeout")
		d.Want("SELECT id FROM app_users", "[[1]]")
	}
}

func TestReferencesAreFollowed(t *testing.T) {
	d := newDesk(t, "", `{"type":"SCHEMA","stream":"Users","key_properties":["id"],"schema":{"allOf":[{"$ref":"#/$defs/row"},{"$ref":"#"}],"$defs":{`+
		`"a/b":{"$ref":"#/$defs/text"},"text":{"type":["null","string"]},"loop":{"$ref":"#/$defs/loop"},"row":{"properties":{"id":{"type":"integer"},`+
		`"at":{"allOf":[{"$ref":"#/$defs/a~1b"},{"format":"date-time"}]},"odd":{"$ref":"#/$defs/loop"}}}}}}`,
		`{"type":"RECORD","stream":"Users","record":{"id":1,"at":"2026-01-01T02:00:00+02:00","odd":"07"}}`)
	d.MustSync()
	d.Want("SELECT at, odd FROM app_users", "[[2026-01-01T00:00:00.000000Z 07]]")
}

func TestTheFailureNamesItsCause(t *testing.T) {
	enginetest.Slow(t)
	const traceback = "Traceback (most recent call last):\n  File \"t.py\", line 1\n    raise\n"
	for log, want := range map[string]string{
		traceback + "db.Error: FATAL: no\nsuch user\nINFO done":                                                     "db.Error: FATAL: no such user",
		traceback + "KeyError: 1\n\nDuring handling of the above exception, another:\n\n" + traceback + "Oops: two": "Oops: two (after KeyError: 1)",
		"ERROR " + strings.ReplaceAll(traceback, "\n", "\nERROR ") + "Oops: bad\nINFO bye":                          "Oops: bad",
		"the token has expired\nFor more information, see https://example.com/help":                                 "the token has expired",
		"TypeError: x is null\n    at main (t.js:1)\n\nNode.js v22.1.0":                                             "TypeError: x is null",
		"panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/t.go:1\nexit status 2":                           "panic: nil map",
		`{"level":"error","message":"no","exception":{"type":"Oops","message":"no"}}` + "\nINFO bye":                "Oops: no",
	} {
		d := newDesk(t, "")
		d.write("log", log)
		d.write("after", "cat log >&2; exit 1")
		d.WantFailure("(exit status 1): " + want)
	}
}

func TestMetricsBecomeRequests(t *testing.T) {
	d := newShop(t, "")
	d.write("log", `INFO METRIC: {"type":"timer","metric":"http_request_duration","value":0.25,"tags":{"endpoint":"https://me:hush-8@example.com/u?sig=hush-9","http_status_code":200}}`,
		`{"level":"info","message":"METRIC","metric_info":{"metric":"http_request_duration","value":1,"tags":{"stream":"Users","endpoint":"/u","http_status_code":429}}}`,
		`INFO METRIC: {"type":"counter","metric":"record_count","value":1}`)
	d.write("after", "cat log >&2")
	d.MustSync()
	d.Want("SELECT url, status FROM _requests ORDER BY status", "[[https://example.com/u?sig=REDACTED 200] [/u 429]]")
	if strings.Contains(d.Log(), "hush") {
		t.Error(d.Log())
	}
}
