package sync

// Commands return at once and show in a later snapshot. An unknown stream is ignored.

// orders are the commands that a worker has yet to carry out.
type orders struct {
	// paused is a standing order; the others are taken once.
	paused  bool
	restart bool
	retry   bool
	syncNow bool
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

// SyncNow reads up to the present without waiting for the interval or for the backfill.
func (e *Engine) SyncNow(stream string) {
	e.order(stream, func(w *worker) { w.orders.syncNow = !w.orders.paused })
}

func (e *Engine) order(stream string, give func(*worker)) {
	for _, w := range e.allWorkers() {
		if w.name == stream {
			w.locked(func() { give(w) })
			w.nudge()
		}
	}
}
