package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/clock"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// mostReplans stops a connector that keeps finding its plan outdated.
const mostReplans = 8

// windowedPass keeps a stream's reads running until none is due. One goroutine touches it.
type windowedPass struct {
	goal     goal
	steer    steering
	setup    *setup
	reader   *reader
	tables   *commit.Tables
	carried  *carryOver
	clock    serverClock
	turn     quotaTurn
	progress *progress.Stream

	planner *plan.Pass
	ahead   sources.Plan
	// opened is when the pass's upper bound was fixed, on the local clock.
	opened time.Time
	// earlierRound is set if an earlier round of reads serves an extract.
	earlierRound time.Time
	fallback     fallback

	reads  map[int]*read
	ended  chan *read
	ticket *sources.Ticket

	// stop is why no more reads are begun. Those under way are paid for, and finish.
	stop                         error
	replans                      int
	reopen, backfilled, caughtUp bool
}

// run reads what is due and then, if nothing has stopped it, looks back.
func (p *windowedPass) run(ctx context.Context, lookBack func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	// Even after a panic, no read outlives the pass.
	defer func() {
		cancel()
		p.leaveQueue()
		for range p.reads {
			(<-p.ended).watcher.Close()
		}
	}()
	if err := p.fixUpperBound(ctx); err != nil {
		return err
	}
	if stop := p.readDue(ctx); stop != nil {
		return p.fallback.offer(p.ahead, p.tables, p.planner.Due(p.tables.Bookmark()), stop)
	}
	err := lookBack(ctx)
	return p.fallback.putOffCount(p.ahead, p.planner.Due(p.tables.Bookmark()), err)
}

// readDue returns once no read is due, or with the reason why it stopped short.
func (p *windowedPass) readDue(ctx context.Context) error {
	for p.step(ctx) {
	}
	return p.stop
}

// fixUpperBound opens the pass, or moves it on to the present.
func (p *windowedPass) fixUpperBound(ctx context.Context) error {
	p.leaveQueue()
	ahead, err := p.setup.prepare(ctx)
	if err != nil {
		return err
	}
	clock := p.clock.check()
	p.ahead, p.opened, p.reopen = ahead, p.clock.local.Now(), false
	return p.setup.open(ctx, func(b *plan.Bookmark) {
		p.planner.Open(b, ahead, clock)
		p.earlierRound = p.planner.EarlierRound(b)
	})
}

func (p *windowedPass) running() (all []plan.Running) {
	for _, r := range p.reads {
		all = append(all, plan.Running{PendingRead: r.pending, Answered: r.watcher.Answered.Load()})
	}
	return all
}

func (p *windowedPass) allowance() plan.Allowance {
	if p.fallback.active() {
		return plan.Aiming(p.ahead.Metered.Fallback.WindowBytes)
	}
	return p.turn.place.Allowance(p.ahead.Metered.Quota)
}

// step begins a read or waits for news. It reports whether the pass goes on.
func (p *windowedPass) step(ctx context.Context) bool {
	p.halt(ctx.Err())
	p.reopen = p.steer.syncNow() || p.reopen
	if p.reopen && p.stop == nil && p.planner.MayReopen(p.tables.Bookmark(), p.running()) {
		p.halt(p.fixUpperBound(ctx))
	}
	backlogChanged := p.turn.queue.Changed.Next()
	next, found, yield := p.next()
	switch {
	case found && p.ticket != nil && p.ticket.Granted():
		p.begin(ctx, next)
		return true
	case found && p.ticket == nil:
		p.ticket = p.ahead.Windows.Slots.Take()
		return true
	case found:
		defer p.progress.Own.Waiting(sources.Wait{Cause: sources.Pacing, Reason: p.ahead.Windows.Slots.Reason})()
	case yield.Reason != "":
		p.leaveQueue()
		defer p.progress.Own.Waiting(yield)()
	case len(p.reads) > 0:
		p.leaveQueue()
	default:
		return p.stop == nil && p.catchUp()
	}
	p.await(ctx, backlogChanged)
	return true
}

// next publishes what is left, and chooses the read to begin. If there is none because another stream goes first, yield says so.
func (p *windowedPass) next() (next plan.PendingRead, found bool, yield sources.Wait) {
	book, running, allowance := p.tables.Bookmark(), p.running(), p.allowance()
	outlook := p.planner.Outlook(book, running, allowance)
	quota := p.ahead.Metered.Quota
	if p.fallback.active() {
		quota, outlook.Bytes = nil, 0
	}
	p.progress.Expect(outlook, quota)
	p.turn.place.Expect(outlook.Bytes)
	// A saved export may be finished, and loading it costs no more budget.
	next, found = p.planner.Saved(book, running)
	if found || p.stop != nil {
		return next, found && (p.stop == nil || isBudget(p.stop)), yield
	}
	next, found, urgent := p.planner.Next(book, running, allowance)
	last := found && book.InRemainder(next.Window) && p.goal.extract == nil
	if found {
		p.turn.place.Work(!last)
	}
	if !found || urgent {
		return next, found, yield
	}
	if last {
		yield = p.turn.place.GoLast()
		if yield.Reason != "" {
			return next, false, yield
		}
	}
	yield, err := p.turn.ask(quota, book.CostOf(next.Window))
	if p.fallback.take(p.ahead, err) {
		return p.next()
	}
	p.halt(err)
	return next, yield.Reason == "" && err == nil, yield
}

