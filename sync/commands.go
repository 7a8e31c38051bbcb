package sync

import (
	"context"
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

// rereads reports an order that has stored rows read again.
func (o orders) rereads() bool { return o.restart || o.refetch != nil || o.accept }

// requeue takes back orders that could not be saved.
func (o *orders) requeue(given orders) {
	o.restart, o.accept, o.refetch = o.restart || given.restart, o.accept || given.accept, o.refetch.With(given.refetch...)
}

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

// AcceptDeletions has the stream read again what it withheld, and lets those rows go if the source still lacks them.
func (e *Engine) AcceptDeletions(stream string) {
	e.order(stream, func(w *worker) {
		w.orders.accept = true
		w.interrupt()
	})
}

// SameAccount is the user's word that a source leads to the account that filled the file.
func (e *Engine) SameAccount(source string) {
	for _, w := range e.allWorkers() {
		if w.source.name == source {
			w.source.account.vouched.Store(true)
			e.Retry(w.name)
		}
	}
}

func (e *Engine) order(stream string, give func(*worker)) {
	for _, w := range e.allWorkers() {
		if w.answersTo(stream) {
			w.locked(func() { give(w) })
			w.nudge()
		}
	}
}

func (w *worker) saveOrders(ctx context.Context, given orders) error {
	var news []string
	var changes []func(*bookmark)
	change := func(what string, apply func(*bookmark)) { news, changes = append(news, what), append(changes, apply) }
	book, inApp := w.book.Load(), w.engine.options.Continuous
	if inApp && given.paused != book.Paused {
		change(map[bool]string{true: "paused", false: "resumed"}[given.paused], func(b *bookmark) { b.Paused = given.paused })
	}
	if choice := w.switchFor(given.off); inApp && choice != book.Switch && w.stream.Discover == nil {
		change(map[bool]string{true: "switched off", false: "switched on"}[given.off], func(b *bookmark) { b.Switch = choice })
	}
	// Another account's orders must leave the file as it is.
	var refused error
	if given.rereads() {
		refused = guard(func() error {
			_, err := w.source.account.identify(ctx, w.own)
			return err
		})
	}
	if refused != nil {
		given = given.standing()
	}
	if given.refetch != nil {
		change(fmt.Sprint("refetching ", given.refetch), func(b *bookmark) { b.refetch(given.refetch) })
	}
	if given.accept && len(book.Withheld) > 0 {
		change("deletions accepted; reading again to carry them out", (*bookmark).readWithheldAgain)
	}
	if given.restart {
		change("backfill restarted; stored rows are kept unless the source has deleted them", (*bookmark).restart)
	}
	if changes != nil {
		err := w.update(nil, func(b *bookmark) {
			for _, apply := range changes {
				apply(b)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, what := range news {
		w.log.Info(what)
	}
	w.accepting.CompareAndSwap(false, given.accept)
	return refused
}
