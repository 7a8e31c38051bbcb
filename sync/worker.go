package sync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
)

// worker runs one stream, pass after pass.
type worker struct {
	engine *Engine
	source *source
	stream sources.Stream
	table
	log *slog.Logger
	// selected means by the config, and revived by a saved switch.
	selected, revived bool

	// book is the last committed bookmark.
	book atomic.Pointer[bookmark]
	// clockNote is the one that the pass began with.
	clockNote atomic.Pointer[clockNote]
	// accepting lets any number of rows go, until a pass is complete.
	accepting atomic.Bool
	// nudges wakes the worker to look at its orders and its flights.
	nudges chan struct{}
	// hurry ends the stream's sleeps.
	hurry signal
	// own watches what happens outside any read.
	own *watcher
	// These belong to the worker's goroutine. unwritten is the time in which the table is known to have no rows.
	defined    bool
	unwritten  sources.Ranges
	sizer      sizer
	lastFlight int

	mu        sync.Mutex
	orders    orders
	interrupt context.CancelFunc
	// state is Syncing throughout a pass; the snapshot works out the finer word.
	state       State
	failure     *Failure
	parked      *parked
	nextPass    time.Time
	reads       []*read
	tally       tally
	backlog     int64
	stamp       time.Time
	members     []*table
	lastWritten *table
	misfits     map[string]bool
}

func (e *Engine) newWorker(src *source, stream sources.Stream, selected bool) (*worker, error) {
	name := storage.Table{Source: src.name, Stream: stream}.Name()
	book, err := decodeBookmark(e.saved.Bookmarks[name])
	if err != nil {
		return nil, err
	}
	w := &worker{
		engine: e, source: src, stream: stream, table: table{name: name}, selected: selected,
		log:       e.options.Log.With("stream", name),
		nudges:    make(chan struct{}, 1),
		orders:    orders{paused: book.Paused && e.options.Continuous, restart: e.options.RestartBackfill, accept: e.options.AcceptDeletions},
		interrupt: func() {},
		state:     Starting,
		stamp:     book.Stamp,
		misfits:   map[string]bool{},
	}
	w.own = &watcher{worker: w, log: w.log}
	w.book.Store(book)
	w.orders.off = w.startsOff()
	for _, member := range slices.Concat(book.Members, book.Sides) {
		w.memberNamed(member)
	}
	w.rows.Store(e.saved.Rows[name])
	if w.rows.Load() == 0 {
		w.unwritten = sources.Ranges{{To: w.now().AddDate(1000, 0, 0)}}
	}
	for _, f := range book.Flights {
		w.lastFlight = max(w.lastFlight, f.ID)
	}
	if e.options.Continuous && stream.Daily && book.Complete && e.saved.Edited[name] == "" {
		w.state, w.nextPass = Done, book.LastPass.Add(w.interval())
	}
	return w, nil
}

func (w *worker) run(ctx context.Context) {
	for w.turn(ctx) {
	}
}

// turn carries out orders, then makes a pass or waits for a reason to.
// It reports whether the worker goes on.
func (w *worker) turn(ctx context.Context) bool {
	passCtx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var given orders
	var nextPass time.Time
	w.locked(func() {
		if w.orders.rereads() {
			w.state, w.failure, w.parked, w.nextPass = Starting, nil, nil, time.Time{}
		}
		given, nextPass = w.orders, w.nextPass
		w.orders = given.standing()
		w.interrupt = interrupt
	})
	// Before looking at ctx: a pause given just before quitting must be saved.
	if err := w.saveOrders(passCtx, given); err != nil {
		w.locked(func() { w.orders.requeue(given) })
		if errors.Is(err, context.Canceled) {
			w.stopped()
			return ctx.Err() == nil
		}
		if w.settle(err); !w.engine.options.Continuous || ctx.Err() != nil {
			return false
		}
		w.rest(ctx, w.now().Add(w.source.settings.Interval))
		return true
	}
	switch {
	case ctx.Err() != nil:
		w.stopped()
		return false
	case given.paused || given.off:
		w.setBacklog(0)
		w.rest(ctx, time.Time{})
	case given.retry || given.syncNow || !w.now().Before(nextPass):
		err := guard(func() error { return w.pass(passCtx, ctx) })
		if err != nil && passCtx.Err() != nil {
			w.stopped()
			return true
		}
		if err == nil && w.stream.Discover != nil {
			return false // The streams that it stood for have taken its place.
		}
		w.settle(err)
		return w.engine.options.Continuous || (w.engine.waitsForBudget() && isBudget(err))
	default:
		if park := w.book.Load().Parked; park != nil {
			defer w.own.Waiting(park.wait())()
		}
		w.rest(ctx, nextPass)
	}
	return true
}

