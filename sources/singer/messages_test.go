//go:build unix

package singer_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sources/singer"
	"tapdeck/sync/enginetest"
)

const clicks = `{"type":"SCHEMA","stream":"clicks","key_properties":[],"schema":{"properties":{"id":{"type":"integer"}}}}`

// inBoth sends a script to a table with a key and one without: A2 activates version 2, 2:1 is its record 1, and S2 a state that names it.
func inBoth(script string) []string {
	lines := []string{users, clicks}
	for word := range strings.FieldsSeq(script) {
		for _, stream := range []string{"Users", "clicks"} {
			switch version, id, _ := strings.Cut(word, ":"); word[0] {
			case 'A':
				lines = append(lines, fmt.Sprintf(`{"type":"ACTIVATE_VERSION","stream":%q,"version":%s}`, stream, word[1:]))
			case 'S':
				lines = append(lines, `{"type":"STATE","value":{"version":`+word[1:]+`}}`)
			default:
				lines = append(lines, fmt.Sprintf(`{"type":"RECORD","stream":%q,"version":%s,"record":{"id":%s}}`, stream, version, id))
			}
		}
	}
	return lines
}

func (d desk) play(runs string) {
	for run := range strings.SplitSeq(runs, "|") {
		run, fails := strings.CutSuffix(run, "!")
		d.write("messages", inBoth(run)...)
		d.write("after")
		if fails {
			d.write("after", "exit 1")
			d.WantFailure("exit status 1")
		} else {
			d.MustSync()
		}
	}
}

func (d desk) wantIDs(from, ids string) {
	d.t.Helper()
	d.Want("SELECT group_concat(id, '') FROM (SELECT id FROM "+from+" ORDER BY id)", "[["+ids+"]]")
}

func TestOnlyACompleteVersionReplacesTheTable(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range []struct{ runs, live, keyless string }{
		{"1:1 1:2 1:3 A1|2:1 2:3 A2", "13", "13"},
		{"1:1 1:2 1:3 A1 2:1 2:3 A2", "13", "13"},
		{"A1 1:1 1:2 1:3 A1 A2 2:1 2:3 A2", "13", "13"},
		{"null:1 null:2 null:3 A1|null:1 null:3 A2", "13", "13"},
		{"A1 1:1 1:2|A2 2:1|A3 3:1 3:2", "12", "12"},
		{"A1 1:1 1:2 S1|A1 1:3|A1", "123", "123"},
		{"A1 1:1 1:2|A2 2:1 A2!", "12", "12"},
		{"1:1 1:2 1:3 A1|2:1 S2 2:3!|S2 2:3 A2", "13", "13"},
		{"1:1 1:2 A1|2:1 S2!|3:2!", "12", "12"},
		{"1:1 1:2 A1!|1:1 1:2 A1", "12", "12"},
		{"null:1 null:2 S7|A7 7:3", "123", "123"},
		{"null:1 null:2 S7|A8 8:1", "1", "1"},
	} {
		t.Run(c.runs, func(t *testing.T) {
			d := newDesk(t, "")
			d.play(c.runs)
			d.wantIDs("app_users WHERE _deleted_at IS NULL", c.live)
			d.wantIDs("app_clicks", c.keyless)
		})
	}
}

func TestAVersionThatLosesEverythingWaitsForTheUser(t *testing.T) {
	d := newDesk(t, "")
	d.play("1:1 1:2 A1|2:3 A2 S2")
	d.wantIDs("app_users WHERE _deleted_at IS NULL", "123")
	d.Options.AcceptDeletions = true
	d.write("messages")
	d.MustSync()
	d.wantIDs("app_users WHERE _deleted_at IS NULL", "3")
}

func TestARestartLeavesEachRowOnce(t *testing.T) {
	d := newDesk(t, "")
	d.play("null:1 null:2 null:2 null:3 S1")
	d.Options.RestartBackfill = true
	d.play("null:2 null:2 S1!")
	d.Options.RestartBackfill = false
	d.play("null:3 null:4")
	d.wantIDs("app_clicks", "12234")
}

func TestADeletionKeepsTheValues(t *testing.T) {
	row := func(fields string) string { return `{"type":"RECORD","stream":"Users","record":{` + fields + `}}` }
	const gone = `,"_sdc_deleted_at":"2026-03-01T02:00:00+02:00"`
	d := newDesk(t, "", users, row(`"id":1,"name":"kettle"`))
	d.MustSync()
	d.write("messages", users, row(`"id":1,"name":null`+gone), row(`"id":2`+gone), row(`"id":3,"name":"pot"`+gone), row(`"id":3`))
	d.MustSync()
	d.Want("SELECT id, name, _deleted_at FROM app_users", "[[3 <nil> <nil>]]")
	d.Want("SELECT id, name, _deleted_at FROM app_users_versions ORDER BY 1", "[[1 kettle 2026-03-01T00:00:00.000Z] [2 <nil> 2026-03-01T00:00:00.000Z]]")
	d.write("messages", users, user(1), user(3))
	d.MustSync()
	d.wantIDs("app_users WHERE _deleted_at IS NULL", "13")
	d.write("messages", strings.Replace(users, `["id"]`, `[]`, 1), user(1))
	d.WantFailure("declares no key")
}

