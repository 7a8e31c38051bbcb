package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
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

// Faults decides which requests go wrong: by a script, or at random.
type Faults struct {
	mu     sync.Mutex
	script []*Fault
	random *rand.Rand
	rate   float64
	kinds  []FaultKind
}

// Inject adds a fault. A request meets the earliest added that is due.
func (fs *Faults) Inject(fault Fault) {
	fault.Times = cmp.Or(fault.Times, 1)
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.script = append(fs.script, &fault)
}

// ClearFaults drops the scripted faults and stops the random ones.
func (fs *Faults) ClearFaults() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.script, fs.rate = nil, 0
}

func (fs *Faults) next(c *call) (Fault, bool) {
	for _, f := range fs.script {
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
	if fs.random.Float64() < fs.rate {
		return Fault{Kind: pick(fs.random, fs.kinds)}, true
	}
	return Fault{}, false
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
