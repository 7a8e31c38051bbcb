package sim

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server is one Marketo account. It is safe for concurrent use and starts no goroutine.
type Server struct {
	options Options
	closed  chan struct{}
	close   func()

	mu sync.Mutex
	// now is the time of the request being answered.
	now     time.Time
	started time.Time
	data    *Data
	random  *rand.Rand
	ids     *rand.Rand
	token   token
	limits  limits
	jobs    []*job
	faults  []*Fault
	stats   Stats
}

// Stats counts what the server has met.
type Stats struct {
	// Calls counts all but those for a token. Steps counts them by the path's last part, such as create.json.
	Calls int
	Steps map[string]int
	// Errors counts the codes that were sent, except for injected ones.
	Errors map[string]int
	// Exports are the jobs that were processed, in the order that they started.
	Exports []Export
	// Lost counts the jobs that a fault left without a file.
	Lost int
	// Resumed counts downloads with a Range.
	Resumed int
}

// Export is a job that was processed.
type Export struct {
	Object, Filter string
	From, To       time.Time
	Types          []int64
	Bytes          int
	// Columns is how many fields it named.
	Columns int
}

// New returns a server that takes over the data.
func New(options Options, data *Data) *Server {
	s := &Server{options: options.withDefaults(), data: data, closed: make(chan struct{})}
	s.close = sync.OnceFunc(func() { close(s.closed) })
	s.random = rand.New(rand.NewPCG(options.Seed, 1))
	s.now = s.options.Clock.Now()
	// Ids differ between runs, as a client may have saved some from the last.
	s.started, s.ids = s.now, rand.New(rand.NewPCG(uint64(s.now.UnixNano()), 2))
	s.stats = Stats{Steps: map[string]int{}, Errors: map[string]int{}}
	s.limits.past = map[string]dayCounts{}
	s.inventPastDays()
	s.catchUp()
	s.limits.calls[NeighbourUser] = options.Neighbour.Earlier
	return s
}

// Close ends the silences that would otherwise last until their clients leave.
func (s *Server) Close() { s.close() }

// Stats returns the counts so far, and starts them again.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	stats := s.stats
	s.stats = Stats{Steps: map[string]int{}, Errors: map[string]int{}}
	return stats
}

// call is one request.
type call struct {
	*http.Request
	body  []byte
	fault Fault
}

// overrideMethod turns a form that is posted with _method=GET into that GET.
func (c *call) overrideMethod() {
	if c.Method == http.MethodPost && c.URL.Query().Get("_method") == http.MethodGet && c.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		c.Request = c.Clone(c.Context())
		c.Method, c.URL.RawQuery = http.MethodGet, c.URL.RawQuery+"&"+string(c.body)
	}
}

// reply is what a handler answers, before any fault bends it.
type reply struct {
	status      int
	contentType string
	header      map[string]string
	body        []byte
	code        string
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const longestURI, longestBody = 8 << 10, 1 << 20
	c := &call{Request: r}
	c.body, _ = io.ReadAll(io.LimitReader(r.Body, longestBody+1))
	s.locked(func() { s.limits.open++ })
	// The call stops counting before its answer is out, when the client may already send the next.
	leave := sync.OnceFunc(func() { s.locked(func() { s.limits.open-- }) })
	defer leave()
	if s.options.Clock.SleepUntil(r.Context(), s.options.Clock.Now().Add(s.options.Latency)) != nil {
		return
	}
	var answer reply
	s.locked(func() {
		s.catchUp()
		w.Header().Set("Date", s.now.UTC().Format(http.TimeFormat))
		switch {
		case len(r.RequestURI) > longestURI:
			answer = plain(http.StatusRequestURITooLong, "URI too long")
		case len(c.body) > longestBody:
			answer = plain(http.StatusRequestEntityTooLarge, "Request too large")
		default:
			c.overrideMethod()
			answer = s.answer(c)
		}
	})
	leave()
	s.send(w, c, answer)
}

func (s *Server) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

func (s *Server) answer(c *call) reply {
	path := c.URL.Path
	if strings.Contains(path, "//") {
		return plain(http.StatusNotFound, "Not found")
	}
	if path == "/identity/oauth/token" {
		if answer, instead := s.meetFault(c); instead {
			return answer
		}
		return s.issueToken(c)
	}
	s.stats.Calls++
	s.stats.Steps[path[strings.LastIndex(path, "/")+1:]]++
	answer, refused := s.admit(c)
	if !refused {
		if answer, instead := s.meetFault(c); instead {
			return answer
		}
		answer = s.route(c)
	}
	if answer.code != "" {
		s.stats.Errors[answer.code]++
		s.limits.errors[answer.code]++
	}
	return answer
}

func (s *Server) permitted(permission string, answer func() reply) reply {
	if slices.Contains(s.options.Denied, "Read-Only "+permission) {
		return s.failure("603", "Access denied")
	}
	return answer()
}

func (s *Server) newID() string {
	n, m := s.ids.Uint64(), s.ids.Uint64()
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", n>>32, n>>16&0xffff, n&0xffff, m>>48, m&(1<<48-1))
}

type object = map[string]any

func plain(status int, text string) reply {
	return reply{status: status, contentType: "text/plain", body: []byte(text)}
}

func asJSON(status int, value any) reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return reply{status: status, contentType: "application/json;charset=UTF-8", body: body}
}

// success leaves out an empty result, as Marketo may.
func success[T any](s *Server, result []T, more object) reply {
	body := object{"requestId": s.newID()[:8], "success": true}
	if len(result) > 0 {
		body["result"] = result
	}
	for name, value := range more {
		body[name] = value
	}
	return asJSON(http.StatusOK, body)
}

func (s *Server) failure(code, message string) reply {
	answer := asJSON(http.StatusOK, object{"requestId": s.newID()[:8], "success": false, "errors": []object{{"code": code, "message": message}}})
	answer.code = code
	return answer
}
