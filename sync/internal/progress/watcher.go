package progress

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/wake"
	"tapdeck/sources"
)

// Watcher implements sources.Watcher.
type Watcher struct {
	stream *Stream
	log    *slog.Logger
	tagged atomic.Pointer[slog.Logger]
	// Answered means that the read has had its first answer, good or bad.
	Answered atomic.Bool
	bell     wake.Bell

	shown      Read
	phaseSince time.Time
	spent      phaseTimes
	// waits nest: the last is the one that matters now.
	waits []*sources.Wait
	// counted is what the source's time split has it down as doing.
	working bool
	counted sources.Cause
}

// Stream implements sources.Watcher.
func (w *Watcher) Stream() string { return w.stream.name }

// Log implements sources.Watcher.
func (w *Watcher) Log() *slog.Logger { return cmp.Or(w.tagged.Load(), w.log) }

// Tag implements sources.Watcher.
func (w *Watcher) Tag(key, value string) { w.tagged.Store(w.log.With(key, value)) }

// Phase implements sources.Watcher.
func (w *Watcher) Phase(name string) {
	w.stream.update(func(now time.Time) {
		if phase := w.shown.Phase; phase != "" {
			w.spent.add(phase, now.Sub(w.phaseSince))
			w.stream.tally.spent.add(phase, now.Sub(w.phaseSince))
		}
		w.shown.Phase, w.shown.Progress, w.phaseSince = name, -1, now
	})
}

// Progress implements sources.Watcher.
func (w *Watcher) Progress(done, total int64) {
	w.stream.mu.Lock()
	defer w.stream.mu.Unlock()
	w.shown.Progress = -1
	if total > 0 {
		w.shown.Progress = min(float64(done)/float64(total), 1)
	}
}

// Waiting implements sources.Watcher.
func (w *Watcher) Waiting(wait sources.Wait) (over func()) {
	w.change(func() { w.waits = append(w.waits, &wait) })
	return func() {
		w.change(func() { w.waits = slices.DeleteFunc(w.waits, func(other *sources.Wait) bool { return other == &wait }) })
	}
}

// Sleep implements sources.Watcher.
func (w *Watcher) Sleep(ctx context.Context, wait sources.Wait) error {
	retryNow := w.stream.RetryNow.Next()
	defer w.Waiting(wait)()
	if wait.Cause != sources.Pacing {
		w.Answer()
	}
	if wait.Until.IsZero() {
		return ctx.Err()
	}
	rang, stop := clock.Alarm(ctx, w.stream.clock, wait.Until)
	defer stop()
	select {
	case <-rang:
	case <-retryNow:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Work counts the time as working, except for waits, until the returned function is called.
func (w *Watcher) Work() (over func()) {
	w.change(func() { w.working = true })
	return func() { w.change(func() { w.working = false }) }
}

// Answer notes that the source has answered.
func (w *Watcher) Answer() {
	if !w.Answered.Swap(true) {
		w.bell.Ring()
	}
}

// Wrote counts rows that went to a table.
func (w *Watcher) Wrote(table string, rows int64) {
	w.stream.update(func(now time.Time) {
		w.shown.Rows, w.stream.lastWritten = w.shown.Rows+rows, table
		w.stream.tally.addRows(now, rows)
	})
}

// Totals returns the rows so far and, for a log line, the time of each phase.
func (w *Watcher) Totals() (rows int64, phases []any) {
	w.stream.mu.Lock()
	defer w.stream.mu.Unlock()
	return w.shown.Rows, w.spent.attrs()
}

func (w *Watcher) change(do func()) {
	w.stream.update(func(now time.Time) {
		do()
		cause := w.wait().Cause
		if cause == "" && w.working {
			cause = Working
		}
		w.stream.split.move(now, w.counted, cause)
		w.counted = cause
	})
}

func (w *Watcher) wait() sources.Wait {
	if len(w.waits) == 0 {
		return sources.Wait{}
	}
	return *w.waits[len(w.waits)-1]
}
