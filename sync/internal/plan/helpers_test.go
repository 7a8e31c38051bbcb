package plan_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

const day = 24 * time.Hour

// march is the start of a day in March 2026.
func march(d int) time.Time { return time.Date(2026, 3, d, 0, 0, 0, 0, time.UTC) }

func between(from, to int) span.Range { return span.Range{From: march(from), To: march(to)} }

// days makes a range of each pair of days.
func days(pairs ...int) (ranges span.Ranges) {
	for i := 0; i < len(pairs); i += 2 {
		ranges = append(ranges, between(pairs[i], pairs[i+1]))
	}
	return ranges
}

// want takes an empty slice for nil.
func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	g, w := reflect.ValueOf(got), reflect.ValueOf(wanted)
	if bothEmpty := g.Kind() == reflect.Slice && g.Len()+w.Len() == 0; !bothEmpty && !reflect.DeepEqual(got, wanted) {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

func encoded(t *testing.T, b *plan.Bookmark) string {
	t.Helper()
	state, err := json.Marshal(b)
	if err != nil {
		t.Fatal(err)
	}
	return string(state)
}

// stream is a windowed stream that starts on 1 March, with windows of up to five days.
type stream struct {
	book    *plan.Bookmark
	rules   plan.Rules
	plan    sources.Plan
	outcome sources.Outcome
	sizer   plan.Sizer
	pass    *plan.Pass
}

func newStream(parts ...string) *stream {
	s := &stream{book: new(plan.Bookmark).Clone(), rules: plan.Rules{Start: sources.Start{At: march(1)}}}
	s.plan.Parts.Names = parts
	s.plan.Windows.Size.Shortest, s.plan.Windows.Size.Longest, s.plan.Windows.Size.Align = day, 5*day, day
	return s
}

// newExtract is an extract beside a sync.
func newExtract(synced *plan.Bookmark, parts ...string) *stream {
	s := newStream(parts...)
	s.rules.Extract = &plan.ExtractRules{Synced: synced}
	return s
}

func (s *stream) open(now time.Time) {
	s.pass = plan.NewPass(s.rules, &s.sizer)
	s.pass.Open(s.book, s.plan, s.book.KnownClock().Read(now, now))
}

// step makes the next read, if there is one.
func (s *stream) step() (plan.PendingRead, bool) {
	next, found, _ := s.pass.Next(s.book, nil, plan.Allowance{})
	if found {
		next = s.pass.Begin(next)
		s.pass.Complete(s.book, next, s.outcome, plan.Allowance{})
		s.pass.Saw(next)
	}
	return next, found
}

// finish makes all reads that are left, and returns their windows in order.
func (s *stream) finish() (windows span.Ranges) {
	for r, found := s.step(); found; r, found = s.step() {
		if len(windows) > 1000 {
			panic("the pass never ends")
		}
		windows = append(windows, r.Window)
	}
	return windows
}

// run makes a whole pass on a day in March, and returns the time that it read.
func (s *stream) run(on int) span.Ranges {
	s.open(march(on))
	read := span.Ranges{}.With(s.finish()...)
	s.book.LastPass = march(on)
	return read
}
