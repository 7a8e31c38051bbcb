package gate_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sync/enginetest"
)

func (b *bench) get(route string) error {
	return b.Do(b.t.Context(), b, gate.Call{
		Route: route,
		Request: func(ctx context.Context) (*http.Request, error) {
			return http.NewRequestWithContext(ctx, http.MethodGet, b.url+"/"+route, nil)
		},
		Reply: func(*gate.Reply) error { return nil },
	})
}

func advertise(w http.ResponseWriter, resource string, limit, left, seconds int) {
	for name, value := range map[string]any{"Resource": resource, "Limit": limit, "Remaining": left, "Reset": seconds} {
		w.Header().Set("X-RateLimit-"+name, fmt.Sprint(value))
	}
}

func TestASpentAllowanceHoldsOnlyItsOwnCalls(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusForbidden, http.StatusTooManyRequests} {
		b := newBench(t, asIs, func(n int, w http.ResponseWriter, r *http.Request) {
			if n == 1 {
				advertise(w, "search", 30, 0, 60)
				w.WriteHeader(status)
			} else {
				advertise(w, r.URL.Path[1:], map[string]int{"/search": 30, "/core": 5000}[r.URL.Path], 20, 3000)
			}
		})
		b.clock = clocktest.New(b.clock.Now())
		b.Gate = gate.New("Vendor", sources.Env{Clock: b.clock}, sources.Settings{RequestTimeout: time.Minute, Concurrency: 1, RateLimit: sources.Rate{Calls: 99, Per: time.Second}})
		b.FollowConventions()
		searched := make(chan error)
		go func() { searched <- errors.Join(b.get("search"), b.get("search")) }()
		enginetest.Eventually(t, "the search waits", func() bool { return b.clock.Sleepers() == 1 })
		if err := errors.Join(b.get("core"), b.get("core")); err != nil {
			t.Fatal(err)
		}
		if g := b.Allowance(); len(g) != 2 || g[0].Name != "Limit: core" || g[1].Name != "Limit: search" || g[1].Used != 30 {
			t.Errorf("after HTTP %d, Limits would show %+v", status, g)
		}
		b.clock.Advance(61 * time.Second)
		if err := <-searched; err != nil {
			t.Error(err)
		}
	}
}

func TestHeadersSetThePaceAndAreNeverOverdrawn(t *testing.T) {
	const limit, calls = 25, 100
	for isDefault, want := range map[bool][2]time.Duration{true: {3 * time.Minute, 10 * time.Minute}, false: {45 * time.Minute, 2 * time.Hour}} {
		var b *bench
		var mu sync.Mutex
		used := map[time.Time]int{}
		b = newBench(t, func(s *sources.Settings) {
			s.RateLimit, s.RateIsDefault, s.Concurrency = sources.Rate{Calls: 2, Per: time.Minute}, isDefault, 8
		}, func(_ int, w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			now := b.clock.Now()
			resets := now.Truncate(time.Minute).Add(time.Minute)
			used[resets]++
			if used[resets] > limit {
				t.Error("a call went past the limit")
			}
			advertise(w, "", limit, max(limit-used[resets], 0), int(resets.Sub(now).Seconds()))
		})
		b.FollowConventions()
		began := b.clock.Now().Truncate(time.Minute)
		var all sync.WaitGroup
		for i := range calls {
			all.Go(func() {
				if err := b.get(fmt.Sprint(i % 2)); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if took := b.clock.Now().Sub(began); took < want[0] || took > want[1] || b.Pace().ByHeaders != isDefault {
			t.Errorf("with the default rate %t, the calls took %s", isDefault, took)
		}
	}
}

func TestALimitThatTheHeadersHideBringsBackTheDefaultPace(t *testing.T) {
	b := newBench(t, func(s *sources.Settings) { s.RateIsDefault = true }, func(n int, w http.ResponseWriter, _ *http.Request) {
		advertise(w, "core", 5000, 5000-n, 3000)
		if n == 2 {
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"message": "You have exceeded a secondary rate limit", "retry_after": 7}`)
		}
	})
	b.FollowConventions()
	if err := errors.Join(b.get("a"), b.get("a")); err != nil || len(b.arrivals) != 3 || b.arrivals[2].Sub(b.arrivals[1]) < 7*time.Second || b.Pace().ByHeaders {
		t.Errorf("%v, after calls at %v, with %+v", err, b.arrivals, b.Pace())
	}
}