func (p *windowedPass) await(ctx context.Context, backlogChanged <-chan struct{}) {
	var granted, canceled <-chan struct{}
	if p.ticket != nil {
		granted = p.ticket.Ready
	}
	if ctx.Err() == nil || len(p.reads) == 0 {
		canceled = ctx.Done()
	}
	var refreshAt time.Time
	if p.goal.policy.watched && !p.reopen && p.goal.extract == nil {
		refreshAt = p.opened.Add(p.goal.interval)
	}
	refresh, stop := clock.Alarm(ctx, p.clock.local, refreshAt)
	defer stop()
	select {
	case r := <-p.ended:
		p.halt(p.finish(r))
	case <-refresh:
		p.reopen = true
	case <-granted:
	case <-backlogChanged:
	case <-p.steer.wake:
	case <-canceled:
	}
}

// catchUp asks for one more incremental read if the backfill outlasted the lag.
func (p *windowedPass) catchUp() bool {
	if !p.caughtUp && p.backfilled && p.goal.extract == nil && p.planner.ReachesPresent(p.tables.Bookmark()) && p.clock.local.Now().Sub(p.opened) > max(p.ahead.Windows.Lag, time.Second) {
		p.caughtUp, p.reopen = true, true
	}
	return p.reopen
}

func (p *windowedPass) begin(ctx context.Context, next plan.PendingRead) {
	ticket, r, window := p.ticket, p.reader.newRead(p.planner.Begin(next)), next.Window
	p.ticket, p.reads[r.pending.ID] = nil, r
	r.first, p.carried.unwritten = len(span.Ranges{window}.Without(p.carried.unwritten...)) == 0, p.carried.unwritten.Without(window)
	p.backfilled = p.backfilled || next.Lane == sources.Backfill
	task := sources.Task{
		Plan: p.ahead, Window: window,
		Metered:  sources.MeteredTask{ExpectedBytes: p.tables.Bookmark().CostOf(window), Fallback: p.fallback.active()},
		Windowed: sources.WindowedTask{ReleaseSlot: ticket.Release},
	}
	go func() {
		r.run(ctx, task)
		// The pass hears of the end before the slot is free, so it never plans
		// another window without knowing how this one went.
		p.ended <- r
		ticket.Release()
	}()
}

// finish records the end of a read, and returns any reason to stop the pass.
func (p *windowedPass) finish(r *read) error {
	defer r.watcher.Close()
	delete(p.reads, r.pending.ID)
	err, allowance := r.err, p.allowance()
	if err == nil {
		err = p.tables.Update(&r.status, func(b *plan.Bookmark) {
			p.planner.Complete(b, r.pending, r.outcome, allowance)
			b.NoteFreshWindow(r.pending, cmp.Or(r.oldest, r.since))
		})
	}
	switch {
	case err == nil:
		p.planner.Saw(r.pending)
		p.progress.WindowEnded()
		rows, phases := r.watcher.Totals()
		r.watcher.Log().Info(fmt.Sprintf("loaded %s rows", humanize.Comma(rows)), phases...)
		if expired := r.pending.Settled.Until(r.outcome.KeptFrom); !expired.Empty() {
			r.watcher.Log().Warn("the source no longer keeps this range, so it shows as expired", "range", expired.String())
		}
		return nil
	case errors.Is(err, commit.ErrRolledBack), !r.task.Metered.Fallback && p.fallback.take(p.ahead, err):
		p.planner.Repeat(r.pending)
		return nil
	case errors.Is(err, sources.ErrWindowTooLarge):
		if length, shrunk := p.planner.Shrink(r.pending); shrunk {
			r.watcher.Log().Warn(fmt.Sprintf("%v; trying windows of %s", err, length))
			err = nil
		}
	case errors.Is(err, sources.ErrPlanOutdated) && p.replans < mostReplans:
		p.planner.Outdate()
		p.replans, p.reopen, err = p.replans+1, true, nil
	default:
		return err
	}
	return errors.Join(err, p.tables.Update(nil, func(b *plan.Bookmark) { b.DropPending(r.pending.ID) }))
}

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
