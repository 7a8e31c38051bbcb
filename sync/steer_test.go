package sync_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
	"tapdeck/sync/internal/commit"
)

// stallBackfill makes backfill reads hang after their first checkpoint while the flag is set.
func (toy *toy) stallBackfill() *atomic.Bool {
	var stall atomic.Bool
	var rows atomic.Int32
	stall.Store(true)
	toy.before = func(ctx context.Context, _ string, task sources.Task) error {
		if task.Windowed.Lane == sources.Backfill && stall.Load() && rows.Add(1) > 10 {
			defer task.Watcher.Waiting(sources.Wait{Cause: sources.Vendor, Reason: "Stalled"})()
			<-ctx.Done()
		}
		return ctx.Err()
	}
	return &stall
}

func stalled(s sync.StreamStatus) bool { return s.Wait.Reason == "Stalled" }

func TestPauseKeepsThePositionAndSurvivesARestart(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	stall := toy.stallBackfill()
	app := toy.startApp()
	if s := app.await("toy_a", "stalls", stalled); s.State != sync.Backfilling {
		t.Errorf("state = %s", s.State)
	}
	app.Pause("toy_a")
	app.quit()
	toy.takeTasks()
	stall.Store(false)

	app = toy.startApp()
	app.awaitState("toy_a", sync.Paused)
	app.SyncNow("toy_a")
	app.quit()
	toy.wantReads()

	app = toy.startApp()
	app.Resume("toy_a")
	app.awaitState("toy_a", sync.Done)
	app.Pause("toy_a")
	app.quit()
	toy.wantReads("backfill -26..-2 resumed", "incremental -2..0")

	toy.MustSync()
	toy.wantReads("incremental -2..0")
	if s := toy.Status("toy_a"); s.State != sync.Paused {
		t.Errorf("a single pass ignores the pause but must keep it; state = %s", s.State)
	}
}

func TestRestartBackfillKeepsRowsAndAbandonsWorkUnderWay(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	stall := toy.stallBackfill()
	app := toy.startApp()
	app.await("toy_a", "stalls", stalled)
	app.Pause("toy_a")
	app.RestartBackfill("toy_a")
	app.quit()
	toy.takeTasks()
	wantRanges(t, "coverage", toy.Coverage("toy_a"))
	toy.wantRows("toy_a", hours(-26, -21), hours(-2, 0))

	stall.Store(false)
	toy.clock.Advance(time.Hour)
	toy.MustSync()
	toy.wantReads("incremental -1..1", "backfill -25..-1", "backfill -26..-25")
	if toy.abandoned != 1 {
		t.Errorf("abandoned %d positions, want 1", toy.abandoned)
	}
}

func TestIncrementalGoesOnBesideAStuckBackfill(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	toy.plan.Windows.Slots.Resize(2)
	toy.stallBackfill()
	app := toy.startApp()
	defer app.quit()
	app.await("toy_a", "stalls alone", func(s sync.StreamStatus) bool { return stalled(s) && len(s.Reads) == 1 })
	reaches := func(hour int) func(sync.StreamStatus) bool {
		return func(s sync.StreamStatus) bool {
			return len(s.Timeline.Fetched) == 1 && s.Timeline.Fetched[0].To.Equal(hours(0, hour).To)
		}
	}
	toy.clock.Advance(time.Hour)
	app.SyncNow("toy_a")
	app.await("toy_a", "syncs when asked", reaches(-1))
	toy.clock.Advance(6 * time.Hour)
	app.await("toy_a", "syncs after the interval", reaches(5))
}

func TestPanicFailsOneStreamUntilRetried(t *testing.T) {
	toy := newToy(t, "start_date: 26h, streams: [a, b]")
	var fixed atomic.Bool
	toy.before = func(_ context.Context, stream string, _ sources.Task) error {
		if stream == "a" && !fixed.Load() {
			panic("boom")
		}
		return nil
	}
	app := toy.startApp()
	defer app.quit()
	app.awaitState("toy_b", sync.Done)
	if s := app.awaitState("toy_a", sync.Failed); !strings.Contains(s.Failure.What, "boom") || !strings.Contains(toy.Log(), "stack=") {
		t.Errorf("failure = %+v", s.Failure)
	}
	fixed.Store(true)
	app.Retry("toy_a")
	if s := app.awaitState("toy_a", sync.Done); s.Failure != nil || s.Rows != 52 {
		t.Errorf("status = %+v", s)
	}
}

