package gate

import (
	"context"
	"math"
	"sync"
	"time"

	"tapdeck/sources"
)

// A refusal halves the pace, down to a tenth of the setting. Each window
// without one then gives back a twentieth.
const leastShare, sharePerWindow = 0.1, 0.05

// pacer keeps calls within a sliding window. The server counts a call at some
// instant between our sending it and its answer, so the call holds its place
// from the sending until one window after the answer. That is safe whatever
// the network's delay, which a token bucket is not.
type pacer struct {
	mu      sync.Mutex
	rate    sources.Rate
	open    int
	answers []time.Time
	// yields means that the rate is only a default, for calls that the server's headers do not count.
	yields bool

	// share, if set, is the part of the rate that was allowed when recovery began.
	share       float64
	recoverFrom time.Time
	// unchanged ends when the rate is set.
	unchanged context.Context
	change    func()
}

// reservation is the answer to a call that asks to go.
type reservation struct {
	// until is zero if the call may go, and otherwise when to ask again.
	until     time.Time
	allowed   sources.Rate
	slowed    bool
	unchanged context.Context
}

func (p *pacer) reserve(now time.Time) reservation {
	p.mu.Lock()
	defer p.mu.Unlock()
	allowed := p.allowed(now)
	answer := reservation{allowed: sources.Rate{Calls: allowed, Per: p.rate.Per}, slowed: allowed < p.rate.Calls, unchanged: p.unchanged}
	switch {
	case p.used(now) < allowed:
		p.open++
	case len(p.answers) > 0:
		answer.until = p.expiry(p.answers[0])
	default:
		answer.until = p.expiry(now)
	}
	return answer
}

// answered follows every successful reserve.
func (p *pacer) answered(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open--
	p.answers = append(p.answers, now)
}

func (p *pacer) slow(now, holdEnds time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.share, p.recoverFrom = max(p.shareAt(now)/2, leastShare), holdEnds
}

func (p *pacer) set(rate sources.Rate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.change != nil {
		p.change()
	}
	p.rate, p.share, p.yields = rate, 0, false
	p.unchanged, p.change = context.WithCancel(context.Background())
}

func (p *pacer) yielding() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.yields
}

// stopYielding is for a server that has a limit besides those in its headers.
func (p *pacer) stopYielding() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.yields = false
}

func (p *pacer) pace(now time.Time) sources.Pace {
	p.mu.Lock()
	defer p.mu.Unlock()
	return sources.Pace{Set: p.rate, Allowed: p.allowed(now), InWindow: p.used(now)}
}

// The rest needs the lock.

func (p *pacer) used(now time.Time) int {
	for len(p.answers) > 0 && !now.Before(p.expiry(p.answers[0])) {
		p.answers = p.answers[1:]
	}
	return p.open + len(p.answers)
}

func (p *pacer) shareAt(now time.Time) float64 {
	if p.share == 0 {
		return 1
	}
	return min(p.share+sharePerWindow*float64(max(now.Sub(p.recoverFrom)/p.rate.Per, 0)), 1)
}

func (p *pacer) allowed(now time.Time) int {
	return max(int(math.Round(p.shareAt(now)*float64(p.rate.Calls))), 1)
}

// expiry leaves a margin for a server whose window includes both its ends.
func (p *pacer) expiry(answer time.Time) time.Time {
	return answer.Add(p.rate.Per + time.Millisecond)
}
