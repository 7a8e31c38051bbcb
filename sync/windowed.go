package sync

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tapdeck/sources"
)

// mostReplans stops a connector that keeps finding its plan outdated.
const mostReplans = 8

// windowedPass keeps a stream's windows in flight until none is due.
// Only the worker's goroutine touches it.
type windowedPass struct {
	*worker
	plan sources.Plan
	bounds
	// opened is when the signpost was fixed, on the local clock.
	opened time.Time
	// tail is what has been read past settled under this signpost.
	tail sources.Ranges

	flying map[int]*read
	// tried are the flights that this pass has launched; planned, those of this signpost.
	tried, planned map[int]bool
	ended          chan *read
	ticket         *sources.Ticket

	// stop is why no more windows are launched. Those in flight are paid for, and finish.
	stop       error
	reopen     bool
	replans    int
	backfilled bool
	caughtUp   bool
}

func (w *worker) readWindows(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	p := &windowedPass{worker: w, flying: map[int]*read{}, tried: map[int]bool{}, ended: make(chan *read)}
	// Even after a panic, no read outlives the pass.
	defer func() {
		cancel()
		p.leaveQueue()
		for range p.flying {
			p.forget(<-p.ended)
		}
	}()
	if err := p.fixSignpost(ctx); err != nil {
		return err
	}
	for p.step(ctx) {
	}
	return p.stop
}

// fixSignpost opens the pass, or moves it on to the present.
func (p *windowedPass) fixSignpost(ctx context.Context) error {
	p.leaveQueue()
	plan, err := p.prepare(ctx)
	if err != nil {
		return err
	}
	first := p.opened.IsZero()
	p.plan, p.sizer.Sizing = plan, plan.Windows
	p.opened, p.reopen, p.tail, p.planned = p.now(), false, nil, map[int]bool{}
	settle := func(t time.Time) time.Time {
		return t.Truncate(time.Second).Add(-plan.Lag).Truncate(plan.Windows.Align)
	}
	clock := p.readClock()
	p.warnOfClock(clock)
	p.signpost, p.settled = clock.latest.Truncate(time.Second), settle(clock.latest)

	// Entities hold a current state, so their deletions go on too.
	end := p.source.settings.End
	if p.stream.Entity || p.source.entitiesOf(p.stream.Name) != nil {
		end = time.Time{}
	}
	var betweenRounds time.Duration
	if p.engine.options.Continuous {
		betweenRounds = day
	}
	return p.open(ctx, plan, p.signpost, func(b *bookmark) {
		b.noteClock(clock, settle)
		b.open(p.bounds, plan, end)
		if plan.ReadAllAgain && first {
			b.readAllAgain(p.bounds, betweenRounds)
		}
	})
}

// step launches a window or waits for news. It reports whether the pass goes on.
func (p *windowedPass) step(ctx context.Context) bool {
	p.halt(ctx.Err())
	p.locked(func() { p.reopen, p.orders.syncNow = p.reopen || p.orders.syncNow, false })
	if p.reopen && p.stop == nil && p.mayReopen() {
		p.halt(p.fixSignpost(ctx))
	}
	backlogChanged := p.source.backlogChanged.wait()
	next, found, yield := p.next()
	p.forecast()
	switch {
	case found && p.ticket != nil && p.ticket.Granted():
		p.launch(ctx, next)
		return true
	case found && p.ticket == nil:
		p.ticket = p.plan.Slots.Take()
		return true
	case found:
		defer p.own.Waiting(sources.Wait{Cause: sources.Pacing, Reason: p.plan.Slots.Reason})()
	case yield.Reason != "":
		p.leaveQueue()
		defer p.own.Waiting(yield)()
	case len(p.flying) > 0:
		p.leaveQueue()
	default:
		return p.stop == nil && p.catchUp()
	}
	p.await(ctx, backlogChanged)
	return true
}

func (p *windowedPass) await(ctx context.Context, backlogChanged <-chan struct{}) {
	var granted, canceled <-chan struct{}
	if p.ticket != nil {
		granted = p.ticket.Ready
	}
	if ctx.Err() == nil || len(p.flying) == 0 {
		canceled = ctx.Done()
	}
	var refreshAt time.Time
	if p.engine.options.Continuous && !p.reopen {
		refreshAt = p.opened.Add(p.interval())
	}
	refresh, stop := p.alarm(ctx, refreshAt)
	defer stop()
	select {
	case r := <-p.ended:
		p.halt(p.land(r))
	case <-refresh:
		p.reopen = true
	case <-granted:
	case <-backlogChanged:
	case <-p.nudges:
	case <-canceled:
	}
}

