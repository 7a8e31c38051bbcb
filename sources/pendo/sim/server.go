package sim

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// maxRequestBytes is far above any pipeline that extraction needs.
const maxRequestBytes = 1 << 20

// Server is Pendo's API under /api/v1. It is safe for concurrent use and
// starts no goroutine.
type Server struct {
	opts   Options
	closed context.Context
	close  context.CancelFunc

	dataMu sync.RWMutex
	tables map[string]table
	// cleared holds the events of the tags that are being rebuilt, by tag id.
	cleared sync.Map

	mu       sync.Mutex
	random   *rand.Rand
	script   []*Fault
	admitted []time.Time
	active   int
	log      []*Request
	stats    Stats
}

// New returns a server with its own copy of data, which may be nil.
func New(opts Options, data *Data) *Server {
	s := &Server{opts: opts.withDefaults(), tables: map[string]table{}, random: seeded(opts.Seed, "faults", 0)}
	s.closed, s.close = context.WithCancel(context.Background())
	if data != nil {
		for source, rows := range *data {
			s.tables[source] = table{}.with(source, rows)
		}
	}
	return s
}

// Close ends the silences that would otherwise last until their clients leave.
func (s *Server) Close() { s.close() }

// call is one request on its way to a reply.
type call struct {
	Request
	http   *http.Request
	random *rand.Rand
	span   int64 // milliseconds of events that it scans
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, "cannot read the request body", http.StatusBadRequest)
		return
	}
	c := &call{http: r, Request: Request{Method: r.Method, Path: r.URL.RequestURI(), Body: string(body)}}
	answer := s.route(c)
	logged, refusal := s.admit(c)
	release := sync.OnceFunc(s.leave)
	defer release()

	if s.opts.Latency > 0 && s.opts.Clock.SleepUntil(r.Context(), c.Time.Add(s.opts.Latency)) != nil {
		return
	}
	out := refusal
	if out.status == 0 && out.breaks == "" {
		out = answer()
	}
	if out.status == http.StatusOK && c.Fault != "" && c.Fault != Canned {
		out.breaks = c.Fault
	}
	s.finish(logged, out)
	w.Header().Set("Date", s.opts.Clock.Now().UTC().Format(http.TimeFormat))
	s.send(w, r, out, release)
}

// admit logs a request and applies the faults and limits. A zero reply lets it
// through, though c.Fault may still break its body.
func (s *Server) admit(c *call) (*Request, reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Time = s.opts.Clock.Now()
	s.active++
	s.stats.Requests++
	s.stats.PeakConcurrency = max(s.stats.PeakConcurrency, s.active)
	c.random = seeded(s.opts.Seed, "ties", int64(s.stats.Requests))
	refusal := s.refuse(c)
	return s.record(c.Request), refusal
}

func (s *Server) refuse(c *call) reply {
	if s.opts.WrongRegion {
		return plain(http.StatusBadRequest, "Bad Request")
	}
	if c.http.Header.Get("X-Pendo-Integration-Key") != s.opts.Key {
		return plain(http.StatusForbidden, "Forbidden")
	}
	if wait := s.rateWait(c.Time); wait > 0 {
		s.stats.OverRate++
		return s.throttle(wait)
	}
	if s.opts.Concurrency > 0 && s.active > s.opts.Concurrency {
		s.stats.OverConcurrency++
		return s.throttle(time.Second)
	}
	if fault, ok := s.nextFault(c); ok {
		s.stats.Injected++
		c.Fault, c.Injected = fault.Kind, true
		return s.faultReply(fault)
	}
	if c.span > s.opts.MaxSpan.Milliseconds() {
		s.stats.TooWide++
		c.Fault = s.opts.TooWide
		return s.faultReply(Fault{Kind: c.Fault})
	}
	return reply{}
}

// rateWait counts a request in the sliding window, or says when there is room.
func (s *Server) rateWait(now time.Time) time.Duration {
	if s.opts.RateLimit <= 0 {
		return 0
	}
	if len(s.admitted) == s.opts.RateLimit {
		if wait := s.admitted[0].Add(s.opts.RateWindow).Sub(now); wait > 0 {
			return wait
		}
		s.admitted = s.admitted[1:]
	}
	s.admitted = append(s.admitted, now)
	return 0
}

func (s *Server) throttle(wait time.Duration) reply {
	out := plain(http.StatusTooManyRequests, "Too Many Requests")
	if !s.opts.NoRetryAfter {
		out.retryAfter = wait
	}
	return out
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
}
