package sync

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"tapdeck/sources"
)

// watcher implements sources.Watcher. The worker's lock guards its changing fields.
type watcher struct {
	worker *worker
	log    *slog.Logger
	tagged atomic.Pointer[slog.Logger]

	phase       string
	phaseSince  time.Time
	spent       phaseTimes
	done, total int64
	// waits nest: the last is the one that matters now.
	waits []*sources.Wait
	// begun means that the read has had its first answer, good or bad.
	begun bool
	// counted is what the source's time split has it down as doing.
	working bool
	counted sources.Cause
}

func (a *watcher) Stream() string    { return a.worker.name }
func (a *watcher) Log() *slog.Logger { return cmp.Or(a.tagged.Load(), a.log) }

func (a *watcher) Tag(key, value string) { a.tagged.Store(a.log.With(key, value)) }

func (a *watcher) Phase(name string) {
	now := a.worker.now()
	a.worker.locked(func() {
		if a.phase != "" {
			a.spent.add(a.phase, now.Sub(a.phaseSince))
			a.worker.tally.spent.add(a.phase, now.Sub(a.phaseSince))
		}
		a.phase, a.phaseSince, a.done, a.total = name, now, 0, 0
	})
}

func (a *watcher) Progress(done, total int64) {
	a.worker.locked(func() { a.done, a.total = done, total })
}

func (a *watcher) Waiting(wait sources.Wait) (over func()) {
	a.change(func() { a.waits = append(a.waits, &wait) })
	return func() {
		a.change(func() { a.waits = slices.DeleteFunc(a.waits, func(other *sources.Wait) bool { return other == &wait }) })
	}
}

// work counts the time as working, except for waits, until the returned function is called.
func (a *watcher) work() (over func()) {
	a.change(func() { a.working = true })
	return func() { a.change(func() { a.working = false }) }
}

func (a *watcher) change(do func()) {
	now := a.worker.now()
	a.worker.locked(func() {
		do()
		cause := a.wait().Cause
		if cause == "" && a.working {
			cause = Working
		}
		a.worker.source.split.move(now, a.counted, cause)
		a.counted = cause
	})
}

func (a *watcher) Sleep(ctx context.Context, wait sources.Wait) error {
	hurry := a.worker.hurry.wait()
	defer a.Waiting(wait)()
	if wait.Cause != sources.Pacing {
		a.begin()
	}
	if wait.Until.IsZero() {
		return ctx.Err()
	}
	rang, stop := a.worker.alarm(ctx, wait.Until)
	defer stop()
	select {
	case <-rang:
	case <-hurry:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (a *watcher) begin() {
	a.worker.locked(func() {
		if !a.begun {
			a.begun = true
			a.worker.nudge()
		}
	})
}

func (a *watcher) wait() sources.Wait {
	if len(a.waits) == 0 {
		return sources.Wait{}
	}
	return *a.waits[len(a.waits)-1]
}
