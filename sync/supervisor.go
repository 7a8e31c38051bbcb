package sync

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/clock"
	"tapdeck/internal/guard"
	"tapdeck/internal/problem"
	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// job is what a supervisor has done. One goroutine calls it.
type job interface {
	// save makes orders durable, and record how a pass ended.
	save(context.Context, orders) error
	record(result) error
	pass(context.Context, steering) error
	// rest shows why no pass is running, until the returned function is called.
	rest(orders) (over func())
}

// steering is how orders reach a pass under way.
type steering struct {
	wake wake.Bell
	// syncNow takes that order, if it was given.
	syncNow func() bool
	// verify, if set, is to be done in place of the pass.
	verify *Verification
	// extract, likewise.
	extract *extractOrder
}

// result is how a pass ended, and when the next is due.
type result struct {
	// state is Syncing throughout a pass; the snapshot works out the finer word.
	state      State
	at, next   time.Time
	failure    *Failure
	budgetWait *plan.BudgetWait
	// extracting means that this is of an extract, which goes on even while the stream is off or paused.
	extracting bool
}

// supervisor owns one stream's commands, its state and its next due time.
type supervisor struct {
	clock  clock.Clock
	log    *slog.Logger
	policy policy
	// interval follows a complete pass, and retryInterval one that failed.
	interval, retryInterval time.Duration
	wake                    wake.Bell

	mu        sync.Mutex
	orders    orders
	interrupt context.CancelFunc
	last      result
}

func (s *supervisor) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

func (s *supervisor) view() (orders, result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.orders.standing(), s.last
}

// order changes the orders. One that cannot wait for the end of a pass interrupts it.
func (s *supervisor) order(interrupts bool, give func(*orders)) {
	s.locked(func() {
		give(&s.orders)
		if interrupts && s.interrupt != nil {
			s.interrupt()
		}
	})
	s.wake.Ring()
}

func (s *supervisor) retryIf(states ...State) {
	s.order(false, func(o *orders) { o.retry = o.retry || slices.Contains(states, s.last.state) })
}

func (s *supervisor) takeSyncNow() (given bool) {
	s.locked(func() { given, s.orders.syncNow = s.orders.syncNow, false })
	return given
}

func (s *supervisor) run(ctx context.Context, j job) {
	for s.step(ctx, j) {
	}
}

// step carries out orders, then makes a pass or waits for a reason to. It reports whether there is more to do.
func (s *supervisor) step(ctx context.Context, j job) bool {
	passCtx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var given orders
	var next time.Time
	s.locked(func() {
		if s.orders.rereads() {
			s.last = result{state: Starting}
		}
		given, next, s.orders, s.interrupt = s.orders, s.last.next, s.orders.standing(), interrupt
	})
	if given.extract != nil {
		defer given.extract.end(ErrStopped)
	}
	// Before looking at ctx: a pause given just before quitting must be saved.
	if err := guard.Run(func() error { return j.save(passCtx, given) }); err != nil {
		s.locked(func() { s.orders.requeue(given) })
		if errors.Is(err, context.Canceled) {
			s.stopped()
			return ctx.Err() == nil
		}
		s.settle(j, err)
		if !s.policy.watched || ctx.Err() != nil {
			return false
		}
		s.sleep(ctx, s.clock.Now().Add(s.retryInterval))
		return true
	}
	switch {
	case ctx.Err() != nil:
		s.stopped()
		return false
	case given.extract != nil:
		s.locked(func() {
			s.orders.verify, s.orders.retry = cmp.Or(s.orders.verify, given.verify), s.orders.retry || given.retry || given.syncNow
		})
		return s.runExtract(passCtx, j, given.extract)
	case given.verify != nil && !given.off:
		return s.verify(passCtx, j, given.verify)
	case given.paused || given.off:
		defer j.rest(given)()
		s.sleep(ctx, time.Time{})
	case given.retry || given.syncNow || !s.clock.Now().Before(next):
		s.locked(func() { s.last = result{state: Syncing} })
		err := guard.Run(func() error { return j.pass(passCtx, steering{wake: s.wake, syncNow: s.takeSyncNow}) })
		if errors.Is(err, errExpanded) {
			return false
		} else if err != nil && passCtx.Err() != nil {
			s.stopped()
			return true
		}
		s.settle(j, err)
		return s.policy.watched || (s.policy.waitsForBudget && isBudget(err))
	default:
		defer j.rest(given)()
		s.sleep(ctx, next)
	}
	return true
}

// unrecorded is a job whose results are not those of a pass.
type unrecorded struct{ job }

func (unrecorded) record(result) error { return nil }

// verify leaves the stream's state and next due time as they were, unless it fails.
func (s *supervisor) verify(ctx context.Context, j job, v *Verification) bool {
	_, before := s.view()
	s.locked(func() { s.last = result{state: Syncing} })
	err := guard.Run(func() error { return j.pass(ctx, steering{wake: s.wake, syncNow: s.takeSyncNow, verify: v}) })
	switch {
	case errors.Is(err, errExpanded):
		return false
	case err != nil && ctx.Err() != nil:
		s.stopped()
	case err != nil || !s.policy.watched:
		s.settle(unrecorded{j}, err)
	default:
		s.locked(func() { s.last = before })
	}
	return s.policy.watched
}

// stopped leaves an interrupted pass due at once.
func (s *supervisor) stopped() {
	s.locked(func() {
		if s.last.state == Syncing || s.last.state == Starting {
			s.last = result{state: Stopped}
		}
	})
}

// settle records how a pass ended.
func (s *supervisor) settle(j job, err error) {
	now := s.clock.Now()
	r := result{state: Done, at: now, next: now.Add(s.interval)}
	if spent, ok := errors.AsType[*sources.BudgetSpent](err); ok {
		r.state, r.next = Waiting, cmp.Or(spent.Until, now.Add(s.retryInterval))
		r.budgetWait = &plan.BudgetWait{Reason: spent.Reason, Until: r.next, Quota: spent.Quota}
		s.log.Warn(spent.Reason, "until", r.next.UTC().Format(time.RFC3339))
	} else if err != nil {
		r.state, r.next, r.failure = Failed, now.Add(s.retryInterval), s.report(err, now)
	}
	if err := j.record(r); err != nil && r.failure == nil {
		s.settle(j, err)
		return
	}
	s.locked(func() { s.last = r })
}

// report logs a failure. A panic is the one error that is logged with a stack.
func (s *supervisor) report(err error, now time.Time) *Failure {
	log, f := s.log, &Failure{What: err.Error(), Next: "retry; nothing stored is lost", At: now, OtherAccount: errors.Is(err, errOtherAccount), BadChoice: errors.Is(err, sources.ErrBadChoice)}
	if known, ok := errors.AsType[*problem.Problem](err); ok {
		f.What, f.Next = known.What, known.Next
	} else if p, ok := errors.AsType[*guard.Panic](err); ok {
		log, f.Next = log.With("stack", p.Stack), "retry, and report this bug with the stack in the log"
	}
	f.What, f.Next = secret.Conceal(f.What), secret.Conceal(f.Next)
	log.Error(f.What + "; " + f.Next)
	return f
}

// sleep waits for an order or, if it is set, the time.
func (s *supervisor) sleep(ctx context.Context, until time.Time) {
	rang, stop := clock.Alarm(ctx, s.clock, until)
	defer stop()
	select {
	case <-rang:
	case <-s.wake:
	case <-ctx.Done():
	}
}

func isBudget(err error) bool {
	_, spent := errors.AsType[*sources.BudgetSpent](err)
	return spent
}
