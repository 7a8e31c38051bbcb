package sync_test

import (
	"context"
	"fmt"
	"slices"
	gosync "sync"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

// shelf is a source whose rows can go. It serves them whole as things, and by time as events. A row's part is its partition.
type shelf struct {
	*enginetest.Harness
	clock *clocktest.Fake
	// key is the account's access; difference is what recognising it gives.
	key, difference string

	mu   gosync.Mutex
	rows []event
	// glitches is how many reads to come are answered with nothing.
	glitches, reads, recognitions, counts int
	// miscount, if set, makes the events countable, and may spoil a count.
	miscount func(*sources.RowCount) error
}

func newShelf(t *testing.T, stream string) *shelf {
	s := &shelf{clock: clocktest.New(t0), rows: eventsIn(hours(-100, 0), nil)}
	s.Harness = enginetest.New(t, s.clock, sources.Connector{
		Type:     "shelf",
		Defaults: sources.Settings{Interval: time.Hour},
		Configure: func(sources.Options, sources.Settings) sources.Opener {
			return func(sources.Env) sources.Source {
				streams := []sources.Stream{s.stream("things", sources.Snapshot), s.stream("events", sources.Windowed)}
				return sources.Source{Now: s.clock.Now, Streams: streams, Access: s.key, Recognize: s.recognize}
			}
		},
	})
	s.Configure("sources: {shelf: {start_date: 100h, streams: " + stream + "}}")
	return s
}

func (s *shelf) recognize(_ context.Context, _ sources.Watcher, file sources.FileRows) (string, error) {
	s.recognitions++
	if parts, err := file.Sample("things", "part"); err != nil || len(parts) != 2 {
		return "", fmt.Errorf("the sample is %v: %w", parts, err)
	}
	return s.difference, nil
}

func (s *shelf) stream(name string, kind sources.Kind) sources.Stream {
	columns := []row.Column{{Name: "id", Type: row.Integer}, {Name: "at", Type: row.Time}, {Name: "part", Type: row.Integer}}
	plan := sources.Plan{
		Windows: sources.Windows{Lag: 2 * time.Hour, Size: sources.Sizing{Shortest: time.Hour, Longest: day, Align: time.Hour}, Slots: sources.NewSlots(1, "")},
	}
	var count func(context.Context, sources.CountRequest) ([]sources.RowCount, error)
	if s.miscount != nil && kind == sources.Windowed {
		count, plan.Windows.Counting = s.count, sources.Counting{Unsettled: 2 * day, Longest: 30 * day}
	}
	return sources.Stream{
		Count: count, Sums: []string{"part"},
		Name: name, Kind: kind, Columns: columns, Key: []string{"id"}, TimeColumn: "at", Partition: "part", Entity: kind == sources.Snapshot,
		Prepare: func(context.Context, sources.Watcher) (sources.Plan, error) { return plan, nil },
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			rows, scope := row.NewRows(task.Output), row.Scope{}
			for _, column := range columns {
				_, _ = rows.Column(column)
			}
			if kind == sources.Windowed {
				scope.Window = task.Window
			}
			for _, e := range s.answer() {
				if scope.Window.Empty() || (!e.at.Before(task.Window.From) && e.at.Before(task.Window.To)) {
					rows.Int(0, e.id)
					rows.Time(1, e.at)
					rows.Int(2, e.part)
					if err := rows.EndRow(ctx); err != nil {
						return sources.Outcome{}, err
					}
				}
			}
			return sources.Outcome{}, rows.Sweep(ctx, scope)
		},
	}
}

func (s *shelf) answer() []event {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	if s.glitches > 0 {
		s.glitches--
		return nil
	}
	return slices.Clone(s.rows)
}

func (s *shelf) remove(gone func(event) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rows = slices.DeleteFunc(s.rows, gone)
}

func during(from, to int) func(event) bool {
	return func(e event) bool { return !e.at.Before(hours(from, to).From) && e.at.Before(hours(from, to).To) }
}

func (s *shelf) want(t *testing.T, table string, live, pending int) {
	t.Helper()
	stored := s.Rows(table)
	if kept := s.Status(table).PendingDeletions; len(stored) != live || kept.Rows != int64(pending) {
		t.Fatalf("%s has %d live rows and %+v pending deletion, want %d and %d", table, len(stored), kept, live, pending)
	}
}

func TestOneEmptyReplyNeitherTakesNorHidesARow(t *testing.T) {
	s := newShelf(t, "things")
	for range 2 {
		s.glitches = 1
		s.MustSync()
		s.want(t, "shelf_things", 200, 0)
	}
	s = newShelf(t, "events")
	s.MustSync()
	s.glitches = 1
	s.MustSync()
	s.want(t, "shelf_events", 200, 0)
}

func TestOnlyALossCostsASecondRead(t *testing.T) {
	s := newShelf(t, "things")
	s.MustSync()
	s.MustSync()
	s.remove(during(-3, 0))
	s.MustSync()
	s.MustSync()
	s.want(t, "shelf_things", 194, 0)
	if s.reads != 5 {
		t.Errorf("four passes took %d reads, want 5", s.reads)
	}
}

