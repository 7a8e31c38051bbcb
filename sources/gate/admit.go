package gate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tapdeck/internal/wake"
	"tapdeck/sources"
)

// longestPause is the longest wait for a server's allowance. With a later reset, the stream waits for quota.
const longestPause = 15 * time.Minute

// permit is the right to send one request.
type permit struct {
	tickets []*sources.Ticket
	// refusals is the hold's count when the permit was given.
	refusals int
	route    string
	// draw is nil unless the gate follows conventions. paced means that the call counts against our own pace.
	draw  *draw
	paced bool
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

// admit waits out a hold, the concurrency cap, the server's allowance and the pace, in that order.
func (g *Gate) admit(ctx context.Context, w sources.Watcher, route string) (*permit, error) {
	for {
		p := &permit{route: route}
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

// queue reports false if a new refusal came while it waited, or if it has given up its place.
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
		if g.allowances != nil {
			if taken, err := g.drawAllowance(ctx, w, p); !taken {
				return false, err
			}
			if p.draw.counted && g.pacer.yielding() {
				return true, nil
			}
		}
		answer := g.pacer.reserve(g.clock.Now())
		if answer.until.IsZero() {
			p.paced = true
			return true, nil
		}
		if p.draw != nil {
			g.allowances.giveBack(p.draw)
		}
		if err := awaitPace(ctx, w, answer); err != nil {
			return false, err
		}
	}
	return false, nil
}

// drawAllowance gives up the permit's slots if it has to wait, so that calls on other allowances go on.
func (g *Gate) drawAllowance(ctx context.Context, w sources.Watcher, p *permit) (taken bool, err error) {
	changed, now := g.allowances.changed.Next(), g.clock.Now()
	var spent *allowance
	p.draw, spent = g.allowances.take(p.route, now)
	if p.draw != nil {
		return true, nil
	}
	p.release()
	if spent == nil {
		defer w.Waiting(sources.Wait{Cause: sources.Pacing, Reason: "Waiting for a reply to say how much of the server's limit is left"})()
		wake.Awaits(changed, ctx.Done())
		return false, ctx.Err()
	}
	reason := fmt.Sprintf("%s says that its %s is used up", g.vendor, strings.TrimSpace(spent.label()+" limit"))
	if spent.resets.Sub(now) > longestPause {
		return false, &sources.BudgetSpent{Reason: reason, Until: spent.resets}
	}
	_ = w.Sleep(ctx, sources.Wait{Cause: sources.Pacing, Reason: reason, Until: spent.resets})
	return false, ctx.Err()
}

// answered follows every call that was admitted, as soon as its headers have come or never will.
func (g *Gate) answered(r *Reply) {
	if r.permit.paced {
		g.pacer.answered(r.answered)
	}
	if g.allowances == nil {
		return
	}
	if r.Response != nil {
		r.advertised = advertisedIn(r.Header, g.Now())
	}
	g.allowances.answered(r.permit.draw, r.status(), r.advertised, r.answered)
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
	if refusal.resource != "" {
		w.Log().Warn(refusal.Reason + "; pausing the calls that count towards its " + refusal.resource + " limit")
		return
	}
	if p.draw != nil && p.draw.counted && !refusal.foretold {
		g.pacer.stopYielding()
	}
	now := g.clock.Now()
	if until, fresh := g.hold.impose(p.refusals, refusal, now); fresh {
		g.pacer.slow(now, until)
		w.Log().Warn(refusal.Reason+"; pausing all calls", "for", until.Sub(now).Round(time.Millisecond))
	}
}
