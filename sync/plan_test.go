package sync_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func TestIncrementalGoesFirstThenBackfillNewestFirst(t *testing.T) {
	toy := newToy(t, "start_date: 60h")
	toy.MustSync()
	toy.wantReads("incremental -2..0", "backfill -26..-2", "backfill -50..-26", "backfill -60..-50")
	toy.wantRows("toy_a", hours(-60, 0))
	wantRanges(t, "coverage", toy.Coverage("toy_a"), hours(-60, -2))
	if s := toy.Status("toy_a"); s.State != sync.Done || s.Rows != 120 || s.Progress != 1 || s.Timeline.Gaps != nil {
		t.Errorf("status = %+v", s)
	}
}

func TestLaterPassesReadOnlyWhatIsMissing(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	toy.MustSync()
	toy.takeTasks()

	toy.clock.Advance(3*time.Hour + 400*time.Millisecond)
	toy.MustSync()
	toy.wantReads("incremental -2..3")

	toy.set("start_date: 2026-03-19")
	toy.MustSync()
	toy.wantReads("incremental 1..3", "backfill -36..-26")

	toy.clock.Advance(2 * day)
	toy.MustSync()
	toy.wantReads("incremental 1..25", "incremental 25..49", "incremental 49..51")
	wantRanges(t, "coverage", toy.Coverage("toy_a"), hours(-36, 49))
}

func TestBoundsOfTheWantedRange(t *testing.T) {
	for config, want := range map[string][]string{
		"start_date: 2026-03-21":                       nil,
		"start_date: 2026-03-18, end_date: 2026-03-18": {"backfill -60..-36"},
		"start_date: 9d, start_dates: {a: 1h}":         {"incremental -1..0"},
	} {
		t.Run(config, func(t *testing.T) {
			toy := newToy(t, config)
			toy.MustSync()
			toy.wantReads(want...)
		})
	}
}

func TestWiderSelectionReadsOnlyTheAddition(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	toy.plan.Parts.Names = []string{"1"}
	toy.MustSync()
	toy.takeTasks()

	toy.plan.Parts.Names = []string{"1", "2"}
	toy.MustSync()
	toy.wantReads("incremental -2..0 [1 2]", "backfill -26..-2 [2]")
	toy.wantRows("toy_a", hours(-26, 0))

	toy.plan.Parts.Names = []string{"2"}
	toy.MustSync()
	toy.wantReads("incremental -2..0 [2]")
}

func TestLookbackComesAtMostOnceADay(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	toy.plan.Windows.Lookback, toy.plan.Windows.Size.Longest = 10*time.Hour, 9*day
	toy.MustSync()
	toy.takeTasks()
	for _, want := range []string{"incremental -12..12", "incremental 10..24", "incremental 2..36"} {
		toy.clock.Advance(12 * time.Hour)
		toy.MustSync()
		toy.wantReads(want)
	}
}

func TestBackfillThatOutlastsTheLagEndsWithAnIncrementalRead(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	var slow atomic.Bool
	toy.before = func(_ context.Context, _ string, task sources.Task) error {
		if task.Windowed.Lane == sources.Backfill && !slow.Swap(true) {
			toy.clock.Advance(5 * time.Hour)
		}
		return nil
	}
	toy.MustSync()
	toy.wantReads("incremental -2..0", "backfill -26..-2", "incremental -2..5")
}

func TestWindowsHalveAndGrowBack(t *testing.T) {
	toy := newToy(t, "start_date: 86h")
	toy.before = func(_ context.Context, _ string, task sources.Task) error {
		if task.Window.Length() > 12*time.Hour && task.Window.To.After(hours(-20, 0).From) {
			return fmt.Errorf("timed out: %w", sources.ErrWindowTooLarge)
		}
		return nil
	}
	toy.MustSync()
	toy.wantReads("incremental -2..0", "backfill -26..-2", "backfill -14..-2", "backfill -26..-14", "backfill -38..-26",
		"backfill -62..-38", "backfill -86..-62")

	toy.before = func(context.Context, string, sources.Task) error { return sources.ErrWindowTooLarge }
	if err := toy.Sync(); err == nil {
		t.Fatal("a window that cannot shrink must fail the stream")
	}
	toy.wantReads("incremental -2..0", "incremental -2..-1")
}

func TestExpiredRangesAreNeitherHeldNorAskedForAgain(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	toy.outcome = func(sources.Task) sources.Outcome { return sources.Outcome{KeptFrom: hours(-10, 0).From} }
	toy.MustSync()
	toy.takeTasks()
	wantRanges(t, "coverage", toy.Coverage("toy_a"), hours(-10, -2))
	wantRanges(t, "expired", toy.Status("toy_a").Timeline.Expired, hours(-26, -10))
	toy.MustSync()
	toy.wantReads("incremental -2..0")
}

