package gate

import (
	"sync"
	"time"

	"tapdeck/sources"
)

// pacer keeps calls within a sliding window. The server counts a call at some
// instant between our sending it and its answer, so the call holds its place
// from the sending until one window after the answer. That is safe whatever
// the network's delay, which a token bucket is not.
type pacer struct {
	mu      sync.Mutex
	rate    sources.Rate
	open    int
	answers []time.Time
}

// reserve takes a place and returns the zero time, or says when to ask again.
func (p *pacer) reserve(now time.Time) (time.Time, sources.Rate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.answers) > 0 && !now.Before(p.expiry(p.answers[0])) {
		p.answers = p.answers[1:]
	}
	switch {
	case p.open+len(p.answers) < p.rate.Calls:
		p.open++
		return time.Time{}, p.rate
	case len(p.answers) > 0:
		return p.expiry(p.answers[0]), p.rate
	default:
		return p.expiry(now), p.rate
	}
}

// answered follows every successful reserve.
func (p *pacer) answered(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open--
	p.answers = append(p.answers, now)
}

// expiry leaves a margin for a server whose window includes both its ends.
func (p *pacer) expiry(answer time.Time) time.Time {
	return answer.Add(p.rate.Per + time.Millisecond)
}