func TestBatchFilesLoadOrKeepTheState(t *testing.T) {
	batch := func(format, address string) string {
		return fmt.Sprintf(`{"type":"BATCH","stream":"Users","encoding":{"format":%q},"manifest":[%q]}`, format, address)
	}
	d := newDesk(t, "", users, batch("jsonl", "file://a%20b.gz"), batch("jsonl", "plain"), `{"type":"ODD"}`, `{"type":"STATE","value":[1,NaN]}`)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(`{"id":1,"x":[-Infinity,"\"NaN"]}`))
	_ = w.Close()
	if err := os.WriteFile(filepath.Join(filepath.Dir(d.Path), "a b.gz"), zipped.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	d.write("plain", `{"id":2,"x":NaN}`)
	d.write("cut.gz", zipped.String()[:zipped.Len()-6])
	d.write("broken", `{"id":2} {`)
	d.MustSync()
	d.Want("SELECT id, x FROM app_users", `[[1 [null,"\"NaN"]] [2 <nil>]]`)
	enginetest.WantWords(t, d.Log(), "ODD", "NaN and Infinity")
	for message, want := range map[string]string{
		batch("parquet", "plain"): "parquet", batch("jsonl", "s3://bucket/a"): "remote", batch("jsonl", "gone"): "no such file",
		batch("jsonl", "cut.gz"): "cannot be read", batch("jsonl", "broken"): "line 1 of the batch file",
	} {
		d.write("messages", users, message, `{"type":"STATE","value":2}`)
		d.WantFailure(want)
	}
	d.write("messages", users)
	d.MustSync()
	enginetest.WantWords(t, d.read("given--state"), "[1,null]")
}

func TestABrokenBatchAppendsNothing(t *testing.T) {
	d := newDesk(t, "", clicks, `{"type":"BATCH","stream":"clicks","encoding":{"format":"jsonl"},"manifest":["a","b"]}`)
	d.write("a", `{"id":1}`)
	d.write("b", `{"id":2}`, `{"id":`)
	d.WantFailure("line 2 of the batch file")
	d.write("b", `{"id":2}`, `{"id":3}`)
	d.MustSync()
	d.wantIDs("app_clicks", "123")
}

func TestADeletionWithoutAKeyIsNoRow(t *testing.T) {
	row := func(fields string) string { return `{"type":"RECORD","stream":"clicks","record":{` + fields + `}}` }
	d := newDesk(t, "", clicks, row(`"id":1`), row(`"id":1,"_sdc_deleted_at":"2026-03-01T00:00:00Z"`))
	d.MustSync()
	d.Want("SELECT id, _deleted_at FROM app_clicks ORDER BY 2", "[[1 <nil>]]")
}

func TestACatalogMayHoldNaN(t *testing.T) {
	c, err := singer.ReadCatalog(strings.NewReader("{\"streams\":[\n" + `{"stream":"NaN","schema":{"default":NaN,"minimum":-Infinity}}]}`))
	if err != nil || len(c.Streams) != 1 || c.Streams[0].Name() != "NaN" {
		t.Fatalf("read %+v, %v", c, err)
	}
}

func TestAKeyMatchesThroughChangesOfType(t *testing.T) {
	send := func(d desk, kind string, ids ...string) {
		lines := []string{`{"type":"SCHEMA","stream":"t","key_properties":["id"],"schema":{"properties":{"id":{"type":` + kind + `}}}}`}
		for _, id := range ids {
			lines = append(lines, `{"type":"RECORD","stream":"t","record":{"id":`+id+`}}`)
		}
		d.write("messages", lines...)
		d.MustSync()
	}
	d := newDesk(t, "")
	send(d, `"string"`, `"1"`, `"a"`)
	send(d, `"integer"`, `1`, `2`)
	send(d, `"string"`, `"1"`)
	d.Want("SELECT quote(id) FROM app_t ORDER BY id", "[['1'] ['2'] ['a']]")

	d = newDesk(t, "")
	send(d, `["string","integer"]`, `"1"`, `1`)
	send(d, `"string"`, `"1"`)
	d.Want("SELECT quote(id) FROM app_t ORDER BY id", "[[1] ['1']]")
}

func TestAnEmptyVersionWaitsForTheUserWithoutAKeyToo(t *testing.T) {
	d := newDesk(t, "")
	d.play("1:1 1:2 A1|A2")
	d.wantIDs("app_clicks", "12")
	enginetest.WantWords(t, d.Log(), "kept 4 rows")
}

func TestAnAcceptanceOutlastsARestart(t *testing.T) {
	d := newDesk(t, "")
	d.play("1:1 1:2 A1|A2")
	d.Options.AcceptDeletions, d.Options.RestartBackfill = true, true
	d.play("A2")
	d.Want("SELECT count(_deleted_at) FROM app_users_versions", "[[2]]")
}