func TestRetryCutsABackoffShort(t *testing.T) {
	toy := newToy(t, "start_date: 1h")
	var slept atomic.Bool
	wait := sources.Wait{Cause: sources.Backoff, Reason: "Backing off", Until: t0.Add(time.Minute)}
	toy.before = func(ctx context.Context, _ string, task sources.Task) error {
		if slept.Swap(true) {
			return nil
		}
		return task.Watcher.Sleep(ctx, wait)
	}
	app := toy.startApp()
	defer app.quit()
	app.await("toy_a", "backs off", func(s sync.StreamStatus) bool { return s.State == sync.Waiting && s.Wait == wait })
	app.Retry("toy_a")
	app.awaitState("toy_a", sync.Done)
}

func TestSpentBudgetIsSleptOutWhenAskedTo(t *testing.T) {
	toy := newToy(t, "start_date: 1h")
	reset := t0.Add(5 * time.Hour)
	toy.before = func(context.Context, string, sources.Task) error {
		if toy.clock.Now().Before(reset) {
			return &sources.BudgetSpent{Reason: "Budget spent", Until: reset}
		}
		return nil
	}
	if incomplete, ok := errors.AsType[*sync.Incomplete](toy.Sync()); !ok || len(incomplete.Waiting) != 1 {
		t.Fatalf("result = %v, want the stream waiting for quota", incomplete)
	}
	if s := toy.Status("toy_a"); s.State != sync.Waiting || !s.Wait.Until.Equal(reset) {
		t.Errorf("status = %+v", s)
	}
	toy.Options.WaitForBudget = true
	_, wait := toy.Start(t.Context())
	enginetest.Eventually(t, "the stream sleeps", func() bool { return toy.clock.Sleepers() == 1 })
	toy.clock.Advance(5 * time.Hour)
	if err := wait(); err != nil {
		t.Fatal(err)
	}
	toy.wantRows("toy_a", hours(-1, 5))
}

// brokenSink fails every commit while it is broken.
type brokenSink struct {
	*storage.DB
	broken *atomic.Bool
}

func (s brokenSink) Commit() error {
	if s.broken.Load() {
		return errors.New("the disk is full")
	}
	return s.DB.Commit()
}

func TestOrdersAndLogsOutlastAFileThatCannotBeWritten(t *testing.T) {
	for reads, order := range map[int]func(app){
		2: func(a app) { a.Refetch("toy_a", hours(-20, -10)) },
		3: func(a app) { a.RestartBackfill("toy_a") },
	} {
		toy := newToy(t, "start_date: 50h")
		var broken atomic.Bool
		toy.Wrap = func(db *storage.DB) commit.Sink { return brokenSink{db, &broken} }
		app := toy.startApp()
		app.awaitState("toy_a", sync.Done)
		toy.takeTasks()
		broken.Store(true)
		order(app)
		app.awaitState("toy_a", sync.Failed)
		broken.Store(false)
		app.Retry("toy_a")
		app.awaitState("toy_a", sync.Done)
		app.quit()
		if got := len(toy.takeTasks()); got != reads {
			t.Errorf("the order came to %d reads, want %d", got, reads)
		}
		toy.Want("SELECT count(*) > 0 FROM _logs WHERE message LIKE '%disk is full%'", "[[1]]")
	}
}

func TestAFailedDailyStreamIsTriedAfterTheInterval(t *testing.T) {
	toy := newToy(t, "start_date: 1h")
	toy.daily, toy.before = true, func(context.Context, string, sources.Task) error { return errors.New("refused") }
	app := toy.startApp()
	defer app.quit()
	if s := app.awaitState("toy_a", sync.Failed); !s.NextPass.Equal(t0.Add(6 * time.Hour)) {
		t.Errorf("the next pass is at %s", s.NextPass)
	}
}