// stopped leaves an interrupted pass due at once.
func (w *worker) stopped() {
	w.locked(func() {
		if w.state == Syncing || w.state == Starting {
			w.state, w.nextPass = Stopped, time.Time{}
		}
	})
}

// settle records how a pass ended and when the next is due.
func (w *worker) settle(err error) {
	now := w.now()
	state, next := Done, now.Add(w.interval())
	var failure *Failure
	var park *parked
	if spent, ok := errors.AsType[*sources.BudgetSpent](err); ok {
		state, next, park = Waiting, spent.Until, &parked{Reason: spent.Reason, Until: spent.Until}
		w.log.Warn(spent.Reason, "until", spent.Until.UTC().Format(time.RFC3339))
	} else if err != nil {
		state, next, failure = Failed, now.Add(w.source.settings.Interval), failureOf(err, now)
		w.logFailure(failure, err)
	}
	if !errors.Is(err, errOtherAccount) {
		saveErr := w.update(nil, func(b *bookmark) {
			b.Complete, b.Failure, b.Parked = err == nil, failure, park
			if err == nil {
				b.LastPass, b.Edited = now, ""
			}
		})
		if saveErr != nil && failure == nil {
			w.settle(saveErr)
			return
		}
	}
	if err == nil {
		w.accepting.Store(false)
	}
	if kept := w.book.Load().withheld(); kept.Rows > 0 {
		w.log.Warn(fmt.Sprintf("%s; kept %s, because a narrowed permission looks just like a deletion. To let them go, use --accept-deletions, or A in the app",
			kept.Reason, show.Plural(kept.Rows, "row")))
	}
	w.locked(func() { w.state, w.failure, w.parked, w.nextPass = state, failure, park, next })
	if park == nil {
		w.setBacklog(0)
	}
	w.source.backlogChanged.raise()
}

func (w *worker) logFailure(failure *Failure, err error) {
	log := w.log
	if p, ok := errors.AsType[*panicked](err); ok {
		log = log.With("stack", p.stack)
	}
	log.Error(failure.What + "; " + failure.Next)
}

// rest waits for an order or, if it is set, the time.
func (w *worker) rest(ctx context.Context, until time.Time) {
	rang, stop := w.alarm(ctx, until)
	defer stop()
	select {
	case <-rang:
	case <-w.nudges:
	case <-ctx.Done():
	}
}

// alarm returns a channel that is closed at the given time, or never if that is zero.
func (w *worker) alarm(ctx context.Context, at time.Time) (rang <-chan struct{}, stop func()) {
	if at.IsZero() {
		return nil, func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	ring := make(chan struct{})
	go func() {
		if w.engine.options.Clock.SleepUntil(ctx, at) == nil {
			close(ring)
		}
	}()
	return ring, stop
}

func (w *worker) interval() time.Duration {
	if w.stream.Daily {
		return max(w.source.settings.Interval, day)
	}
	return w.source.settings.Interval
}

func (w *worker) nudge() {
	select {
	case w.nudges <- struct{}{}:
	default:
	}
}

func (w *worker) locked(work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	work()
}

func (w *worker) now() time.Time { return w.engine.options.Clock.Now() }