func TestInterruptedWindowCoversOnlyItsOwnBounds(t *testing.T) {
	toy := newToy(t, "start_date: 8h")
	toy.plan.Windows.Lag = 8 * time.Hour
	var rows atomic.Int32
	toy.before = func(context.Context, string, sources.Task) error {
		if rows.Add(1) == 13 {
			return errors.New("connection lost")
		}
		return nil
	}
	if err := toy.Sync(); err == nil || !strings.Contains(err.Error(), "toy_a failed: connection lost") {
		t.Fatalf("err = %v", err)
	}
	toy.takeTasks()
	toy.clock.Advance(10 * time.Hour)
	toy.MustSync()
	toy.wantReads("incremental -8..0 resumed", "incremental -8..10")
}

// quota is a daily allowance at 100 bytes for each hour read.
type quota struct{ daily, spent atomic.Int64 }

func (q *quota) Daily() int64 { return q.daily.Load() }
func (q *quota) Left() int64  { return q.Daily() - q.spent.Load() }

func (q *quota) Reset() time.Time { return t0.Add(10 * time.Hour) }

func (toy *toy) meter(daily int64) *quota {
	q := &quota{}
	q.daily.Store(daily)
	toy.plan.Windows.Size = sources.Sizing{Shortest: time.Hour, Longest: 30 * day, Align: time.Hour}
	toy.plan.Metered = sources.Metered{Quota: q, Probe: day}
	toy.before = func(_ context.Context, _ string, task sources.Task) error {
		if task.Metered.ExpectedBytes > q.Left() {
			return &sources.BudgetSpent{Reason: "Budget spent", Until: toy.clock.Now().Add(day)}
		}
		return nil
	}
	toy.outcome = func(task sources.Task) sources.Outcome {
		bytes := int64(100 * task.Window.Length().Hours())
		q.spent.Add(bytes)
		return sources.Outcome{MeteredBytes: bytes}
	}
	return q
}

func TestWindowsAreSizedFromTheBytesSeen(t *testing.T) {
	toy := newToy(t, "start_date: 230h")
	toy.meter(80_000)
	toy.MustSync()
	toy.wantReads("incremental -24..0", "backfill -124..-24", "backfill -230..-124")
}

func TestTheRemainderIsReadLastInTheLongestWindows(t *testing.T) {
	toy := newToy(t, "start_date: 30h")
	toy.meter(80_000)
	toy.plan.Parts.Remainder, toy.plan.Windows.From = "older", hours(-230, 0).From
	toy.MustSync()
	toy.wantReads("incremental -30..0", "backfill -230..-30")
}

func TestShortQuotaGoesToTheFirstStreamAndParksTheRest(t *testing.T) {
	enginetest.Slow(t)
	toy := newToy(t, "start_date: 1000h, streams: [b, a]")
	q := toy.meter(80_000)
	incomplete, _ := errors.AsType[*sync.Incomplete](toy.Sync())
	if incomplete == nil || len(incomplete.Waiting) != 2 || len(incomplete.Failed) != 0 {
		t.Fatalf("result = %+v, want both streams waiting for quota", incomplete)
	}
	first, second := toy.Coverage("toy_b").Length(), toy.Coverage("toy_a").Length()
	if first < 600*time.Hour || second > 130*time.Hour || q.Left() < 0 {
		t.Errorf("first stream holds %s, second %s, with %d bytes left", first, second, q.Left())
	}
	for days := 1; toy.Sync() != nil; days++ {
		if days > 3 {
			t.Fatal("the backfill never ends")
		}
		q.spent.Store(0)
	}
	toy.wantRows("toy_a", hours(-1000, 0))
	toy.wantRows("toy_b", hours(-1000, 0))
}

func TestReadAllAgainFinishesOneRoundBeforeTheNext(t *testing.T) {
	toy := newToy(t, "start_date: 50h")
	toy.plan.Windows.ReadAllAgain = true
	toy.MustSync()
	toy.takeTasks()
	toy.before = func(_ context.Context, _ string, task sources.Task) error {
		if task.Window.From.Equal(hours(-50, 0).From) {
			return errors.New("refused")
		}
		return nil
	}
	_ = toy.Sync()
	toy.wantReads("incremental -2..0", "backfill -26..-2", "backfill -50..-26")
	toy.before = nil
	toy.MustSync()
	toy.wantReads("incremental -2..0", "backfill -50..-26")
}
