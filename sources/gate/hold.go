package gate

import (
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"tapdeck/sources"
)

// hold stops all calls after a refusal. When its time is up, calls go one at a
// time until one is accepted: a burst would only be refused again.
type hold struct {
	probe *sources.Slots

	mu     sync.Mutex
	delays backoff.BackOff
	now    holdState
}

type holdState struct {
	inForce bool
	wait    sources.Wait
	// refusals tells calls sent before the latest refusal from those sent after.
	refusals int
}

func (h *hold) state() holdState {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.now
}

// impose starts or lengthens the hold. A refusal is fresh unless its call was
// already on the way when another was refused.
func (h *hold) impose(sentAfter int, refusal *Refusal, now time.Time) (until time.Time, fresh bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fresh = sentAfter == h.now.refusals
	length := refusal.Hold
	if length == 0 && fresh {
		length = h.delays.NextBackOff()
	}
	until = now.Add(length)
	if fresh || until.After(h.now.wait.Until) {
		h.now = holdState{
			inForce:  true,
			wait:     sources.Wait{Cause: sources.Backoff, Reason: refusal.Reason, Until: until},
			refusals: h.now.refusals + 1,
		}
	}
	return until, fresh
}

// lift ends the hold if the accepted call was sent after the latest refusal.
func (h *hold) lift(sentAfter int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.now.inForce || sentAfter != h.now.refusals {
		return false
	}
	h.now = holdState{refusals: h.now.refusals}
	h.delays.Reset()
	return true
}
