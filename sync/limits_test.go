package sync_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func TestRefetchReadsOnlyItsRangeAndKeepsItCovered(t *testing.T) {
	toy := newToy(t, "start_date: 74h")
	toy.MustSync()
	toy.takeTasks()
	toy.before = func(_ context.Context, _ string, task sources.Task) error {
		if task.Windowed.Lane == sources.Backfill {
			return errors.New("refused")
		}
		return nil
	}
	app := toy.startApp()
	app.awaitState("toy_a", sync.Done)
	app.Refetch("toy_a", hours(-60, -30))
	app.awaitState("toy_a", sync.Failed)
	app.quit()
	wantRanges(t, "coverage", toy.Coverage("toy_a"), hours(-74, -2))
	toy.before = nil
	toy.takeTasks()
	toy.MustSync()
	toy.wantReads("incremental -2..0", "backfill -54..-30", "backfill -60..-54")
}

func TestSwitchesOutlastTheAppAndLeaveSyncToTheConfig(t *testing.T) {
	toy := newToy(t, "start_date: 5h")
	app := toy.startApp()
	app.awaitState("toy_a", sync.Done)
	app.awaitState("toy_b", sync.Off)
	app.Switch("toy_a", false)
	app.Switch("toy_b", true)
	app.Switch("toy_found_*", true)
	for _, name := range []string{"toy_b", "toy_found_x", "toy_found_y"} {
		app.awaitState(name, sync.Done)
	}
	app.Switch("toy_found_y", false)
	app.quit()
	toy.takeTasks()

	app = toy.startApp()
	for name, state := range map[string]sync.State{"toy_a": sync.Off, "toy_b": sync.Done, "toy_found_x": sync.Done, "toy_found_y": sync.Off} {
		app.awaitState(name, state)
	}
	app.quit()
	toy.wantReads()
	toy.MustSync()
	toy.wantReads("incremental -2..0")
}

func TestTheETACountsQuotaResets(t *testing.T) {
	toy := newToy(t, "start_date: 2000h")
	q := toy.meter(80_000)
	app := toy.startApp()
	defer app.quit()
	waiting := app.await("toy_a", "waits for quota", func(s sync.StreamStatus) bool { return s.Wait.Cause == sources.Budget })
	// About 1,200 hours are left, and a day's quota buys 800.
	if forecast := app.Snapshot().Sources[0].Forecast; !waiting.ETA.Equal(q.Reset().Add(day)) || forecast.QuotaDays != 3 || forecast.Bytes != 200_000-q.spent.Load() || forecast.Exports != 13 {
		t.Errorf("the ETA is %s, with %+v", waiting.ETA, forecast)
	}
}

func TestTimeIsSplitByCause(t *testing.T) {
	toy := newToy(t, "start_date: 1h")
	toy.before = func(_ context.Context, _ string, task sources.Task) error {
		toy.clock.Advance(time.Second)
		defer task.Watcher.Waiting(sources.Wait{Cause: sources.Vendor, Reason: "Queued"})()
		toy.clock.Advance(time.Minute)
		return nil
	}
	app := toy.startApp()
	defer app.quit()
	app.awaitState("toy_a", sync.Done)
	toy.clock.Advance(time.Hour)
	if spent := app.Snapshot().Sources[0].Time; spent[sync.Working] != 2*time.Second || spent[sources.Vendor] != 2*time.Minute || spent[sources.Pacing] != 0 {
		t.Errorf("spent %v", spent)
	}
}

func TestRunsAndLogsAreRecordedAndPruned(t *testing.T) {
	toy := newToy(t, "start_date: 1h")
	toy.MustSync()
	enginetest.Query(t, toy.Path, "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 30000) INSERT INTO _logs (message) SELECT 'old' FROM n")
	toy.before = func(context.Context, string, sources.Task) error { return errors.New("refused") }
	toy.WantFailure("refused")
	toy.Want("SELECT id, result, rows_read, error LIKE '%refused%' FROM _runs", "[[1 complete 2 <nil>] [2 failed 0 1]]")
	toy.Want("SELECT count(*), sum(level = 'ERROR' AND run_id = 2 AND stream = 'toy_a') FROM _logs", "[[20000 1]]")

	enginetest.Query(t, toy.Path, "DROP TABLE _logs")
	toy.before = nil
	toy.MustSync()
}

func TestInOrderReadsOneWindowOfEntitiesAtATime(t *testing.T) {
	for inOrder, want := range map[bool]int{true: 1, false: 4} {
		toy := newToy(t, "start_date: 200h, streams: [a]")
		toy.entities, toy.Options.InOrder, toy.plan.Windows.Slots = true, inOrder, sources.NewSlots(4, "Waiting")
		toy.before = func(ctx context.Context, _ string, task sources.Task) error {
			return task.Watcher.Sleep(ctx, sources.Wait{Cause: sources.Vendor, Reason: "Queued", Until: t0.Add(time.Minute)})
		}
		app := toy.startApp()
		// The pass rests once it has begun all that it may: the clock then has those reads and the next interval.
		app.await("toy_a", "is queued", func(s sync.StreamStatus) bool { return len(s.Reads) >= want && toy.clock.Sleepers() > want })
		if reads := len(toy.takeTasks()); reads != want {
			t.Errorf("with InOrder %t, %d reads are under way, want %d", inOrder, reads, want)
		}
		var most atomic.Int32
		toy.outcome = func(sources.Task) sources.Outcome {
			most.Store(max(most.Load(), int32(len(enginetest.StreamIn(app.Snapshot(), "toy_a").Reads))))
			return sources.Outcome{}
		}
		toy.clock.Advance(time.Minute)
		app.awaitState("toy_a", sync.Done)
		app.quit()
		if (most.Load() == 1) != inOrder {
			t.Errorf("with InOrder %t, up to %d reads ran at once", inOrder, most.Load())
		}
	}
}
