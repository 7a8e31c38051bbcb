package sim

import (
	"net/http"
	"time"
)

// maxLogged keeps a long-running server's memory flat.
const maxLogged = 100_000

// Request is one request as the server saw it.
type Request struct {
	Time   time.Time
	Method string
	Path   string // as sent, with its query string
	Body   string

	Source      string
	First, Last int64  // as asked, before snapping; First is also a history call's starttime
	Filter      string // several steps are joined by " && "
	Limit       int    // 0: none
	Counts      bool   // the pipeline has a count, reduce or group step, known or not

	Status   int // 0: not answered, or not yet
	Rows     int // in the whole reply, even if a fault cut it short
	Fault    FaultKind
	Injected bool // Fault was scripted or random, not the client's doing
}

// Stats counts what the server has met.
type Stats struct {
	Requests        int
	PeakConcurrency int
	// OverRate, OverConcurrency and TooWide count limits that the client broke.
	OverRate, OverConcurrency, TooWide int
	// Malformed counts requests that the API does not know.
	Malformed int
	// Injected counts scripted and random faults, and is in no count above but Requests.
	Injected int
}

// Requests returns the requests in order of arrival, up to the last 100,000.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := make([]Request, len(s.log))
	for i, request := range s.log {
		out[i] = *request
	}
	return out
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *Server) record(request Request) *Request {
	if len(s.log) == maxLogged {
		s.log = s.log[1:]
	}
	s.log = append(s.log, &request)
	return &request
}

// finish completes the log before the reply leaves, so a client that has its
// answer also finds it logged.
func (s *Server) finish(logged *Request, out reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	logged.Status, logged.Rows = out.status, len(out.rows)
	if out.malformed {
		s.stats.Malformed++
	}
}

func malformed(message string) reply {
	out := plain(http.StatusBadRequest, message)
	out.malformed = true
	return out
}
