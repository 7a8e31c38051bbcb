package sync_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	gosync "sync"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
	"tapdeck/sync/internal/commit"
)

// dice is a seeded source of chance that several goroutines may share.
type dice struct {
	mu  gosync.Mutex
	rng *rand.Rand
}

func newDice(seed int) *dice { return &dice{rng: rand.New(rand.NewPCG(uint64(seed), 1))} }

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rng.IntN(sides)
}

// shakySink fails now and then, as a full or busy disk does.
type shakySink struct {
	*storage.DB
	dice *dice
	// One call in odds fails, until it is healed.
	odds   int
	healed *atomic.Bool
}

func (s shakySink) fails() bool { return !s.healed.Load() && s.dice.roll(s.odds) == 0 }

func (s shakySink) Write(table string, batch *row.Batch) (storage.Change, error) {
	if s.fails() {
		return storage.Change{}, errors.New("write failed")
	}
	return s.DB.Write(table, batch)
}

func (s shakySink) Commit() error {
	if s.fails() {
		return errors.New("commit failed")
	}
	return s.DB.Commit()
}

func TestCoverageNeverClaimsAMissingRow(t *testing.T) {
	enginetest.Slow(t)
	for seed := range 12 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d := newDice(seed)
			toy := newToy(t, "streams: [a, b]")
			toy.Wrap = func(db *storage.DB) commit.Sink { return shakySink{db, d, 60, new(atomic.Bool)} }
			for range 8 {
				toy.set(fmt.Sprintf("streams: [a, b], start_date: %dh", 1+d.roll(150)))
				toy.plan.Parts.Names = [][]string{nil, {"1"}, {"2"}, {"1", "2"}}[d.roll(4)]
				toy.plan.Windows.Slots.Resize(1 + d.roll(4))
				toy.Options.RestartBackfill = d.roll(8) == 0
				toy.clock.Advance(time.Duration(d.roll(30*3600)) * time.Second)
				ctx, stop := context.WithCancel(t.Context())
				toy.before = upset(d, stop)
				_, wait := toy.Start(ctx)
				_ = wait()
				stop()
				toy.wantCoverageTrue("toy_a", "toy_b")
			}
			toy.Wrap, toy.before = nil, nil
			toy.MustSync()
			for _, table := range []string{"toy_a", "toy_b"} {
				toy.wantRows(table, toy.Status(table).Timeline.Wanted)
			}
		})
	}
}

func upset(d *dice, stop func()) func(context.Context, string, sources.Task) error {
	return func(ctx context.Context, _ string, _ sources.Task) error {
		switch d.roll(500) {
		case 0:
			stop()
		case 1:
			return errors.New("connection lost")
		case 2:
			panic("boom")
		case 3, 4:
			return sources.ErrWindowTooLarge
		case 5:
			return &sources.BudgetSpent{Reason: "Budget spent"}
		}
		return ctx.Err()
	}
}

// wantCoverageTrue checks `_coverage` for the selection that each bookmark was saved under.
func (toy *toy) wantCoverageTrue(tables ...string) {
	toy.t.Helper()
	defer func(parts []string) { toy.plan.Parts.Names = parts }(toy.plan.Parts.Names)
	for _, table := range tables {
		toy.plan.Parts.Names = nil
		for _, row := range toy.Query("SELECT value FROM _bookmarks, json_each(state, '$.parts') WHERE stream = ?", table) {
			toy.plan.Parts.Names = append(toy.plan.Parts.Names, fmt.Sprint(row[0]))
		}
		toy.wantRows(table, toy.Coverage(table)...)
	}
}

// TestMain finds any goroutine that this leaks.
func TestRandomSteeringEndsExactAlsoWhileWritesFail(t *testing.T) {
	enginetest.Slow(t)
	for seed := range 12 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d, tables := newDice(seed), []string{"toy_a", "toy_b"}
			toy := newToy(t, "streams: [a, b], start_date: 200h")
			toy.plan.Windows.Slots.Resize(1 + d.roll(4))
			toy.before = func(ctx context.Context, _ string, _ sources.Task) error { return ctx.Err() }
			var healed atomic.Bool
			healed.Store(seed%2 == 0)
			toy.Wrap = func(db *storage.DB) commit.Sink { return shakySink{db, d, 6, &healed} }
			app := toy.startApp()
			for range 150 {
				name, from := tables[d.roll(2)], -d.roll(200)
				[]func(string){
					app.Pause, app.Resume, app.Resume, app.Retry, app.SyncNow, app.RestartBackfill,
					func(name string) { app.Refetch(name, hours(from, from+d.roll(60))) },
					func(name string) { app.Switch(name, d.roll(3) > 0) },
				}[d.roll(8)](name)
				app.Snapshot()
				if d.roll(4) == 0 {
					toy.Query("SELECT count(*) FROM _coverage") // This gives the load a moment.
				}
			}
			healed.Store(true)
			for _, name := range tables {
				app.Switch(name, true)
				app.Resume(name)
			}
			for _, name := range tables {
				app.await(name, "ends", func(s sync.StreamStatus) bool {
					app.Retry(name)
					return s.State == sync.Done && s.Progress == 1
				})
			}
			app.quit()
			toy.wantCoverageTrue(tables...)
			toy.MustSync()
			toy.Want("SELECT (SELECT count(*) FROM toy_a), count(*) FROM toy_b", "[[400 400]]")
		})
	}
}
