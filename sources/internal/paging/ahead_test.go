package paging

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/sources"
)

// These run in a bubble, which fails if a goroutine is left, and whose clock moves only when all of them wait.

type fourAtOnce struct{}

func (fourAtOnce) Pace() sources.Pace  { return sources.Pace{Concurrency: 4} }
func (fourAtOnce) LocalNow() time.Time { return time.Now() }

func firstKeys(n int) (keys []int) {
	for key := range n {
		keys = append(keys, key)
	}
	return keys
}

func passOn(_, _ int, err error) error { return err }

func TestASlowFetchBoundsThoseBehindItAndKeepsTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var begun, running atomic.Int64
		var used []int
		ahead := Ahead[int, int]{Gate: fourAtOnce{}, Fetch: func(_ context.Context, key int, turn *Turn) (int, error) {
			begun.Add(1)
			if running.Add(1) > 4 {
				t.Error("more than 4 run at once")
			}
			defer running.Add(-1)
			time.Sleep(time.Duration(1+key*7%5) * time.Second)
			if key == 0 {
				time.Sleep(time.Hour)
				if begun.Load() != 7 {
					t.Errorf("%d began before the first ended, want 7", begun.Load())
				}
			}
			turn.Then(func() { used = append(used, key) })
			return key, nil
		}}
		if err := ahead.Each(t.Context(), firstKeys(50), passOn); err != nil || !slices.Equal(used, firstKeys(50)) {
			t.Errorf("used %v, %v", used, err)
		}
	})
}

func TestLargeRepliesAreHeldWithinTheBoundAndUsedOnce(t *testing.T) {
	for name, c := range map[string]struct{ calls, megabytes, mostFetches int }{
		"one huge reply": {1, 100, 26}, "many replies": {100, 1, 20},
	} {
		synctest.Test(t, func(t *testing.T) {
			var fetches atomic.Int64
			used := map[int]int{}
			ahead := &Ahead[int, int]{Gate: fourAtOnce{}}
			ahead.Fetch = func(ctx context.Context, key int, turn *Turn) (int, error) {
				fetches.Add(1)
				for range c.calls {
					if err := turn.AwaitRoom(ctx); err != nil {
						return 0, err
					}
					for range c.megabytes {
						time.Sleep(time.Duration(100+key) * time.Millisecond)
						if err := turn.Do(1<<20, func() error { used[key]++; return nil }); err != nil {
							return 0, err
						}
						if ahead.held.Load() > mostHeld {
							t.Errorf("%s: %d bytes are held", name, ahead.held.Load())
						}
					}
				}
				return 0, nil
			}
			err := ahead.Each(t.Context(), firstKeys(20), func(key, _ int, err error) error {
				if used[key] != 100 {
					t.Errorf("%s: %d of 100 records of %d were used", name, used[key], key)
				}
				return err
			})
			if err != nil || fetches.Load() > int64(c.mostFetches) {
				t.Errorf("%s: %d fetches for 20 keys, %v", name, fetches.Load(), err)
			}
		})
	}
}

func TestAFailureComesInItsTurnAndStopsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var done []int
		ahead := Ahead[int, int]{Gate: fourAtOnce{}, Fetch: func(ctx context.Context, key int, _ *Turn) (int, error) {
			switch {
			case key == 2:
				panic("broken")
			case key > 2:
				<-ctx.Done()
			default:
				time.Sleep(time.Minute)
			}
			return key, nil
		}}
		err := ahead.Each(t.Context(), firstKeys(50), func(_, result int, err error) error {
			if err == nil {
				done = append(done, result)
			}
			return err
		})
		if _, panicked := errors.AsType[*guard.Panic](err); !panicked || !slices.Equal(done, firstKeys(2)) {
			t.Errorf("did %v, and then %v", done, err)
		}
	})
}
