package gate_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/logs"
	secrets "tapdeck/internal/secret"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sync/enginetest"
)

const secret = "s3cret/+key"

// bench is a gate in front of a handler, and the watcher of its calls.
type bench struct {
	sources.Watcher
	*gate.Gate
	t     *testing.T
	clock *clocktest.Fake
	url   string

	mu       sync.Mutex
	log      strings.Builder
	arrivals []time.Time
	waits    []time.Duration
}

func newBench(t *testing.T, change func(*sources.Settings), answer func(n int, w http.ResponseWriter, r *http.Request)) *bench {
	b := &bench{t: t, clock: clocktest.New(time.Unix(1e9, 0)).SkipWaits(t, time.Hour)}
	settings := sources.Settings{RequestTimeout: time.Minute, RetryDelay: time.Second, MaxRetries: 4, Concurrency: 3, RateLimit: sources.Rate{Calls: 1000, Per: time.Second}}
	change(&settings)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		b.arrivals = append(b.arrivals, b.clock.Now())
		n := len(b.arrivals)
		b.mu.Unlock()
		answer(n, w, r)
	}))
	t.Cleanup(server.Close)
	b.Gate, b.url = gate.New("Vendor", sources.Env{Clock: b.clock}, settings), server.URL
	secrets.Add(secret)
	return b
}

func (b *bench) Stream() string              { return "stream" }
func (b *bench) Waiting(sources.Wait) func() { return func() {} }

func (b *bench) Log() *slog.Logger {
	return slog.New(logs.NewHandler(slog.LevelDebug, func(e logs.Entry) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.log.WriteString(e.Message + " " + e.Context + "\n")
	}))
}

func (b *bench) Sleep(ctx context.Context, wait sources.Wait) error {
	b.mu.Lock()
	b.waits = append(b.waits, wait.Until.Sub(b.clock.Now()))
	b.mu.Unlock()
	return b.clock.SleepUntil(ctx, wait.Until)
}

func (b *bench) call() error {
	return b.Do(b.t.Context(), b, gate.Call{
		Request: func(ctx context.Context) (*http.Request, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.url+"/path?q=1&client_secret=other", nil)
			if err == nil {
				request.Header.Set("X-Key", secret)
			}
			return request, err
		},
		Reply: func(reply *gate.Reply) error {
			_, err := io.Copy(io.Discard, reply.Body)
			return err
		},
	})
}

func (b *bench) calls(n int) {
	var all sync.WaitGroup
	for range n {
		all.Go(func() {
			if err := b.call(); err != nil {
				b.t.Error(err)
			}
		})
	}
	all.Wait()
}

func asIs(*sources.Settings) {}

func TestNoSlidingWindowHoldsTooManyCalls(t *testing.T) {
	var open, most atomic.Int64
	b := newBench(t, func(s *sources.Settings) { s.RateLimit = sources.Rate{Calls: 5, Per: 20 * time.Second} }, func(int, http.ResponseWriter, *http.Request) {
		most.Store(max(most.Load(), open.Add(1)))
		open.Add(-1)
	})
	b.calls(40)
	slices.SortFunc(b.arrivals, time.Time.Compare)
	for i := 5; i < len(b.arrivals); i++ {
		if gap := b.arrivals[i].Sub(b.arrivals[i-5]); gap <= 20*time.Second {
			t.Fatalf("six calls within %s", gap)
		}
	}
	if most.Load() > 3 {
		t.Errorf("%d calls at once", most.Load())
	}
}

func TestBackoffDoublesWithJitterAndEnds(t *testing.T) {
	b := newBench(t, asIs, func(_ int, w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "bad key "+secret, http.StatusBadGateway)
	})
	err := b.call()
	enginetest.WantWords(t, err.Error(), "HTTP 502", "5 times in a row")
	for i, wait := range b.waits {
		if middle := time.Second << i; wait < middle*3/4 || wait > middle*5/4 || wait == middle {
			t.Errorf("wait %d was %s", i+1, wait)
		}
	}
	enginetest.WantWords(t, b.log.String(), "GET "+b.url+"/path?q=1&client_secret=REDACTED", "status=502", "bad key REDACTED")
	if len(b.waits) != 4 || strings.Contains(b.log.String(), secret) {
		t.Errorf("%d waits, and the log:\n%s", len(b.waits), &b.log)
	}
}

func TestARefusalHoldsAllCallsAndIsFollowedByOneProbe(t *testing.T) {
	const together, refusals = 3, 12
	// A call that is on its way cannot be held, so none is refused before all of those have arrived.
	var onTheirWay sync.WaitGroup
	onTheirWay.Add(together)
	b := newBench(t, asIs, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n <= together {
			onTheirWay.Done()
			onTheirWay.Wait()
		}
		if n <= refusals {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	b.calls(10)
	for i := together; i <= refusals; i++ {
		if gap := b.arrivals[i].Sub(b.arrivals[i-1]); gap < 30*time.Second {
			t.Errorf("call %d came %s after a refusal", i+1, gap)
		}
	}
	enginetest.WantWords(t, b.log.String(), "accepts calls again")
}

func TestSilenceTimesOutBeforeAndInsideTheBody(t *testing.T) {
	b := newBench(t, func(s *sources.Settings) { s.RequestTimeout, s.MaxRetries = 30*time.Millisecond, 1 }, func(n int, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			_, _ = io.WriteString(w, "the start")
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	if err := b.call(); !errors.Is(err, gate.ErrTimeout) || strings.Contains(err.Error(), "client_secret") {
		t.Errorf("%v", err)
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	b := newBench(t, asIs, func(_ int, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	enginetest.WantWords(t, b.call().Error(), "redirects to "+elsewhere.URL, "endpoint")
}

func TestThePaceDropsAfterARefusalAndRecoversSlowly(t *testing.T) {
	b := newBench(t, func(s *sources.Settings) { s.RateLimit = sources.Rate{Calls: 100, Per: time.Minute} }, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n <= 2 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if err := b.call(); err != nil {
		t.Fatal(err)
	}
	for _, want := range []int{25, 50, 75, 100, 100} {
		if pace := b.Pace(); pace.Allowed != want || pace.Set.Calls != 100 {
			t.Errorf("the pace is %+v, want %d allowed", pace, want)
		}
		b.clock.Advance(5 * time.Minute)
	}
}

func TestRaisingThePaceFreesACallThatIsWaiting(t *testing.T) {
	b := newBench(t, func(s *sources.Settings) { s.RateLimit = sources.Rate{Calls: 1, Per: 24 * time.Hour} }, func(int, http.ResponseWriter, *http.Request) {})
	done := make(chan error)
	go func() { done <- errors.Join(b.call(), b.call()) }()
	enginetest.Eventually(t, "the second call waits", func() bool { return b.clock.Sleepers() == 1 })
	b.SetCalls(2)
	if err := <-done; err != nil || b.Pace().InWindow != 2 {
		t.Errorf("%v, with %+v", err, b.Pace())
	}
}
