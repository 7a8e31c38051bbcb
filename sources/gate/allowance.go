package gate

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"tapdeck/internal/secret"
	"tapdeck/internal/show"
	"tapdeck/internal/wake"
	"tapdeck/sources"
)

// allowances keep calls within what the server's headers say is left.
type allowances struct {
	changed wake.Signal

	mu     sync.Mutex
	known  map[allowanceID]*allowance
	routes map[string]*route
	// open are the calls that the headers may not have counted yet.
	open map[*draw]bool
	// replies counts the calls that have ended, and heard means that one of them had a route.
	replies int
	heard   bool
}

type allowance struct {
	allowanceID
	limit, remaining int64
	// resets is on the local clock.
	resets time.Time
	// asOf is the number of the reply that said so.
	asOf int
}

// route is what the replies have shown of the calls with one Call.Route.
type route struct {
	name     string
	drawsOn  []allowanceID
	answered bool
}

// draw is one call's claim on the allowances of its route.
type draw struct {
	route *route
	// after is the number of the last reply before it.
	after int
	// counted means that the server's headers count this route's calls.
	counted bool
}

// mayDrawOn takes a route that has not named its allowances to share those of the whole API, and until it is answered, any.
func (r *route) mayDrawOn(id allowanceID) bool {
	if len(r.drawsOn) > 0 {
		return slices.Contains(r.drawsOn, id)
	}
	return id.resource == "" || !r.answered
}

// label is the server's name for the allowance, if it has one, fit to be shown.
func (id allowanceID) label() string {
	return fmt.Sprintf("%.40s", show.Clean(secret.Scrub(strings.TrimSpace(id.resource+" "+id.window))))
}

// take reserves a call. Failing that it returns the allowance that is spent, or nothing if a reply has to come first.
func (s *allowances) take(name string, now time.Time) (*draw, *allowance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := cmp.Or(s.routes[name], &route{name: name})
	s.routes[name] = r
	// While what is left is unknown, one call goes alone to ask.
	free := name == "" || s.heard || len(s.open) == 0
	if !r.answered && len(s.known) > 0 {
		free = free && s.count(func(other *route) bool { return other == r }) == 0
	}
	var spent *allowance
	for id, a := range s.known {
		current := now.Before(a.resets)
		switch open := s.count(func(other *route) bool { return other.mayDrawOn(id) }); {
		case !r.mayDrawOn(id):
		case len(r.drawsOn) == 0 && (!current || (id.resource != "" && a.remaining == 0)):
			// Only a call can show whether this allowance is the route's.
		case !current:
			free = free && open == 0
		case a.remaining > 0:
			free = free && open < a.remaining
		case spent == nil || a.resets.After(spent.resets):
			spent = new(*a)
		}
	}
	if !free || spent != nil {
		return nil, spent
	}
	d := &draw{route: r, after: s.replies, counted: len(r.drawsOn) > 0}
	s.open[d] = true
	return d, nil
}

func (s *allowances) count(matches func(*route) bool) (open int64) {
	for d := range s.open {
		if matches(d.route) {
			open++
		}
	}
	return open
}

// giveBack is for a call that was not sent.
func (s *allowances) giveBack(d *draw) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, d)
	s.changed.Raise()
}

// answered ends a call. Its status is 0 if no reply came.
func (s *allowances) answered(d *draw, status int, said []advertised, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Raise()
	delete(s.open, d)
	r, accepted := d.route, status > 0 && status < http.StatusBadRequest
	s.replies++
	s.heard = s.heard || r.name != ""
	r.answered = r.answered || accepted || len(said) > 0
	if len(said) == 0 {
		// The server may have counted it all the same, or have stopped counting.
		r.drawsOn = slices.DeleteFunc(r.drawsOn, func(id allowanceID) bool {
			a := s.known[id]
			a.remaining = max(a.remaining-1, 0)
			return accepted && !now.Before(a.resets)
		})
		return
	}
	r.drawsOn = nil
	for _, one := range said {
		r.drawsOn = append(r.drawsOn, one.allowanceID)
		a := cmp.Or(s.known[one.allowanceID], &allowance{allowanceID: one.allowanceID})
		s.known[one.allowanceID] = a
		a.update(one, d, s.replies, now)
	}
	maps.DeleteFunc(s.known, func(id allowanceID, _ *allowance) bool {
		for _, r := range s.routes {
			if slices.Contains(r.drawsOn, id) {
				return false
			}
		}
		return true
	})
}

func (a *allowance) update(said advertised, d *draw, reply int, now time.Time) {
	current, resets := now.Before(a.resets), now.Add(said.wait)
	// Replies overtake each other, so a higher count may be the older one, unless its call was sent after the last count came.
	if current && said.remaining > a.remaining && d.after < a.asOf {
		return
	}
	// Each reply rounds the same reset up in its own way, so the earliest is the nearest.
	if current && said.timed && said.remaining < a.remaining && resets.After(a.resets) && resets.Sub(a.resets) < time.Second && !said.told {
		resets = a.resets
	}
	a.limit = cmp.Or(said.stated, max(said.remaining+1, a.limit))
	a.remaining, a.resets, a.asOf = said.remaining, resets, reply
}

func (s *allowances) gauges(now time.Time) (gauges []sources.Gauge) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.known {
		gauge := sources.Gauge{Name: "Server's limit", Limit: a.limit}
		if label := a.label(); label != "" {
			gauge.Name = "Limit: " + label
		}
		if now.Before(a.resets) {
			gauge.Used, gauge.Resets = max(a.limit-a.remaining, 0), a.resets
		}
		gauges = append(gauges, gauge)
	}
	slices.SortFunc(gauges, func(a, b sources.Gauge) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Limit, b.Limit))
	})
	return gauges
}

// FollowConventions has the gate heed rate limit headers, and the usual signs of a rate limit. Call it before the first call.
func (g *Gate) FollowConventions() {
	g.allowances = &allowances{known: map[allowanceID]*allowance{}, routes: map[string]*route{}, open: map[*draw]bool{}}
	g.pacer.yields = g.settings.RateIsDefault
}

// Allowance is what the server last said of each of its limits.
func (g *Gate) Allowance() []sources.Gauge { return g.allowances.gauges(g.clock.Now()) }
