package gate

import (
	"context"
	"fmt"
	"time"

	"tapdeck/sources"
)

// permit is the right to send one request.
type permit struct {
	tickets []*sources.Ticket
	// refusals is the hold's count when the permit was given.
	refusals int
}

func (p *permit) release() {
	for _, ticket := range p.tickets {
		ticket.Release()
	}
}

func (p *permit) take(ctx context.Context, w sources.Watcher, slots *sources.Slots, cause sources.Cause) error {
	ticket, err := slots.Acquire(ctx, w, cause)
	p.tickets = append(p.tickets, ticket)
	return err
}

// admit waits out a hold, the concurrency cap and the pace, in that order.
func (g *Gate) admit(ctx context.Context, w sources.Watcher) (*permit, error) {
	for {
		p := &permit{}
		admitted, err := g.queue(ctx, w, p)
		if admitted {
			return p, nil
		}
		p.release()
		if err != nil {
			return nil, err
		}
	}
}

// queue reports false if a new refusal came while it waited.
func (g *Gate) queue(ctx context.Context, w sources.Watcher, p *permit) (bool, error) {
	state := g.hold.state()
	p.refusals = state.refusals
	if g.clock.Now().Before(state.wait.Until) {
		if err := w.Sleep(ctx, state.wait); err != nil {
			return false, err
		}
	}
	if state.inForce {
		if err := p.take(ctx, w, g.hold.probe, sources.Backoff); err != nil {
			return false, err
		}
		if !g.hold.state().inForce {
			p.release()
		}
	}
	if err := p.take(ctx, w, g.calls, sources.Pacing); err != nil {
		return false, err
	}
	for g.hold.state().refusals == p.refusals {
		if err := g.awaitAllowance(ctx, w); err != nil {
			return false, err
		}
		answer := g.pacer.reserve(g.clock.Now())
		if answer.until.IsZero() {
			return true, nil
		}
		g.allowance.giveBack()
		if err := awaitPace(ctx, w, answer); err != nil {
			return false, err
		}
	}
	return false, nil
}

// awaitPace ends early if the user changes the pace.
func awaitPace(ctx context.Context, w sources.Watcher, answer reservation) error {
	reason := fmt.Sprintf("Keeping to our pace of %d calls per %s", answer.allowed.Calls, answer.allowed.Per)
	if answer.slowed {
		reason += ", slowed by a rate limit"
	}
	asleep, wake := context.WithCancel(ctx)
	defer wake()
	defer context.AfterFunc(answer.unchanged, wake)()
	_ = w.Sleep(asleep, sources.Wait{Cause: sources.Pacing, Reason: reason, Until: answer.until})
	return ctx.Err()
}

func (g *Gate) refused(w sources.Watcher, p *permit, refusal *Refusal) {
	now := g.clock.Now()
	if until, fresh := g.hold.impose(p.refusals, refusal, now); fresh {
		g.pacer.slow(now, until)
		w.Log().Warn(refusal.Reason+"; holding all calls", "for", until.Sub(now).Round(time.Millisecond))
	}
}
