package sync

import "tapdeck/internal/span"

// Commands return at once and show in a later snapshot. An unknown stream is ignored.

// orders are the commands that a supervisor has yet to carry out.
type orders struct {
	// paused and off are standing orders; the others are taken once.
	paused, off                     bool
	restart, accept, retry, syncNow bool
	refetch                         span.Ranges
	verify                          *Verification
	extract                         *extractOrder
}

func (o orders) standing() orders { return orders{paused: o.paused, off: o.off} }

// rereads reports an order that has stored rows read again.
func (o orders) rereads() bool { return o.restart || o.refetch != nil || o.accept }

// requeue takes back orders that could not be saved.
func (o *orders) requeue(given orders) {
	o.restart, o.accept, o.refetch = o.restart || given.restart, o.accept || given.accept, o.refetch.With(given.refetch...)
}

// Pause stops the stream's requests. Work under way keeps its position, and the pause is saved.
func (e *Engine) Pause(stream string) {
	e.streams.order(stream, true, func(o *orders) { o.paused = true })
}

// Resume ends a pause.
func (e *Engine) Resume(stream string) {
	e.streams.order(stream, false, func(o *orders) { o.paused = false })
}

// Switch turns a stream on or off in the app, whatever the config selects. The choice is saved.
func (e *Engine) Switch(stream string, on bool) {
	e.streams.order(stream, !on, func(o *orders) { o.off = !on })
}

// Retry starts a stream again that has failed or waits for quota, and cuts short any wait for a time.
func (e *Engine) Retry(stream string) {
	for _, entry := range e.streams.filling(stream) {
		entry.supervisor.retryIf(Failed, Waiting)
		entry.runner.progress.RetryNow.Raise()
	}
}

// RestartBackfill forgets what the stream has read and reads it all again,
// newest first. The rows stay, and so does a pause.
func (e *Engine) RestartBackfill(stream string) {
	e.streams.order(stream, true, func(o *orders) { o.restart = true })
}

// Refetch reads a range of a windowed stream again. Its rows stay, and stay covered, meanwhile.
func (e *Engine) Refetch(stream string, window span.Range) {
	e.streams.order(stream, true, func(o *orders) { o.refetch = o.refetch.With(window) })
}

// SyncNow reads up to the present without waiting for the interval or for the backfill.
func (e *Engine) SyncNow(stream string) {
	e.streams.order(stream, false, func(o *orders) { o.syncNow = !o.paused })
}

// AcceptDeletions has the stream read again what is pending deletion, and lets those rows go if the source still lacks them.
func (e *Engine) AcceptDeletions(stream string) {
	e.streams.order(stream, true, func(o *orders) { o.accept = true })
}

// Verify compares a stream with its source, ahead of any other work. The result shows as its Verdict.
func (e *Engine) Verify(stream string, v Verification) {
	e.streams.order(stream, true, func(o *orders) { o.verify = &v })
}

// SameAccount is the user's word that a source leads to the account that filled the file.
func (e *Engine) SameAccount(source string) {
	for _, entry := range e.streams.all() {
		if entry.runner.source.name == source {
			entry.runner.source.account.saidSame.Store(true)
			e.Retry(entry.runner.tables.Own.Name)
		}
	}
}
