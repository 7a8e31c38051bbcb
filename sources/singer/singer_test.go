//go:build unix

package singer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tapdeck/internal/clock"
	"tapdeck/sources/singer"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

// script is a tap that prints the files beside it, and keeps copies of those that it is given.
// The file named before, if there is one, runs ahead of the messages, and after behind them.
const script = `
while [ $# -gt 0 ]; do
  case $1 in
    --discover) exec cat discovered;;
    --config|--catalog|--properties|--state) cp "$2" "given$1"; flags="$flags $1"; shift;;
  esac
  shift
done
[ -f before ] && . ./before
cat messages
[ -f after ] && . ./after
exit 0
`

const discovered = `{"streams": [
  {"stream": "Users", "tap_stream_id": "db-Users", "table_name": "its own", "schema": {"properties": {"id": {"type": "integer"}, "blob": {}}},
   "metadata": [{"breadcrumb": [], "metadata": {"table-key-properties": ["id"], "row-count": 9007199254740993}},
                {"breadcrumb": ["properties", "blob"], "metadata": {"inclusion": "unsupported"}}]},
  {"stream": "clicks", "tap_stream_id": "clicks", "schema": {}}]}`

const users = `{"type":"SCHEMA","stream":"Users","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}`

func user(id int) string {
	return fmt.Sprintf(`{"type":"RECORD","stream":"Users","record":{"id":%d}}`, id)
}

type desk struct {
	*enginetest.Harness
	t *testing.T
}

func newDesk(t *testing.T, keys string, messages ...string) desk {
	d := desk{enginetest.New(t, clock.Real{}, singer.Connector), t}
	d.write("tap.sh", script)
	d.write("config.json", `{"api_tokens": ["hush-hush"], "private_key": "hush-1\nhush-2", "db": "pg://me:hush-3@host", "zone": "UTC"}`)
	d.write("discovered", discovered)
	d.write("messages", messages...)
	d.Configure("sources: {app: {type: singer, command: [sh, tap.sh, '; exit 9', --password, hush-4], config: config.json, " + keys + "}}")
	return d
}

func (d desk) write(name string, lines ...string) {
	if err := os.WriteFile(filepath.Join(filepath.Dir(d.Path), name), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d desk) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(filepath.Dir(d.Path), name))
	return strings.TrimSpace(string(content))
}

func TestSchemasBecomeTypedTables(t *testing.T) {
	d := newDesk(t, "",
		`{"type":"RECORD","stream":"clicks","record":{"n":1}}`,
		`{"type":"schema","stream":"Users","key_properties":"id","schema":{"properties":{"id":{"type":"integer"},"ok":{"type":["null","boolean"]},`+
			`"seen":{"anyOf":[{"type":"null"},{"type":"string","format":"date-time"}]},"score":{"type":["integer","number"]},"tags":{"type":"array"},"odd":{"type":["string","integer"]}}}}`,
		`{"record":{"id":1,"ok":true,"seen":"2026-01-01T02:00:00.5+02:00","score":1.5,"tags":[{"a":1}],"odd":"7"},"stream":"Users","type":"Record"}`+"\r",
		"", `{"type":"ACTIVATE_VERSION","stream":"Users","version":2}`,
		`{"type":"SCHEMA","stream":"Users","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"},"newField":{"type":"string"}}}}`,
		`{"type":"RECORD","stream":"Users","record":{"id":9007199254740993,"newField":"007","odd":7,"undeclared":2}}`)
	d.MustSync()
	d.Want("SELECT id, ok, seen, score, tags, quote(odd), new_field, undeclared FROM app_users",
		`[[1 1 2026-01-01T00:00:00.500000Z 1.5 [{"a":1}] '7' <nil> <nil>] [9007199254740993 <nil> <nil> <nil> <nil> 7 007 2]]`)
	d.write("messages", user(1), `{"type":"RECORD","stream":"clicks","record":{"n":2}}`)
	d.MustSync()
	d.Want("SELECT (SELECT count(*) FROM app_users), count(*) FROM app_clicks", "[[2 1]]")
	if status := d.Status("app_clicks"); status.State != sync.Done || status.Rows != 1 {
		t.Errorf("status: %+v", status)
	}
}

