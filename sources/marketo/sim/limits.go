package sim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // For America/Chicago.
)

type token struct {
	value   string
	expires time.Time
	expired []string
}

// limits is what all integrations of the account have used.
type limits struct {
	open int
	// recent are the accepted calls of the last RateWindow.
	recent []time.Time
	// neighbourCalls counts those that the neighbour has tried.
	neighbourCalls int

	day           string
	calls, errors map[string]int
	bytes         int64
	// past has the counts by date, today's too.
	past map[string]dayCounts
}

var chicago, _ = time.LoadLocation("America/Chicago")

func (s *Server) issueToken(c *call) reply {
	query := c.URL.Query()
	if query.Get("grant_type") != "client_credentials" || query.Get("client_id") != ClientID || query.Get("client_secret") != ClientSecret {
		return asJSON(http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "Bad client credentials"})
	}
	if t := &s.token; !s.now.Before(t.expires) {
		t.expired = append(t.expired, t.value)
		t.value, t.expires = "token-"+s.newID()+":ab", s.now.Add(s.options.TokenLife)
	}
	left := s.token.expires.Sub(s.now) / time.Second
	if c.fault.Kind == SpentToken {
		left = 0
	}
	return asJSON(http.StatusOK, object{"access_token": s.token.value, "token_type": "bearer", "expires_in": int(left), "scope": User})
}

// admit applies the token check and the limits on calls.
func (s *Server) admit(c *call) (answer reply, refused bool) {
	bearer, sent := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	switch {
	case !sent || (bearer != s.token.value && !slices.Contains(s.token.expired, bearer)):
		return s.failure("601", "Access token invalid"), true
	case bearer != s.token.value || !s.now.Before(s.token.expires):
		return s.failure("602", "Access token expired"), true
	case s.callsToday() >= s.options.DailyCalls:
		return s.failure("607", "Daily quota reached"), true
	}
	s.limits.calls[User]++
	switch {
	case s.limits.open > s.options.Concurrency:
		return s.failure("615", "Concurrent access limit reached"), true
	case !s.withinRate(s.now):
		return s.failure("606", fmt.Sprintf("Max rate limit '%d' exceeded with in '%g' secs", s.options.RateLimit, s.options.RateWindow.Seconds())), true
	default:
		return reply{}, false
	}
}

func (s *Server) withinRate(at time.Time) bool {
	l := &s.limits
	for len(l.recent) > 0 && at.Sub(l.recent[0]) > s.options.RateWindow {
		l.recent = l.recent[1:]
	}
	if len(l.recent) >= s.options.RateLimit {
		return false
	}
	l.recent = append(l.recent, at)
	return true
}

func (s *Server) callsToday() int { return s.limits.calls[User] + s.limits.calls[NeighbourUser] }

// catchUp plays out what has happened since the last request.
func (s *Server) catchUp() {
	s.now = s.options.Clock.Now()
	s.runJobs()
	s.enterDay(s.now)
	n := s.options.Neighbour
	for n.Calls > 0 {
		since := time.Duration(s.limits.neighbourCalls) * (s.options.RateWindow / time.Duration(n.Calls))
		at := s.started.Add(n.After + since)
		if at.After(s.now) || (n.For > 0 && since >= n.For) {
			break
		}
		s.limits.neighbourCalls++
		if s.dayOf(at) == s.limits.day {
			s.limits.calls[NeighbourUser]++
			if !s.withinRate(at) {
				s.limits.errors["606"]++
			}
		}
	}
}

func (s *Server) dayOf(t time.Time) string {
	if s.options.QuotaDay > 0 {
		return fmt.Sprint(int64(t.Sub(s.started) / s.options.QuotaDay))
	}
	return t.In(chicago).Format(time.DateOnly)
}

func (s *Server) enterDay(t time.Time) {
	if l, day := &s.limits, s.dayOf(t); day != l.day {
		l.day, l.calls, l.errors, l.bytes = day, map[string]int{}, map[string]int{}, 0
		l.past[t.In(chicago).Format(time.DateOnly)] = dayCounts{l.calls, l.errors}
	}
}

// report answers usage.json or errors.json.
func (s *Server) report(counts map[string]int, list, key string) reply {
	return success(s, []object{dayReport(s.dateAgo(0), counts, list, key)}, nil)
}
