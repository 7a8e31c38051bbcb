package plan_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// stored returns the bookmarks of a format. The first has every key that the format added and that is
// still read. The others are from a file that the release wrote.
func stored(t *testing.T, format string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", format+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func decoded(t *testing.T, state string) *plan.Bookmark {
	t.Helper()
	b, err := plan.Decode("stream", json.RawMessage(state))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func keysAndValues(t *testing.T, state string) (values map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(state), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestStoredBookmarksAreSavedAgainAsTheyWere(t *testing.T) {
	for _, format := range []string{"format1", "format2", "later"} {
		for _, state := range stored(t, format) {
			want(t, format, keysAndValues(t, encoded(t, decoded(t, state).Clone())), keysAndValues(t, state))
		}
	}
}

// encoding/json drops both of two embedded fields that share a key, and says nothing.
func TestEveryFieldHasAKeyOfItsOwnThatTestdataPins(t *testing.T) {
	pinned := keysAndValues(t, stored(t, "format2")[0])
	for key, value := range keysAndValues(t, stored(t, "later")[0]) {
		pinned[key] = value
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[plan.Bookmark]()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if _, found := pinned[key]; !found && !field.Anonymous {
			t.Errorf("the key %q of %s is another field's, or is missing from testdata/later.jsonl", key, field.Name)
		}
		delete(pinned, key)
	}
	want(t, "keys without a field", pinned, map[string]any{})
}

func TestStoredKeysKeepTheirMeaning(t *testing.T) {
	b := decoded(t, stored(t, "format2")[0])
	want(t, "vouched", b.CheckpointStamp, march(13))
	want(t, "vouches", b.Pending[0].Settled, between(2, 3))
	want(t, "faded", b.PartlyExpired, days(4, 5))
	want(t, "withheld", b.Disputed(), days(8, 9))
	want(t, "surplus", b.WithKnownDifferences(sources.RowCount{Rows: 10}).Rows, 12)
	want(t, "parked", *b.BudgetWait, plan.BudgetWait{Reason: "r", Until: march(21), Quota: true})
	want(t, "question", b.Format2Extract.Wanted, between(2, 3))
	want(t, "answer", b.WholeRead, plan.WholeRead{Since: march(3), At: march(4)})
	want(t, "afresh", b.FreshRead.Done, days(2, 3))
}

func TestADamagedBookmarkNamesItsStreamAndTheWayOut(t *testing.T) {
	_, err := plan.Decode("shop_orders", json.RawMessage(`{"covered":3}`))
	if p, ok := errors.AsType[*problem.Problem](err); !ok || !strings.Contains(p.What, "shop_orders") || !strings.Contains(p.Next, "_bookmarks") {
		t.Errorf("got %v", err)
	}
}

func TestARestartForgetsWhatWasReadAndKeepsTheUsersChoices(t *testing.T) {
	b := decoded(t, stored(t, "format2")[0])
	b.PendingDeletions = append(b.PendingDeletions, plan.PendingDeletion{Rows: 100})
	b.Restart()
	timeline := b.Timeline()
	want(t, "gaps", timeline.Gaps, days(1, 20))
	want(t, "confirmed", timeline.Confirmed, nil)
	want(t, "cursor", b.Cursor, nil)
	want(t, "saved reads", b.Pending, nil)
	want(t, "positions to release", len(b.Abandoned), 2)
	want(t, "deletions that no read would find again", len(b.PendingDeletions), 1)
	want(t, "flags", []bool{b.Paused, b.Restarting, b.Restarted, b.Complete}, []bool{true, true, true, false})
	want(t, "switch", b.Switch, plan.SwitchedOff)
	want(t, "account", b.Account, "acct")
	want(t, "stamp", b.Stamp, march(20))
}

func TestAnAgeIsFixedOnceSoThatTheStartDoesNotCreep(t *testing.T) {
	s := newStream()
	s.rules.Start = sources.Start{Age: 4 * day}
	want(t, "first pass", s.run(10), days(6, 10))
	s.run(20)
	want(t, "wanted later", s.book.Wanted, between(6, 20))
	s.rules.Start = sources.Start{Age: 18 * day}
	want(t, "under another age", s.run(20), days(2, 6))
}

func TestFormat1sWholePartIsTakenForTodaysPiecesAndNoLaterOnes(t *testing.T) {
	s := newStream("updated/email", "updated/id")
	s.book = decoded(t, `{"start_at":"2026-03-01T00:00:00Z","parts":["updated"],"cutoff":"2026-03-10T00:00:00Z",
		"covered":{"updated":[{"from":"2026-03-01T00:00:00Z","to":"2026-03-10T00:00:00Z"}]}}`).Clone()
	want(t, "read after the upgrade", s.run(12), days(10, 12))
	s.plan.Parts.Names = []string{"updated/email", "updated/id", "updated/phone"}
	want(t, "read for another field", s.run(12), days(1, 12))
}
