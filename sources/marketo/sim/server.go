package sim

import (
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Server is one Marketo account. It is safe for concurrent use and starts no goroutine.
type Server struct {
	options *Options
	close   func()

	mu sync.Mutex
	// now is the time of the request being answered.
	now   time.Time
	data  *Data
	ids   ids
	stats Stats

	tokens  tokens
	limits  limits
	faults  faults
	exports exports
	rest    restAPI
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
	options.setDefaults()
	now, closed := options.Clock.Now(), make(chan struct{})
	s := &Server{options: &options, data: data, close: sync.OnceFunc(func() { close(closed) })}
	// Ids differ between runs, as a client may have saved some from the last.
	s.ids = ids{rand.New(rand.NewPCG(uint64(now.UnixNano()), 2))}
	s.stats = Stats{Steps: map[string]int{}, Errors: map[string]int{}}
	s.tokens = tokens{life: options.TokenLife, ids: s.ids}
	s.limits = limits{options: s.options, started: now, past: map[string]dayCounts{}}
	s.faults = faults{rate: options.FaultRate, random: rand.New(rand.NewPCG(options.Seed, 1)), closed: closed}
	s.exports = exports{options: s.options, data: data, ids: s.ids, limits: &s.limits, stats: &s.stats}
	s.rest = restAPI{options: s.options, data: data}
	s.limits.inventPastDays()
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
		c.now = s.now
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
	s.faults.send(w, c, answer)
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
		if answer, instead := s.faults.meet(c); instead {
			return answer
		}
		return s.tokens.issue(c)
	}
	s.stats.Calls++
	s.stats.Steps[path[strings.LastIndex(path, "/")+1:]]++
	answer, refused := s.tokens.admit(c)
	if !refused {
		answer, refused = s.limits.admit(c.now)
	}
	if !refused {
		if answer, instead := s.faults.meet(c); instead {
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

// catchUp plays out what has happened since the last request.
func (s *Server) catchUp() {
	s.now = s.options.Clock.Now()
	s.exports.runJobs(s.now)
	s.limits.catchUp(s.now)
}
