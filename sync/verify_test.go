package sync_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func (s *shelf) count(_ context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts++
	c := sources.RowCount{Scope: row.Scope{Window: req.Window}, Sums: []int64{0}}
	for _, e := range s.rows {
		if !e.at.Before(req.Window.From) && e.at.Before(req.Window.To) {
			c.Rows, c.Sums[0] = c.Rows+1, c.Sums[0]+e.part
		}
	}
	err := s.miscount(&c)
	return []sources.RowCount{c}, err
}

func newCountedShelf(t *testing.T) *shelf {
	s := newShelf(t, "[events, things]")
	s.miscount = func(*sources.RowCount) error { return nil }
	s.Configure("sources: {shelf: {start_date: 100h, streams: events}}")
	return s
}

func (s *shelf) addLate(hour int) {
	at := t0.Add(time.Duration(hour)*time.Hour + time.Minute)
	s.rows = append(s.rows, event{id: at.Unix(), at: at, part: 1})
}

// wantPass makes one, and compares its reads and counts.
func (s *shelf) wantPass(t *testing.T, reads, mostCounts int) {
	t.Helper()
	s.reads, s.counts = 0, 0
	s.MustSync()
	if s.reads != reads || s.counts > mostCounts {
		t.Fatalf("the pass made %d reads and %d counts, want %d and at most %d", s.reads, s.counts, reads, mostCounts)
	}
}

func (s *shelf) verify(t *testing.T, v sync.Verification) sync.Verdict {
	t.Helper()
	s.Options.Verify = &v
	engine, wait := s.Start(t.Context())
	s.Options.Verify = nil
	if wait() != nil {
		t.Fatal(wait())
	}
	return *engine.Snapshot().Streams[0].Verdict
}

func TestAPassReadsAgainOnlyTheHoursThatDiffer(t *testing.T) {
	s := newCountedShelf(t)
	s.wantPass(t, 6, 1)
	s.wantPass(t, 1, 1)
	s.addLate(-40)
	s.wantPass(t, 2, 8)
	s.rows[150].part = 7 // A total that has grown.
	s.wantPass(t, 2, 8)
	s.remove(during(-30, -29))
	s.MustSync()
	s.want(t, "shelf_events", 199, 0)
	s.Want("SELECT count(*) FROM shelf_events WHERE part = 7", "[[1]]")
	s.wantPass(t, 1, 1)
}

func TestWhatSettledBetweenTwoPassesIsComparedAndConfirmed(t *testing.T) {
	s := newCountedShelf(t)
	s.MustSync()
	s.Want("SELECT state FROM _confirmations", "[[held]]")
	s.addLate(-40)
	s.clock.Advance(5 * day)
	s.MustSync()
	s.want(t, "shelf_events", 201, 0)
	s.Want("SELECT from_time, state, confirmed_at FROM _confirmations",
		"[[2026-03-16T08:00:00Z held <nil>] [2026-03-18T00:00:00Z confirmed 2026-03-25T12:00:00Z] [2026-03-23T00:00:00Z held <nil>]]")
	s.Options.RestartBackfill = true
	s.MustSync()
	s.Want("SELECT state FROM _confirmations", "[[held]]")
}

func TestIdenticalRowsAreNoDifferenceAndArePaidForOnce(t *testing.T) {
	s := newCountedShelf(t)
	s.rows = append(s.rows, s.rows[3], s.rows[150])
	s.MustSync()
	s.wantPass(t, 1, 1)
	if v := s.verify(t, sync.Verification{}); v.Differences != nil || v.Unchecked != "" || v.Rows != 198 {
		t.Errorf("verdict = %+v", v)
	}
	s.addLate(-25)
	s.MustSync()
	s.want(t, "shelf_events", 201, 0)
}

func TestACountThatCannotBeUsedGivesWayToADailyRead(t *testing.T) {
	for name, miscount := range map[string]func(*sources.RowCount) error{
		"refused":     func(*sources.RowCount) error { return sources.ErrUncountable },
		"always none": func(c *sources.RowCount) error { c.Rows, c.Sums = 0, nil; return nil },
		"too many":    func(c *sources.RowCount) error { c.Rows *= 3; return nil },
		"elsewhere":   func(c *sources.RowCount) error { c.Window = hours(5, 6); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newCountedShelf(t)
			s.miscount = miscount
			s.MustSync()
			s.MustSync()
			s.addLate(-40)
			s.wantPass(t, 1, 0)
			s.clock.Advance(day)
			s.MustSync()
			s.want(t, "shelf_events", 201, 0)
			if v := s.verify(t, sync.Verification{Repair: true}); strings.Count(s.Log(), "counts cannot be used") != 1 || v.Unchecked == "" {
				t.Errorf("verdict = %+v", v)
			}
			s.Want("SELECT DISTINCT state FROM _confirmations", "[[held]]")
		})
	}
}