func TestALossThatAPermissionCouldExplainWaitsForTheUser(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range map[string]struct {
		gone func(event) bool
		left int
	}{
		"a partition":    {func(e event) bool { return e.part == 2 }, 100},
		"everything":     {func(event) bool { return true }, 0},
		"a thin half":    {func(e event) bool { return e.at.Hour()%2 == 0 }, 100},
		"the oldest two": {during(-100, -26), 52},
	} {
		for _, stream := range []string{"things", "events"} {
			t.Run(name+" of "+stream, func(t *testing.T) {
				t.Parallel()
				s, table := newShelf(t, stream), "shelf_"+stream
				s.MustSync()
				s.remove(c.gone)
				s.Options.RestartBackfill = true
				s.MustSync()
				s.Options.RestartBackfill = false
				s.MustSync()
				s.want(t, table, 200, 200-c.left)
				enginetest.WantWords(t, s.Log(), "WARN", fmt.Sprintf("kept %d rows", 200-c.left), "--accept-deletions")

				s.Options.AcceptDeletions = true
				s.MustSync()
				s.want(t, table, c.left, 0)
			})
		}
	}
}

func TestRowsThatComeBackAreNoLongerPendingDeletion(t *testing.T) {
	s := newShelf(t, "things")
	s.MustSync()
	all := slices.Clone(s.rows)
	s.remove(func(e event) bool { return e.part == 2 || during(-1, 0)(e) })
	s.MustSync()
	s.want(t, "shelf_things", 199, 100)
	s.rows = all
	s.MustSync()
	s.want(t, "shelf_things", 200, 0)
}

func TestAWindowThatEmptiedBesideIntactOnesIsEmptied(t *testing.T) {
	s := newShelf(t, "events")
	s.MustSync()
	s.remove(during(-2, 0))
	s.MustSync()
	s.want(t, "shelf_events", 196, 0)
}

func TestAnAcceptanceInTheAppHoldsForOnePass(t *testing.T) {
	s := newShelf(t, "things")
	s.MustSync()
	s.remove(during(-50, 0))
	app := startApp(t, s.Harness)
	pending := func(rows int64) func(sync.StreamStatus) bool {
		return func(s sync.StreamStatus) bool { return s.State == sync.Done && s.PendingDeletions.Rows == rows }
	}
	app.await("shelf_things", "has deletions pending", pending(100))
	app.AcceptDeletions("shelf_things")
	app.await("shelf_things", "lets go", pending(0))
	s.remove(during(-80, 0))
	app.SyncNow("shelf_things")
	app.await("shelf_things", "has deletions pending again", pending(60))
	app.quit()
	s.want(t, "shelf_things", 100, 60)
}

func TestAnotherAccountIsRefusedUntouched(t *testing.T) {
	s := newShelf(t, "[things, events]")
	s.MustSync()
	s.MustSync()
	s.key = "rotated"
	s.MustSync()
	s.MustSync()
	if s.recognitions != 1 {
		t.Errorf("one new key was looked into %d times", s.recognitions)
	}
	const everything = "SELECT * FROM _bookmarks, (SELECT count(*) FROM _coverage), (SELECT max(_as_of) FROM shelf_things), (SELECT group_concat(value) FROM _memory)"
	before := fmt.Sprint(s.Query(everything))
	s.key, s.difference = "foreign", "no page is the same"
	for _, s.Options.RestartBackfill = range []bool{true, false} {
		s.WantFailure("no page is the same", "--same-account shelf")
		s.Want(everything, before)
	}

	app := startApp(t, s.Harness)
	app.await("shelf_events", "is refused", func(s sync.StreamStatus) bool { return s.Failure != nil && s.Failure.OtherAccount })
	app.awaitState("shelf_things", sync.Failed)
	app.SameAccount("shelf")
	app.awaitState("shelf_events", sync.Done)
	app.quit()
	s.MustSync()
}

func TestAnotherAccountDoesNotInheritEmptyRanges(t *testing.T) {
	s := newShelf(t, "events")
	all := s.rows
	s.rows = nil
	s.MustSync()
	s.key, s.rows = "foreign", all
	s.MustSync()
	s.want(t, "shelf_events", 200, 0)
}

func TestWhatWasReadWhileAPartitionWasHiddenIsReadAgain(t *testing.T) {
	s := newShelf(t, "events")
	s.MustSync()
	all := eventsIn(hours(-100, 72), nil)
	for pass := range 3 {
		s.clock.Advance(day)
		s.rows = slices.Clone(all)
		if pass < 2 {
			s.remove(func(e event) bool { return e.part == 2 })
		}
		s.MustSync()
	}
	s.want(t, "shelf_events", len(all), 0)
}

func TestAnotherPartitionsNewRowsDoNotExcuseALoss(t *testing.T) {
	s := newShelf(t, "events")
	all := slices.Clone(s.rows)
	s.remove(func(e event) bool { return e.part == 2 })
	s.MustSync()
	s.rows, s.Options.RestartBackfill = all, true
	s.remove(func(e event) bool { return e.part == 1 && e.at.Hour()%2 == 0 })
	s.MustSync()
	s.want(t, "shelf_events", 200, 50)

	s.Configure("sources: {shelf: {start_date: 1h, streams: events}}")
	s.Options.RestartBackfill, s.Options.AcceptDeletions = false, true
	s.MustSync()
	s.want(t, "shelf_events", 200, 0)
}

func TestLostBookmarksDoNotLetAnotherAccountIn(t *testing.T) {
	s := newShelf(t, "things")
	s.MustSync()
	s.Query("DELETE FROM _bookmarks")
	s.key, s.difference = "foreign", "no page is the same"
	s.WantFailure("no page is the same")
}
