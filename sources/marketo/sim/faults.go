package sim

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of fault. A silence lasts until the client leaves or the server is closed.
const (
	APIError    FaultKind = "api-error"    // the fault's Code, with HTTP 200, even in place of a file
	ServerError FaultKind = "server-error" // 502 with an HTML page
	LostReply   FaultKind = "lost-reply"   // the call takes effect, and then 502
	Reset       FaultKind = "reset"        // the connection drops before any answer
	Silence     FaultKind = "silence"
	BrokenJSON  FaultKind = "broken-json"
	NoResult    FaultKind = "no-result" // a success without rows
	// These cut any reply at 40%, mostly for file.json.
	Cut   FaultKind = "cut"
	Stall FaultKind = "stall"
	// These apply to file.json.
	Corrupt     FaultKind = "corrupt"
	IgnoreRange FaultKind = "ignore-range"
	FileGone    FaultKind = "file-gone" // 404 from then on, though Completed
	// These apply to enqueue.json. The fault's Message spells the cancelled status.
	JobFails     FaultKind = "job-fails"
	JobCancelled FaultKind = "job-cancelled"
	// These apply to oauth/token.
	SpentToken FaultKind = "spent-token" // expires_in is 0
	NoToken    FaultKind = "no-token"    // 200 with an error_description only
)

// Always is the Fault.Times of a fault that lasts until ClearFaults.
const Always = -1

// Fault scripts a failure of calls that pass the token check and the limits.
type Fault struct {
	Match         string // part of the path; empty matches all
	Kind          FaultKind
	Code, Message string
	Skip          int // matching calls to let through first
	Times         int // default: once
}

// faults decides which calls go wrong, and breaks their replies.
type faults struct {
	scripted []*Fault
	// rate is the chance of a random one.
	rate   float64
	random *rand.Rand
	// closed ends the silences.
	closed chan struct{}
}

// Inject adds faults. A call meets the earliest added that is due.
func (s *Server) Inject(faults ...Fault) {
	s.locked(func() {
		for _, f := range faults {
			f.Times = cmp.Or(f.Times, 1)
			s.faults.scripted = append(s.faults.scripted, &f)
		}
	})
}

// ClearFaults drops the scripted faults and stops the random ones.
func (s *Server) ClearFaults() { s.locked(func() { s.faults.scripted, s.faults.rate = nil, 0 }) }

var randomFaults = []Fault{
	{Kind: ServerError}, {Kind: Reset}, {Kind: BrokenJSON}, {Kind: Cut}, {Kind: LostReply},
	{Match: "/v1/", Kind: APIError, Code: "604"}, {Match: "/v1/", Kind: APIError, Code: "606"},
	{Match: "/v1/", Kind: APIError, Code: "608"}, {Match: "/v1/", Kind: APIError, Code: "611"},
	{Match: "/v1/", Kind: APIError, Code: "615"}, {Match: "/v1/", Kind: APIError, Code: "713"},
	{Match: "file.json", Kind: APIError, Code: "602"}, {Match: "file.json", Kind: Corrupt},
	{Match: "file.json", Kind: IgnoreRange}, {Match: "file.json", Kind: FileGone},
	{Match: "enqueue.json", Kind: JobFails}, {Match: "enqueue.json", Kind: JobCancelled},
	{Match: "enqueue.json", Kind: APIError, Code: "1029", Message: "Too many jobs in queue"},
	{Match: "token", Kind: SpentToken},
}

// meet gives the call its fault, and the answer if that takes the handler's place.
func (fs *faults) meet(c *call) (answer reply, instead bool) {
	matches := func(f Fault) bool { return strings.Contains(c.URL.Path, f.Match) }
	for _, f := range fs.scripted {
		if !matches(*f) || f.Times == 0 {
			continue
		}
		f.Skip--
		if f.Skip < 0 {
			c.fault, f.Times = *f, f.Times-1
			break
		}
	}
	if c.fault.Kind == "" && fs.random.Float64() < fs.rate {
		fitting := slices.DeleteFunc(slices.Clone(randomFaults), func(f Fault) bool { return !matches(f) })
		c.fault = fitting[fs.random.IntN(len(fitting))]
	}
	switch c.fault.Kind {
	case APIError:
		return failure(c.fault.Code, cmp.Or(c.fault.Message, "Simulated error")), true
	case BrokenJSON:
		return reply{status: http.StatusOK, contentType: "application/json", body: []byte(`{"requestId":"a1","success":tr`)}, true
	case NoResult:
		return success([]object{}, nil), true
	case NoToken:
		return asJSON(http.StatusOK, object{"error_description": "This service is disabled"}), true
	case ServerError, Reset, Silence:
		return reply{}, true
	default:
		return reply{}, false
	}
}

// send writes the answer, or as much of it as the call's fault lets through.
func (fs *faults) send(w http.ResponseWriter, c *call, answer reply) {
	kind := c.fault.Kind
	if kind == ServerError || kind == LostReply {
		answer = reply{status: http.StatusBadGateway, contentType: "text/html", body: []byte("<html><h1>502 Bad Gateway</h1></html>")}
	}
	if kind != Reset && kind != Silence {
		w.Header().Set("Content-Type", answer.contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(answer.body)))
		for name, value := range answer.header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(answer.status)
		if kind != Cut && kind != Stall {
			_, _ = w.Write(answer.body)
			return
		}
		_, _ = w.Write(answer.body[:len(answer.body)*2/5])
		_ = http.NewResponseController(w).Flush()
	}
	if kind == Silence || kind == Stall {
		select {
		case <-c.Context().Done():
		case <-fs.closed:
		}
	}
	panic(http.ErrAbortHandler)
}