func TestTheCatalogSelectsStreamsAndFieldsAndKeepsTheRest(t *testing.T) {
	d := newDesk(t, "streams: users", users, user(1), `{"type":"RECORD","stream":"clicks","record":{"n":1}}`)
	d.MustSync()
	given, err := singer.ReadCatalog(strings.NewReader(d.read("given--catalog")))
	if err != nil || !given.Streams[0].Selected() || given.Streams[1].Selected() {
		t.Fatalf("%s: %v", d.read("given--catalog"), err)
	}
	enginetest.WantWords(t, d.read("given--catalog"), `"table_name":"its own"`, "9007199254740993", `"id"],"metadata":{"selected":true}`, `"metadata":{"inclusion":"unsupported"}`)
	d.Want("SELECT count(*) FROM sqlite_schema WHERE name = 'app_clicks'", "[[0]]")
	if d.read("given--config") != d.read("config.json") || d.read("given--state") != "" {
		t.Error("the config was changed, or a state was made up")
	}
	newDesk(t, "streams: usres").WantFailure("did you mean users?")

	d = newDesk(t, "catalog: mine.json", users, user(1), `{"type":"RECORD","stream":"clicks","record":{"n":1}}`)
	d.write("mine.json", "\ufeff"+strings.Replace(discovered, `"schema": {}`, `"schema": {"selected": true}`, 1))
	d.MustSync()
	d.Want("SELECT DISTINCT table_name FROM _columns", "[[app_clicks]]")
}

func TestOlderTapsAreServedToo(t *testing.T) {
	for _, withCatalog := range []string{"echo 'error: unrecognized arguments: --catalog' >&2; exit 2", "exit 0", `echo '{"type":"STATE","value":{}}'; exit 0`} {
		d := newDesk(t, "", users, user(1))
		d.write("before", `case $flags in *--catalog*) `+withCatalog+`;; esac`)
		d.MustSync()
		d.Want("SELECT id FROM app_users", "[[1]]")
	}
	d := newDesk(t, "", users, user(1))
	d.write("discovered", users, user(1))
	d.MustSync()
	d.Want("SELECT id FROM app_users", "[[1]]")
	if d.read("given--catalog") != "" {
		t.Error("a tap without discovery was given a catalog")
	}
}

