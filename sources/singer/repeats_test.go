//go:build unix

package singer_test

import (
	"fmt"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// wantState syncs, and compares the state that the tap was given.
func (d desk) wantState(want string) {
	d.t.Helper()
	d.write("given--state")
	d.MustSync()
	if got := d.read("given--state"); got != want {
		d.t.Errorf("the tap got the state %q, want %q", got, want)
	}
}

func TestRowsThatComeAgainAfterAnInterruptionCountOnce(t *testing.T) {
	enginetest.Slow(t)
	for runs, want := range map[string]string{
		"null:1 S1 null:2 null:2!|null:2 null:2 null:3 S2":     "1223",
		"null:1 S1 null:1!|null:1 S2":                          "11",
		"S0 null:1 null:2 null:3!|null:1 S1!|null:2 null:3 S2": "123",
		"S0 null:1 null:1!|null:1 S1!|null:1 S2":               "11",
		"null:1 S1 null:2!|null:2 S2|null:2 S3":                "122",
		"null:1 S1 null:2 S2 null:3!|null:3!|null:3 null:1 S3": "1123",
	} {
		t.Run(runs, func(t *testing.T) {
			d := newDesk(t, "")
			d.play(runs)
			d.wantIDs("app_clicks", want)
		})
	}
}

func TestRowsAtTheEdgeOfABookmarkCountOnce(t *testing.T) {
	d := newDesk(t, "")
	d.write("discovered", `{"streams":[{"stream":"clicks","replication_key":"id","schema":{"properties":{"id":{}}}}]}`)
	d.play("null:1 null:2 null:2 S2|null:2 null:2 null:2 null:3 S3|null:3 S3")
	d.wantIDs("app_clicks", "12223")
}

func TestANewFieldIsFilledInOlderRows(t *testing.T) {
	const state = `{"bookmarks":{"Users":{"id":1},"clicks":{"id":2}}}`
	catalog := func(more string) string {
		return `{"streams":[{"stream":"Users","replication_key":"id","key_properties":["id"],"schema":{"properties":{"id":{}}}},
			{"stream":"clicks","replication_method":"LOG_BASED","schema":{"properties":{"id":{}` + more + `}}}]}`
	}
	run := func(more string) []string {
		click := `{"type":"RECORD","stream":"clicks","record":{"id":%d` + more + `}}`
		return []string{users, user(1), clicks, fmt.Sprintf(click, 1), fmt.Sprintf(click, 2), `{"type":"STATE","value":` + state + `}`}
	}
	d := newDesk(t, "", run("")...)
	d.write("discovered", catalog(""))
	d.wantState("")
	d.write("discovered", catalog(`,"page":{}`))
	d.write("messages", run(`,"page":"home"`)...)
	d.wantState(`{"bookmarks":{"Users":{"id":1}}}`)
	d.Want("SELECT id, page FROM app_clicks ORDER BY id", "[[1 home] [2 home]]")

	d.write("messages", users)
	for _, more := range []string{"", `,"page":{}`} {
		d.write("discovered", catalog(more))
		d.wantState(state)
	}
}

func TestAStreamThatWasSentUnaskedIsReadFromItsStart(t *testing.T) {
	d := newDesk(t, "streams: users", inBoth("null:1 S1")...)
	d.wantState("")
	d.wantState(`{"version":1}`)
	d.Configure("sources: {app: {type: singer, command: [sh, tap.sh]}}")
	d.wantState("")
	d.wantIDs("app_clicks", "1")
	d.write("messages", users)
	d.wantState(`{"version":1}`)
	if strings.Contains(d.Log(), "restart") {
		t.Error(d.Log())
	}
}

func TestAStreamThatIsReadWholeEachTimeCountsOnce(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range []struct{ method, runs, want string }{
		{"", "null:1 null:2 null:2|null:1!|null:1 null:2 null:2 null:3", "1223"},
		{"", "null:1 null:2|null:1!", "12"},
		{"FULL_TABLE", "null:1 null:1 S1|null:1 null:1 null:2 S1", "112"},
		{"FULL_TABLE", "1:1 1:2 A1|2:1!", "12"},
		{"", "null:1 S1|null:1 S2", "11"},
	} {
		t.Run(c.method+" "+c.runs, func(t *testing.T) {
			d := newDesk(t, "")
			d.write("discovered", `{"streams":[{"stream":"clicks","replication_method":"`+c.method+`","schema":{"properties":{"id":{}}}}]}`)
			d.play(c.runs)
			d.wantIDs("app_clicks", c.want)
		})
	}
}

func TestRowsThatComeAgainWithOtherFieldsCountOnce(t *testing.T) {
	d := newDesk(t, "")
	offer := func(field string, rows int) {
		d.write("discovered", `{"streams":[{"stream":"clicks","replication_key":"id","schema":{"properties":{"id":{},"`+field+`":{}}}}]}`)
		lines := []string{clicks}
		for id := 1; id <= rows; id++ {
			lines = append(lines, fmt.Sprintf(`{"type":"RECORD","stream":"clicks","record":{"id":%d,%q:"x"}}`, id, field))
		}
		d.write("messages", append(lines, fmt.Sprintf(`{"type":"STATE","value":{"bookmarks":{"clicks":{"id":%d}}}}`, rows))...)
	}
	offer("url", 3)
	d.MustSync()

	offer("page", 1)
	d.write("after", "exit 1")
	d.WantFailure("exit status 1")
	d.wantIDs("app_clicks", "123")

	offer("page", 3)
	d.write("after")
	d.MustSync()
	d.Want("SELECT id, page FROM app_clicks ORDER BY id", "[[1 x] [2 x] [3 x]]")
}