func TestVerifyNamesWhatDiffersAndRepairsItWhenAsked(t *testing.T) {
	s := newCountedShelf(t)
	s.MustSync()
	s.addLate(-90)
	s.addLate(-89)
	s.addLate(-1) // Provisional.
	s.remove(func(e event) bool { return during(-70, -69)(e) && e.part == 2 })
	const note = "part adds up to 1 at the source and 3 in the file"
	v := s.verify(t, sync.Verification{})
	if len(v.Differences) != 3 || v.Differences[2] != (sync.Difference{Window: hours(-70, -69), Source: 1, File: 2, Note: note}) {
		t.Fatalf("differences = %+v", v.Differences)
	}
	s.want(t, "shelf_events", 200, 0)
	s.Want("SELECT group_concat(state) FROM _confirmations", "[[confirmed,held,confirmed,held,confirmed]]")
	if since := s.verify(t, sync.Verification{Since: hours(-60, 0).From}); since.Differences != nil || s.Status("shelf_events").State != sync.Done {
		t.Errorf("a later start finds %+v", since.Differences)
	}

	repaired := s.verify(t, sync.Verification{Repair: true})
	s.want(t, "shelf_events", 202, 0)
	if repaired.Differences != nil || !slices.Equal(repaired.Repaired, v.Differences) {
		t.Errorf("the repair gives %+v", repaired)
	}
	s.Want("SELECT group_concat(state) FROM _confirmations", "[[confirmed]]")
}

func TestVerifyCountsATableThatWasEdited(t *testing.T) {
	for _, edit := range []string{"DELETE FROM shelf_events WHERE rowid = (SELECT min(rowid) FROM shelf_events)", "DROP TABLE shelf_events"} {
		s := newCountedShelf(t)
		s.MustSync()
		enginetest.Exec(t, s.Path, edit)
		if v := s.verify(t, sync.Verification{}); len(v.Differences) != 1 || v.Differences[0].Source <= v.Differences[0].File || len(s.Coverage("shelf_events")) > 0 {
			t.Errorf("after %s: %+v", edit, v)
		}
		if v := s.verify(t, sync.Verification{Repair: true}); v.Differences != nil {
			t.Errorf("after %s, the repair leaves %+v", edit, v)
		}
		s.want(t, "shelf_events", 200, 0)
	}
}

func TestTheAppVerifiesWithoutLosingItsPlace(t *testing.T) {
	s := newCountedShelf(t)
	s.Configure("sources: {shelf: {start_date: 100h, streams: [events, things]}}")
	app := startApp(t, s.Harness)
	defer app.quit()
	var verdicts []string
	for _, name := range []string{"shelf_events", "shelf_things"} {
		before := app.awaitState(name, sync.Done)
		app.Verify(name, sync.Verification{})
		after := app.await(name, "has a verdict", func(s sync.StreamStatus) bool { return s.Verdict != nil && s.State == sync.Done })
		verdicts = append(verdicts, fmt.Sprint(after.Verdict.Rows, after.Verdict.Unchecked != "", after.NextPass.Equal(before.NextPass)))
	}
	if !slices.Equal(verdicts, []string{"196 false true", "0 true true"}) {
		t.Errorf("verdicts = %q", verdicts)
	}
}

func TestAKnownDifferenceHidesNoDeletion(t *testing.T) {
	s := newCountedShelf(t)
	s.rows = append(s.rows, s.rows[150])
	s.MustSync()
	s.rows = slices.Delete(s.rows, 170, 171)
	if v := s.verify(t, sync.Verification{}); len(v.Differences) != 1 {
		t.Errorf("verdict = %+v", v)
	}
	s.MustSync()
	s.want(t, "shelf_events", 199, 0)

	s.rows = s.rows[:len(s.rows)-1] // The extra row itself goes, which is no new difference.
	if v := s.verify(t, sync.Verification{}); v.Differences != nil || v.Unchecked != "" {
		t.Errorf("verdict = %+v", v)
	}
	s.wantPass(t, 1, 1)
}

func TestALateRowIsNotSettledAwayByALaterDeletion(t *testing.T) {
	s := newCountedShelf(t)
	s.MustSync()
	s.addLate(-45)
	s.remove(func(e event) bool { return during(-10, -9)(e) && e.part == 1 })
	s.clock.Advance(day)
	s.MustSync()
	s.Want("SELECT count(*) FROM shelf_events WHERE at LIKE '%:01:00%'", "[[1]]")
	s.want(t, "shelf_events", 200, 0)
}

func TestAControlReadLeavesNoRowUnderTwoKeys(t *testing.T) {
	s := newCountedShelf(t)
	s.MustSync()
	s.rows[slices.IndexFunc(s.rows, during(-31, -30))].id += 5 // As after a merge, which changes no count.
	s.remove(during(-30, -29))
	s.MustSync()
	s.want(t, "shelf_events", 198, 0)
}
