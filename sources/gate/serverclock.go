package gate

import (
	"net/http"
	"sync"
	"time"
)

// serverClock follows the Date header, so that a wrong local clock cannot put
// a window in the server's future.
type serverClock struct {
	mu    sync.Mutex
	heard bool
	// lead is how far the server's clock is ahead of ours, at least.
	lead time.Duration
}

// Now is the server's time as far as replies have shown it, never ahead of it.
func (g *Gate) Now() time.Time { return g.clock.Now().Add(g.server.offset()).UTC() }

// Local converts a time on the server's clock to the local one, never early.
func (g *Gate) Local(serverTime time.Time) time.Time { return serverTime.Add(-g.server.offset()) }

func (s *serverClock) observe(h http.Header, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = true
	// A Date is rounded down and has travelled, so it errs on the safe side.
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		s.lead = date.Sub(now)
	}
}

func (s *serverClock) offset() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lead
}

func (s *serverClock) answered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard
}

// LocalNow is the time by this machine's clock.
func (g *Gate) LocalNow() time.Time { return g.clock.Now() }
