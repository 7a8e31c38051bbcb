package gate

import "tapdeck/sources"

// Pace implements sources.Throttle.
func (g *Gate) Pace() sources.Pace {
	pace := g.pacer.pace(g.clock.Now())
	_, pace.Concurrency = g.calls.Usage()
	pace.Open, pace.Hold = int(g.open.Load()), g.hold.state().wait
	pace.ByHeaders = g.pacer.yielding() && len(g.Allowance()) > 0
	return pace
}

// SetCalls implements sources.Throttle.
func (g *Gate) SetCalls(calls int) {
	g.pacer.set(sources.Rate{Calls: min(max(calls, 1), sources.MaxCalls), Per: g.settings.RateLimit.Per})
}

// SetConcurrency implements sources.Throttle.
func (g *Gate) SetConcurrency(calls int) {
	calls = min(max(calls, 1), sources.MaxConcurrency)
	g.calls.Resize(calls)
	g.reads.Resize(calls)
}
