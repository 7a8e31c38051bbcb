package sync

import (
	"fmt"

	"tapdeck/sources"
)

// Commands return at once and show in a later snapshot. An unknown stream is ignored.

// orders are the commands that a worker has yet to carry out.
type orders struct {
	// paused and off are standing orders; the others are taken once.
	paused, off bool
	restart     bool
	refetch     sources.Ranges
	accept      bool
	retry       bool
	syncNow     bool
}

func (o orders) standing() orders { return orders{paused: o.paused, off: o.off} }

// Pause stops the stream's requests. Work in flight keeps its position, and the pause is saved.
func (e *Engine) Pause(stream string) {
	e.order(stream, func(w *worker) {
		w.orders.paused = true
		w.interrupt()
	})
}

// Resume ends a pause.
func (e *Engine) Resume(stream string) {
	e.order(stream, func(w *worker) { w.orders.paused = false })
}

// Retry starts a failed or parked stream again, and cuts short any wait for a time.
func (e *Engine) Retry(stream string) {
	e.order(stream, func(w *worker) {
		w.orders.retry = w.orders.retry || w.state == Failed || w.state == Waiting
		w.hurry.raise()
	})
}

// RestartBackfill forgets what the stream has read and reads it all again,
// newest first. The rows stay, and so does a pause.
func (e *Engine) RestartBackfill(stream string) {
	e.order(stream, func(w *worker) {
		w.orders.restart = true
		w.interrupt()
	})
}

// Refetch reads a range of a windowed stream again. Its rows stay, and stay covered, meanwhile.
func (e *Engine) Refetch(stream string, window sources.Range) {
	e.order(stream, func(w *worker) {
		w.orders.refetch = w.orders.refetch.With(window)
		w.interrupt()
	})
}

// SyncNow reads up to the present without waiting for the interval or for the backfill.
func (e *Engine) SyncNow(stream string) {
	e.order(stream, func(w *worker) { w.orders.syncNow = !w.orders.paused })
}

func (e *Engine) order(stream string, give func(*worker)) {
	for _, w := range e.allWorkers() {
		if w.answersTo(stream) {
			w.locked(func() { give(w) })
			w.nudge()
		}
	}
}

func (w *worker) saveOrders(given orders) error {
	var changes []func(*bookmark)
	change := func(news string, apply func(*bookmark)) {
		w.log.Info(news)
		changes = append(changes, apply)
	}
	book, inApp := w.book.Load(), w.engine.options.Continuous
	if inApp && given.paused != book.Paused {
		change(map[bool]string{true: "paused", false: "resumed"}[given.paused], func(b *bookmark) { b.Paused = given.paused })
	}
	if choice := w.switchFor(given.off); inApp && choice != book.Switch && w.stream.Discover == nil {
		change(map[bool]string{true: "switched off", false: "switched on"}[given.off], func(b *bookmark) { b.Switch = choice })
	}
	if given.refetch != nil {
		change(fmt.Sprint("refetching ", given.refetch), func(b *bookmark) { b.refetch(given.refetch) })
	}
	if given.restart {
		change("backfill restarted; stored rows are kept", (*bookmark).restart)
	}
	if changes == nil {
		return nil
	}
	return w.update(nil, func(b *bookmark) {
		for _, apply := range changes {
			apply(b)
		}
	})
}