func TestAFailureKeepsWhatCameBeforeAndResumesFromItsState(t *testing.T) {
	enginetest.Slow(t)
	const state = `{"z":9007199254740993,"a":[1.50,"é"]}`
	for _, c := range []struct{ last, after, want string }{
		{"Traceback:", "", "line 5 of the tap's output is not a JSON object"},
		{`{"type":"RECORD","stream":"Users","record":{}}`, "", "line 5 of the tap's output has a record"},
		{`{"type":"RECORD","stream":"Users","record":{"id":3,"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}}", "", "200 levels"},
		{"", "yes | tr -d '\\n'", "line 6 of the tap's output is past the limit of 16 MB"},
		{"", `printf '{"type":'; echo 'CRITICAL token hush-hush expired' >&2; cat config.json >&2; echo hush-2 hush-4 >&2; exit 1`, "(exit status 1): token REDACTED expired"},
	} {
		d := newDesk(t, "", users, user(1), `{"type":"STATE","value":`+state+"}", user(2), c.last)
		d.write("after", c.after)
		d.WantFailure("app_users", c.want)
		d.Want("SELECT id FROM app_users", "[[1] [2]]")
		d.write("after", "")
		d.write("messages", users)
		d.MustSync()
		if d.read("given--state") != state || strings.Contains(d.Log(), "hush") {
			t.Errorf("the tap was given %s; log:\n%s", d.read("given--state"), d.Log())
		}
	}
}

func TestAStateIsNeverSavedBeforeItsRecords(t *testing.T) {
	messages := []string{users}
	for id := 1; id <= 3000; id++ {
		messages = append(messages, user(id), fmt.Sprintf(`{"type":"STATE","value":{"id":%d}}`, id))
	}
	d := newDesk(t, "", messages...)
	d.SyncWithStops(func() {
		var saved struct {
			Flights []struct{ Position struct{ ID int } }
		}
		for _, row := range d.Query("SELECT state FROM _bookmarks") {
			if err := json.Unmarshal(fmt.Append(nil, row[0]), &saved); err != nil {
				t.Fatal(err)
			}
		}
		for _, f := range saved.Flights {
			d.Want(fmt.Sprint("SELECT count(*) FROM app_users WHERE id <= ", f.Position.ID), fmt.Sprintf("[[%d]]", f.Position.ID))
		}
	})
	d.Want("SELECT count(*) FROM app_users", "[[3000]]")

	enginetest.Query(t, d.Path, "DROP TABLE app_users")
	d.write("given--state")
	d.MustSync()
	if d.read("given--state") != "" {
		t.Error("the state outlived the table that it describes")
	}
}

func TestAPauseOfOneStreamEndsTheProcessAndItsChildren(t *testing.T) {
	enginetest.Slow(t)
	d := newDesk(t, "", users, user(1), `{"type":"RECORD","stream":"clicks","record":{"n":1}}`)
	d.write("after", `echo 'WARNING slow' >&2; trap '' TERM; sleep 1000 & echo $! > child; wait`)
	d.Options.Continuous = true
	ctx, quit := context.WithCancel(t.Context())
	defer quit()
	engine, _ := d.Start(ctx)
	enginetest.Eventually(t, "both streams show", func() bool {
		return enginetest.StreamIn(engine.Snapshot(), "app_clicks").Rows == 1 && d.read("child") != ""
	})
	engine.Pause("app_users")
	if other := enginetest.StreamIn(engine.Snapshot(), "app_clicks"); other.State != sync.Paused || !other.Shared {
		t.Errorf("the other stream is %+v", other)
	}
	child, _ := strconv.Atoi(d.read("child"))
	enginetest.Eventually(t, "the child is gone", func() bool {
		// Where nothing reaps orphans, it stays as a zombie.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
		return syscall.Kill(child, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
	enginetest.WantWords(t, d.Log(), "WARN", "tap: slow")
}

func record(stream string, id int) string {
	return fmt.Sprintf(`{"type":"RECORD","stream":%q,"record":{"id":%d}}`, stream, id)
}

func TestNoFailureIsHiddenOrRepeatedForEver(t *testing.T) {
	d := newDesk(t, "")
	d.write("before", `case $flags in *--catalog*) echo 'sync(config, catalog)' >&2; echo 'CRITICAL 401' >&2; exit 1;; esac`)
	d.WantFailure("401")

	d = newDesk(t, "", users, user(1))
	d.MustSync()
	d.write("messages", record("clicks", 1), strings.Replace(users, `["id"]`, `["other"]`, 1))
	d.WantFailure("the key of app_users")
}

func TestStreamsWithLikeNamesKeepTablesOfTheirOwn(t *testing.T) {
	const twins = `{"streams": [{"stream": "users", "tap_stream_id": "eu-users"}, {"stream": "users", "tap_stream_id": "us-users"}]}`
	d := newDesk(t, "", record("eu-users", 1), record("us-users", 2), record("a_b", 3))
	d.write("discovered", twins)
	d.MustSync()
	d.write("messages", record("AB", 4), record("A-B", 5), record("a_b", 6))
	d.MustSync()
	d.Want("SELECT (SELECT id FROM app_eu_users), (SELECT id FROM app_us_users), (SELECT sum(id) FROM app_a_b), id FROM app_a_b_2", "[[1 2 9 5]]")
	d.write("messages", record("users", 7))
	d.WantFailure("would mix")

	d = newDesk(t, "streams: us_users", record("users", 7))
	d.write("discovered", twins)
	d.MustSync()
	d.Want("SELECT id FROM app_us_users", "[[7]]")
}

func TestRecordsThatComeUnaskedAreNotLostInSilence(t *testing.T) {
	d := newDesk(t, "streams: users", users, user(1), record("clicks", 1), `{"type":"STATE","value":1}`)
	d.MustSync()
	d.Configure("sources: {app: {type: singer, command: [sh, tap.sh], streams: clicks}}")
	d.write("messages", users, user(2), `{"type":"RECORD","stream":"Users","record":{"id":9223372036854775813}}`, record("clicks", 2))
	d.MustSync()
	d.Want("SELECT id FROM app_users", "[[1] [2] [9223372036854775813]]")
	enginetest.WantWords(t, d.Log(), `reading "clicks" again from its start`)
}

func TestADetachedHelperDoesNotHoldUpTheEnd(t *testing.T) {
	enginetest.Slow(t)
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	d := newDesk(t, "", users, user(1))
	d.write("after", "setsid sh -c 'echo $$ > child; exec sleep 1000' & until [ -s child ]; do :; done")
	d.MustSync()
	child, _ := strconv.Atoi(d.read("child"))
	if child == 0 || syscall.Kill(child, syscall.SIGKILL) != nil {
		t.Error("the helper was not running")
	}
	d.Want("SELECT id FROM app_users", "[[1]]")
}
