package singer_test

import (
	"fmt"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// send runs a tap that sends one-digit ids to a table with a key and to one without, and then more lines. A "!" makes it fail.
func (d desk) send(ids string, more ...string) {
	d.t.Helper()
	ids, fails := strings.CutSuffix(ids, "!")
	lines := []string{users, clicks}
	for _, stream := range []string{"Users", "clicks"} {
		for _, id := range ids {
			lines = append(lines, record(stream, int(id-'0')))
		}
	}
	d.write("messages", append(lines, more...)...)
	d.write("after")
	if fails {
		d.write("after", "exit 1")
		d.WantFailure("exit status 1")
	} else {
		d.MustSync()
	}
}

func stateLine(value string) string { return `{"type":"STATE","value":` + value + `}` }

func (d desk) wantBoth(keyed, keyless string) {
	d.t.Helper()
	d.wantIDs("app_users", keyed)
	d.wantIDs("app_clicks", keyless)
}

func TestACompleteFullTableRunIsTheWholeTruth(t *testing.T) {
	enginetest.Slow(t)
	for _, state := range []string{`{}`, `{"bookmarks":{"clicks":{},"Users":{"version":17,"initial_full_table_complete":true}},"currently_syncing":null}`} {
		d := newDesk(t, "")
		d.send("12334", stateLine(state))
		d.send("12335", stateLine(state))
		d.wantBoth("1235", "12335")
		d.Want("SELECT id FROM app_users_versions WHERE _deleted_at IS NOT NULL", "[[4]]")
		d.send("16!", stateLine(state))
		d.wantBoth("12356", "12335")
		d.send("1236", stateLine(state))
		d.wantBoth("1236", "1236")
	}
}

func TestAFullTableRunThatLacksMuchWaitsForTheUser(t *testing.T) {
	d := newDesk(t, "")
	d.send("123456789")
	d.send("12")
	d.send("12")
	d.wantBoth("123456789", "123456789")
	d.Options.AcceptDeletions = true
	d.send("12")
	d.wantBoth("12", "12")
}

func TestARunThatResumesDeletesNothing(t *testing.T) {
	enginetest.Slow(t)
	for _, state := range []string{`{"offset":3}`, `{"bookmarks":{"db-Users":{"last_pk_fetched":{"id":3}},"clicks":{"page":2}}}`} {
		d := newDesk(t, "replication_method: FULL_TABLE")
		d.send("12345")
		d.send("123!", stateLine(state))
		d.send("45", stateLine(`{}`))
		d.wantBoth("12345", "12345")
		d.send("1245")
		d.wantBoth("1245", "1245")
	}
}

func TestANarrowerConfigOfATapDeletesNothing(t *testing.T) {
	d := newDesk(t, "")
	d.Options.SameAccount = []string{"app"}
	d.write("config.json", `{"stage": "all", "token": "first"}`)
	d.send("12345")
	d.write("config.json", `{"stage": "open", "token": "first"}`)
	d.send("1234")
	d.write("config.json", `{"stage": "open", "token": "second", "expires_at": 5, "client_id": "b", "page_size": 9, "request_timeout": 30}`)
	d.send("123")
	d.wantIDs("app_users", "1235")
	d.Want("SELECT id FROM app_users_versions", "[[4]]")
}

func TestTheChildOfAnIncrementalStreamLosesNothing(t *testing.T) {
	enginetest.Slow(t)
	const position = `"tickets":{"replication_key_value":2}`
	for name, c := range map[string]struct {
		child, metadata, bookmark, want string
		interleaved                     bool
	}{
		"by the catalog": {child: "notes", metadata: `"parent-tap-stream-id":"tickets"`, want: "12"},
		"by its state":   {child: "notes", bookmark: `,"notes":{"partitions":[{"context":{"ticket":1}}]}`, want: "12"},
		"by its records": {child: "notes", interleaved: true, want: "12"},
		"by its name":    {child: "ticket_notes", want: "12"},
		"no child":       {child: "notes", want: "2"},
	} {
		t.Run(name, func(t *testing.T) {
			d, state := newDesk(t, ""), stateLine(`{"bookmarks":{`+position+c.bookmark+`}}`)
			d.write("discovered", fmt.Sprintf(`{"streams":[{"stream":"tickets","replication_key":"id","key_properties":["id"],"schema":{"properties":{"id":{}}}},
				{"stream":%q,"replication_method":"FULL_TABLE","key_properties":["id"],"schema":{"properties":{"id":{},"ticket_id":{}}},"metadata":[{"breadcrumb":[],"metadata":{%s}}]}]}`, c.child, c.metadata))
			lines := []string{record("tickets", 1), record("tickets", 2), record(c.child, 1), record(c.child, 2), state}
			if c.interleaved {
				lines[1], lines[2] = lines[2], lines[1]
			}
			d.write("messages", lines...)
			d.MustSync()
			d.write("messages", record("tickets", 2), record(c.child, 2), state)
			d.MustSync()
			d.wantIDs("app_"+c.child, c.want)
		})
	}
}

func TestAChildWithoutAKeyHoldsOneCopyOfWhatComesAgain(t *testing.T) {
	enginetest.Slow(t)
	for name, metadata := range map[string]string{
		"declared": `"forced-replication-method":"FULL_TABLE"`, "undeclared": "", "named by the catalog": `"parent-tap-stream-id":"tickets"`,
	} {
		t.Run(name, func(t *testing.T) {
			d, state := newDesk(t, ""), stateLine(`{"bookmarks":{"tickets":{"replication_key_value":2}}}`)
			d.write("discovered", fmt.Sprintf(`{"streams":[{"stream":"tickets","replication_key":"id","key_properties":["id"],"schema":{"properties":{"id":{}}}},
				{"stream":"notes","schema":{"properties":{"id":{},"ticket_id":{}}},"metadata":[{"breadcrumb":[],"metadata":{%s}}]}]}`, metadata))
			d.write("messages", record("tickets", 1), record("notes", 1), record("tickets", 2), record("notes", 2), state)
			d.MustSync()
			d.MustSync()
			d.write("messages", record("tickets", 2), record("notes", 2), state)
			d.MustSync()
			d.wantIDs("app_notes", "12")
		})
	}
}

func TestAStreamThatStartsOverDespiteItsStateCountsOnce(t *testing.T) {
	for ids, want := range map[string]string{"12234": "12234", "1212": "111111222222"} {
		d := newDesk(t, "")
		for run := range 3 {
			d.send(ids, stateLine(fmt.Sprintf(`{"last_run":"2026-03-0%d"}`, run+1)))
		}
		d.wantIDs("app_clicks", want)
	}
}