// mayReopen lets the incremental lane finish first, or it would be read twice.
// After an outdated plan, all windows of that plan must be down.
func (p *windowedPass) mayReopen() bool {
	if p.outdated() {
		return len(p.flying) == 0
	}
	return p.inFlight(sources.Incremental) == 0 && len(p.unplanned(sources.Incremental)) == 0
}

// catchUp asks for one more incremental read if the backfill outlasted the lag.
func (p *windowedPass) catchUp() bool {
	if !p.caughtUp && p.backfilled && p.book.Load().Wanted.To.Equal(p.signpost) && p.now().Sub(p.opened) > max(p.plan.Lag, time.Second) {
		p.caughtUp, p.reopen = true, true
	}
	return p.reopen
}

func (p *windowedPass) launch(ctx context.Context, f flight) {
	if f.ID == 0 {
		f.ID = p.newFlightID()
		p.planned[f.ID] = true
	}
	ticket, r := p.ticket, p.newRead(f)
	p.ticket, p.flying[f.ID], p.tried[f.ID] = nil, r, true
	r.sizing = p.plan.Windows
	r.first = len(sources.Ranges{f.Window}.Without(p.unwritten...)) == 0
	p.unwritten = p.unwritten.Without(f.Window)
	p.backfilled = p.backfilled || f.Lane == sources.Backfill
	task := sources.Task{Plan: p.plan, Window: f.Window, ExpectedBytes: p.book.Load().cost(f.Window.Length()), ReleaseSlot: ticket.Release}
	go func() {
		r.run(ctx, task)
		// The pass hears of the end before the slot is free, so it never plans
		// another window without knowing how this one went.
		p.ended <- r
		ticket.Release()
	}()
}

// land records the end of a read, and returns any reason to stop the pass.
func (p *windowedPass) land(r *read) error {
	f := r.plan
	f.Vouches = f.Vouches.Until(p.settled) // The clock may have been set back meanwhile.
	defer p.forget(r)
	delete(p.flying, f.ID)
	err := r.err
	if err == nil {
		err = p.update(&r.ledger, func(b *bookmark) {
			b.land(f, r.outcome)
			p.sizer.measure(b, f.Window, r.outcome.Bytes)
		})
	}
	switch {
	case err == nil:
		p.landed(r)
		return nil
	case errors.Is(err, errRolledBack):
		delete(p.tried, f.ID)
		return nil
	case errors.Is(err, sources.ErrWindowTooLarge):
		if p.sizer.shrink(f.Window.Length()) {
			r.Log().Warn(fmt.Sprintf("%v; trying windows of %s", err, p.sizer.limit().Truncate(p.sizer.Align)))
			err = nil
		}
	case errors.Is(err, sources.ErrPlanOutdated) && p.replans < mostReplans:
		p.replans++
		p.reopen, p.planned, err = true, nil, nil
	default:
		return err
	}
	return errors.Join(err, p.update(nil, func(b *bookmark) { b.dropFlight(f.ID) }))
}

func (p *windowedPass) landed(r *read) {
	f := r.plan
	if p.planned[f.ID] {
		p.tail = p.tail.With(f.Window.Since(p.settled))
	}
	p.sizer.succeeded()
	now := p.now()
	p.locked(func() { p.tally.landed(now) })
	r.logLoaded()
	if expired := f.Vouches.Until(r.outcome.KeptFrom); !expired.Empty() {
		r.Log().Warn("the source no longer keeps this range, so it shows as expired", "range", expired.String())
	}
}

// outdated is the time between a read finding the plan wrong and the new plan.
func (p *windowedPass) outdated() bool { return p.planned == nil }

// halt keeps the first reason to stop, except that a failure outranks a spent budget.
func (p *windowedPass) halt(err error) {
	if err != nil && (p.stop == nil || (isBudget(p.stop) && !isBudget(err))) {
		p.stop = err
	}
}

func (p *windowedPass) leaveQueue() {
	if p.ticket != nil {
		p.ticket.Release()
		p.ticket = nil
	}
}
