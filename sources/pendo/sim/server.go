package sim

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
)

// maxRequestBytes is far above any pipeline that extraction needs.
const maxRequestBytes = 1 << 20

// Server is Pendo's API under /api/v1. It is safe for concurrent use and
// starts no goroutine.
type Server struct {
	*Store
	*Faults
	*Traffic

	opts   Options
	closed context.Context
	close  context.CancelFunc
}

// New returns a server with its own copy of data, which may be nil.
func New(opts Options, data *Data) *Server {
	s := &Server{opts: opts.withDefaults()}
	s.Store = newStore(s.opts.Clock, s.opts.Zone, data)
	s.Faults = &Faults{random: seeded(opts.Seed, "faults", 0), rate: s.opts.FaultRate, kinds: s.opts.FaultKinds}
	s.Traffic = &Traffic{opts: &s.opts, faults: s.Faults}
	s.closed, s.close = context.WithCancel(context.Background())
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
	answer := api{&s.opts, s.Store}.route(c)
	logged, rejection := s.admit(c)
	release := sync.OnceFunc(s.leave)
	defer release()

	if s.opts.Latency > 0 && s.opts.Clock.SleepUntil(r.Context(), c.Time.Add(s.opts.Latency)) != nil {
		return
	}
	out := rejection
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
