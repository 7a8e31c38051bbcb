//go:build unix

package singer_test

import (
	"errors"
	"strings"
	"testing"

	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

const (
	firstState = `{"type":"STATE","value":{"at":1}}`
	orders     = `{"streams": [{"stream": "orders", "schema": {}}]}`
)

func filledDesk(t *testing.T) desk {
	d := newDesk(t, "", users, user(1), firstState)
	d.MustSync()
	d.write("messages", users, user(2))
	return d
}

func (d desk) command(keys string) {
	d.Configure("sources: {app: {type: singer, command: " + keys + "}}")
}

func (d desk) wantRefusal(words ...string) {
	d.t.Helper()
	incomplete, ok := errors.AsType[*sync.Incomplete](d.Sync())
	if !ok || !incomplete.Failed[0].Failure.OtherAccount {
		d.t.Fatalf("another tap was not refused: %v", incomplete)
	}
	enginetest.WantWords(d.t, incomplete.Error(), words...)
	d.Want("SELECT id, (SELECT count(DISTINCT table_name) FROM _columns) FROM app_users", "[[1 1]]")
	if given := d.read("given--state"); given != "" {
		d.t.Errorf("it was given the state %s", given)
	}
}

func (d desk) wantResumed() {
	d.t.Helper()
	d.MustSync()
	if d.read("given--state") != `{"at":1}` {
		d.t.Errorf("the tap was given the state %q", d.read("given--state"))
	}
}

func TestAnotherProgramIsRefusedUntilConfirmed(t *testing.T) {
	d := filledDesk(t)
	d.write("other.sh", script)
	d.command("[sh, other.sh]")
	d.wantRefusal(`"tap"`, `"other"`)
	d.wantRefusal()
	d.Options.SameAccount = []string{"app"}
	d.wantResumed()
	d.Want("SELECT id FROM app_users", "[[1] [2]]")
	d.Options.SameAccount = nil
	d.command("[sh, other.sh, --verbose]")
	d.wantResumed()
}

func TestTheSameTapIsKnownHoweverItIsCalled(t *testing.T) {
	for _, keys := range []string{"[env, A=b, sh, ./tap.sh, --password, rotated]", "[sh, tap.sh], catalog: part.json"} {
		d := filledDesk(t)
		d.write("part.json", orders)
		d.command(keys)
		d.wantResumed()
	}
	d := filledDesk(t)
	d.write("discovered", users)
	d.command("[sh, tap.sh]")
	d.wantResumed()
}

func TestATapWithOtherStreamsIsRefused(t *testing.T) {
	const same = "[sh, tap.sh, '; exit 9', --password, hush-4], config: config.json"
	for _, c := range []struct{ keys, rewritten, sql string }{
		{keys: "[sh, tap.sh, --other]"},
		{keys: same + ", catalog: discovered"},
		{keys: same, rewritten: "tap.sh"},
		{keys: same, rewritten: "config.json"},
		{keys: "[sh, tap.sh]", sql: "DELETE FROM _memory WHERE key = 'tap'"},
	} {
		d := filledDesk(t)
		d.write("discovered", orders)
		d.write("messages", record("orders", 1))
		if c.rewritten != "" {
			d.write(c.rewritten, d.read(c.rewritten), "")
		}
		if c.sql != "" {
			enginetest.Query(t, d.Path, c.sql)
		}
		d.command(c.keys)
		d.wantRefusal(`"db-Users"`, `"orders"`)
	}
}

func TestAnotherTapsStateIsNeverHandedOn(t *testing.T) {
	d := filledDesk(t)
	d.write("discovered", orders)
	d.write("messages", record("orders", 1))
	d.Options.SameAccount = []string{"app"}
	d.MustSync()
	d.Options.SameAccount = nil
	d.MustSync()
	if d.read("given--state") != "" || strings.Count(d.Log(), "starts without one") != 1 {
		t.Errorf("a tap with other streams was given %q", d.read("given--state"))
	}

	d = newDesk(t, "", firstState)
	d.MustSync()
	d.write("other.sh", script)
	d.command("[sh, other.sh]")
	d.MustSync()
	if d.read("given--state") != "" {
		t.Error("a state without rows went to another program")
	}
}
