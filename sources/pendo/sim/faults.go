package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// FaultKind is a way for a request to go wrong.
type FaultKind string

// The kinds of fault. A silence lasts until the client leaves or the server is closed.
const (
	Throttled      FaultKind = "throttled"       // 429
	ServerError    FaultKind = "server-error"    // 502 with an HTML page
	GatewayTimeout FaultKind = "gateway-timeout" // 504
	RequestTimeout FaultKind = "request-timeout" // 408
	Reset          FaultKind = "reset"           // the connection drops before any answer
	ResetInBody    FaultKind = "reset-in-body"   // 200, half the rows, then it drops
	Silence        FaultKind = "silence"         // no answer
	SilenceInBody  FaultKind = "silence-in-body" // 200, half the rows, then nothing
	CutOff         FaultKind = "cut-off"         // 200, half the rows, then a clean end of HTTP
	BadRequest     FaultKind = "bad-request"     // 400
	Unauthorized   FaultKind = "unauthorized"    // 401
	Forbidden      FaultKind = "forbidden"       // 403
	NotFound       FaultKind = "not-found"       // 404
	Canned         FaultKind = "canned"          // Fault.Body, with 200 unless Fault.Status is set
)

var faultStatus = map[FaultKind]int{
	ServerError: http.StatusBadGateway, GatewayTimeout: http.StatusGatewayTimeout,
	RequestTimeout: http.StatusRequestTimeout, BadRequest: http.StatusBadRequest,
	Unauthorized: http.StatusUnauthorized, Forbidden: http.StatusForbidden, NotFound: http.StatusNotFound,
}

// Always is the Fault.Times of a fault that lasts until ClearFaults.
const Always = -1

// Fault scripts a failure of requests that pass the key check and the limits.
type Fault struct {
	Match      string // part of the path, query string or body; empty matches all
	Kind       FaultKind
	Skip       int           // matching requests to let through first
	Times      int           // default: once
	Status     int           // replaces the kind's own error status, such as 503
	Body       string        // for Canned
	RetryAfter time.Duration // for Throttled; default: one second
}

// Inject adds a fault. A request meets the earliest added that is due.
func (s *Server) Inject(fault Fault) {
	fault.Times = cmp.Or(fault.Times, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, &fault)
}

// ClearFaults drops the scripted faults and stops the random ones.
func (s *Server) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.opts.FaultRate = nil, 0
}

func (s *Server) nextFault(c *call) (Fault, bool) {
	for _, f := range s.script {
		if f.Times == 0 || !strings.Contains(c.Path, f.Match) && !strings.Contains(c.Body, f.Match) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		if f.Times > 0 {
			f.Times--
		}
		return *f, true
	}
	if s.random.Float64() < s.opts.FaultRate {
		return Fault{Kind: pick(s.random, s.opts.FaultKinds)}, true
	}
	return Fault{}, false
}

// faultReply is zero for the kinds that need a true answer to break.
func (s *Server) faultReply(f Fault) reply {
	switch f.Kind {
	case ResetInBody, SilenceInBody, CutOff:
		return reply{}
	case Reset, Silence:
		return reply{breaks: f.Kind}
	case Canned:
		return reply{status: cmp.Or(f.Status, http.StatusOK), contentType: "application/json", head: f.Body}
	case Throttled:
		return s.throttle(cmp.Or(f.RetryAfter, time.Second))
	default:
		return errorPage(f)
	}
}

func errorPage(f Fault) reply {
	status := cmp.Or(f.Status, faultStatus[f.Kind], http.StatusInternalServerError)
	out := plain(status, http.StatusText(status))
	switch {
	case f.Kind == BadRequest:
		out.head = badFilter
	case status >= http.StatusInternalServerError:
		out.contentType = "text/html"
		out.head = fmt.Sprintf("<html>\n<head><title>%d</title></head>\n<body><h1>%s</h1></body>\n</html>\n", status, out.head)
	}
	return out
}
