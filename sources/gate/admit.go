package gate

import (
	"context"
	"fmt"
	"time"

	"tapdeck/sources"
)

// turn is the right to send one request.
type turn struct {
	tickets []*sources.Ticket
	// refusals is the hold's count when the turn was given.
	refusals int
}

func (t *turn) release() {
	for _, ticket := range t.tickets {
		ticket.Release()
	}
}

func (t *turn) take(ctx context.Context, w sources.Watcher, slots *sources.Slots, cause sources.Cause) error {
	ticket, err := slots.Acquire(ctx, w, cause)
	t.tickets = append(t.tickets, ticket)
	return err
}

// admit waits out a hold, the concurrency cap and the pace, in that order.
func (g *Gate) admit(ctx context.Context, w sources.Watcher) (*turn, error) {
	for {
		t := &turn{}
		admitted, err := g.queue(ctx, w, t)
		if admitted {
			return t, nil
		}
		t.release()
		if err != nil {
			return nil, err
		}
	}
}

// queue reports false if a new refusal came while it waited.
func (g *Gate) queue(ctx context.Context, w sources.Watcher, t *turn) (bool, error) {
	state := g.hold.state()
	t.refusals = state.refusals
	if g.clock.Now().Before(state.wait.Until) {
		if err := w.Sleep(ctx, state.wait); err != nil {
			return false, err
		}
	}
	if state.inForce {
		if err := t.take(ctx, w, g.hold.probe, sources.Backoff); err != nil {
			return false, err
		}
		if !g.hold.state().inForce {
			t.release()
		}
	}
	if err := t.take(ctx, w, g.calls, sources.Pacing); err != nil {
		return false, err
	}
	for g.hold.state().refusals == t.refusals {
		place := g.pacer.reserve(g.clock.Now())
		if place.until.IsZero() {
			return true, nil
		}
		if err := awaitPlace(ctx, w, place); err != nil {
			return false, err
		}
	}
	return false, nil
}

// awaitPlace ends early if the user changes the pace.
func awaitPlace(ctx context.Context, w sources.Watcher, place place) error {
	reason := fmt.Sprintf("Keeping to our pace of %d calls per %s", place.allowed.Calls, place.allowed.Per)
	if place.slowed {
		reason += ", slowed after a refusal"
	}
	asleep, wake := context.WithCancel(ctx)
	defer wake()
	defer context.AfterFunc(place.unchanged, wake)()
	_ = w.Sleep(asleep, sources.Wait{Cause: sources.Pacing, Reason: reason, Until: place.until})
	return ctx.Err()
}

func (g *Gate) refused(w sources.Watcher, t *turn, refusal *Refusal) {
	now := g.clock.Now()
	if until, fresh := g.hold.impose(t.refusals, refusal, now); fresh {
		g.pacer.slow(now, until)
		w.Log().Warn(refusal.Reason+"; holding all calls", "for", until.Sub(now).Round(time.Millisecond))
	}
}
