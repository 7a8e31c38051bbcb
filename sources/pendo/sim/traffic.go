package sim

import (
	"cmp"
	"net/http"
	"sync"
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

// Traffic admits requests within the limits, and keeps the log and the counts.
type Traffic struct {
	opts   *Options
	faults *Faults

	mu       sync.Mutex
	admitted []time.Time
	active   int
	log      []*Request
	stats    Stats
}

// Requests returns the requests in order of arrival, up to the last 100,000.
func (t *Traffic) Requests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	out := make([]Request, len(t.log))
	for i, request := range t.log {
		out[i] = *request
	}
	return out
}

// Stats returns the counts so far.
func (t *Traffic) Stats() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stats
}

func (t *Traffic) record(request Request) *Request {
	if len(t.log) == maxLogged {
		t.log = t.log[1:]
	}
	t.log = append(t.log, &request)
	return &request
}

// finish completes the log before the reply leaves, so a client that has its
// answer also finds it logged.
func (t *Traffic) finish(logged *Request, out reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	logged.Status, logged.Rows = out.status, len(out.rows)
	if out.malformed {
		t.stats.Malformed++
	}
}

func malformed(message string) reply {
	out := plain(http.StatusBadRequest, message)
	out.malformed = true
	return out
}

// admit logs a request and applies the faults and limits. A zero reply lets it
// through, though c.Fault may still break its body.
func (t *Traffic) admit(c *call) (*Request, reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.Time = t.opts.Clock.Now()
	t.active++
	t.stats.Requests++
	t.stats.PeakConcurrency = max(t.stats.PeakConcurrency, t.active)
	c.random = seeded(t.opts.Seed, "ties", int64(t.stats.Requests))
	rejection := t.refuse(c)
	return t.record(c.Request), rejection
}

func (t *Traffic) refuse(c *call) reply {
	if t.opts.WrongRegion {
		return plain(http.StatusBadRequest, "Bad Request")
	}
	if c.http.Header.Get("X-Pendo-Integration-Key") != t.opts.Key {
		return plain(http.StatusForbidden, "Forbidden")
	}
	if wait := t.rateWait(c.Time); wait > 0 {
		t.stats.OverRate++
		return t.throttle(wait)
	}
	if t.opts.Concurrency > 0 && t.active > t.opts.Concurrency {
		t.stats.OverConcurrency++
		return t.throttle(time.Second)
	}
	if fault, ok := t.faults.next(c); ok {
		t.stats.Injected++
		c.Fault, c.Injected = fault.Kind, true
		return t.faultReply(fault)
	}
	if c.span > t.opts.MaxSpan.Milliseconds() {
		t.stats.TooWide++
		c.Fault = t.opts.TooWide
		return t.faultReply(Fault{Kind: c.Fault})
	}
	return reply{}
}

// rateWait counts a request in the sliding window, or says when there is room.
func (t *Traffic) rateWait(now time.Time) time.Duration {
	if t.opts.RateLimit <= 0 {
		return 0
	}
	if len(t.admitted) == t.opts.RateLimit {
		if wait := t.admitted[0].Add(t.opts.RateWindow).Sub(now); wait > 0 {
			return wait
		}
		t.admitted = t.admitted[1:]
	}
	t.admitted = append(t.admitted, now)
	return 0
}

func (t *Traffic) throttle(wait time.Duration) reply {
	out := plain(http.StatusTooManyRequests, "Too Many Requests")
	if !t.opts.NoRetryAfter {
		out.retryAfter = wait
	}
	return out
}

func (t *Traffic) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.active--
}

// faultReply is zero for the kinds that need a true answer to break.
func (t *Traffic) faultReply(f Fault) reply {
	switch f.Kind {
	case ResetInBody, SilenceInBody, CutOff:
		return reply{}
	case Reset, Silence:
		return reply{breaks: f.Kind}
	case Canned:
		return reply{status: cmp.Or(f.Status, http.StatusOK), contentType: "application/json", head: f.Body}
	case Throttled:
		return t.throttle(cmp.Or(f.RetryAfter, time.Second))
	default:
		return errorPage(f)
	}
}
