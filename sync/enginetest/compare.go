package enginetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/sync/internal/commit"
)

// Row is one row by the API's field names.
type Row = map[string]any

// Difference describes how two sets of rows differ, in values or in their
// types, or returns "". Order does not matter.
func Difference(got, want []Row) string {
	balance := map[string]int{}
	for sign, rows := range map[int][]Row{1: got, -1: want} {
		for _, row := range rows {
			balance[spell(row)] += sign
		}
	}
	var lines []string
	for _, row := range slices.Sorted(maps.Keys(balance)) {
		if n := balance[row]; n != 0 {
			lines = append(lines, fmt.Sprintf("%+d %.900s", n, row))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("%d rows, want %d; %d differ (+ unwanted, - missing):\n%s", len(got), len(want), len(lines), strings.Join(lines[:min(len(lines), 6)], "\n"))
}

// spell writes JSON text in one way, whatever its spaces and its order of keys.
func spell(row Row) string {
	var text strings.Builder
	for _, field := range slices.Sorted(maps.Keys(row)) {
		value := row[field]
		if s, isText := value.(string); isText && strings.IndexAny(s, "{[") == 0 {
			var tree any
			decoder := json.NewDecoder(strings.NewReader(s))
			decoder.UseNumber()
			if decoder.Decode(&tree) == nil {
				canonical, _ := json.Marshal(tree)
				value = string(canonical)
			}
		}
		fmt.Fprintf(&text, "%s=%T(%#v) ", field, value, value)
	}
	return text.String()
}

// WantRows fails the test unless the table's rows are exactly these, of which there must be some.
func (r *Harness) WantRows(table string, want []Row) {
	r.tb.Helper()
	if len(want) == 0 {
		r.tb.Errorf("%s: the test has no rows to compare", table)
	}
	if difference := Difference(r.Rows(table), want); difference != "" {
		r.tb.Errorf("%s has %s", table, difference)
	}
}

// Want fails the test unless the query's result prints as want, such as [[1 a] [2 b]].
func (r *Harness) Want(query, want string) {
	r.tb.Helper()
	if got := fmt.Sprint(r.Query(query)); got != want {
		r.tb.Errorf("%s\n got %.2000s\nwant %s", query, got, want)
	}
}

// WantFailure fails the test unless a pass fails with all the words.
func (r *Harness) WantFailure(words ...string) {
	r.tb.Helper()
	incomplete, _ := errors.AsType[*sync.Incomplete](r.Sync())
	if incomplete == nil || len(incomplete.Failed) == 0 {
		r.tb.Fatalf("no stream failed (%v), want one to with %q", incomplete, words)
	}
	WantWords(r.tb, incomplete.Error(), words...)
}

// WantWords fails the test unless the text has all the words.
func WantWords(tb testing.TB, text string, words ...string) {
	tb.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			tb.Errorf("%q is missing from:\n%.4000s", word, text)
		}
	}
}

// SyncWithStops stops each run after a few writes, later each time, until one
// completes. It calls between after each stop, and returns how many there were.
func (r *Harness) SyncWithStops(between func()) (stops int) {
	r.tb.Helper()
	for ; !r.SyncUntilWrite(stops + 1); stops++ {
		between()
	}
	return stops
}

// SyncUntilWrite stops a run at its nth write, and reports whether it was complete by then.
func (r *Harness) SyncUntilWrite(n int) (complete bool) {
	r.tb.Helper()
	ctx, cancel := context.WithCancel(r.tb.Context())
	defer cancel()
	r.Wrap = func(db *storage.DB) commit.Sink { return &stoppingSink{DB: db, left: n, stop: cancel} }
	_, wait := r.Start(ctx)
	r.Wrap = nil
	err := wait()
	if err != nil && !errors.Is(err, context.Canceled) {
		r.tb.Fatalf("stopped at write %d: %v", n, err)
	}
	return err == nil
}

type stoppingSink struct {
	*storage.DB
	left int
	stop func()
}

func (s *stoppingSink) count() {
	s.left--
	if s.left == 0 {
		s.stop()
	}
}

func (s *stoppingSink) Write(table string, batch *row.Batch) (storage.Change, error) {
	s.count()
	return s.DB.Write(table, batch)
}

func (s *stoppingSink) Save(b storage.Bookmark) error {
	s.count()
	return s.DB.Save(b)
}
