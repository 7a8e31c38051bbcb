package sources

import (
	"context"
	"log/slog"
	"time"

	"tapdeck/internal/clock"
)

// Watcher hears what a stream is doing, so the user always knows why it waits.
// It is safe for concurrent use.
type Watcher interface {
	// Stream is the stream's full name, such as marketo_leads.
	Stream() string
	// Log carries the stream, lane and window.
	Log() *slog.Logger
	// Tag adds one more key to the log from now on, such as an export's id, in place of the last.
	Tag(key, value string)
	// Phase names what the read does from now on: queued, download, load.
	Phase(name string)
	// Progress reports how much of the phase is done, in any unit.
	Progress(done, total int64)
	// Waiting shows a wait until the returned function is called.
	Waiting(Wait) (over func())
	// Sleep shows a wait and sleeps until its end. It returns nil early if the
	// user asks to retry now.
	Sleep(context.Context, Wait) error
}

// Cause is whose doing a wait is.
type Cause string

// The causes of waiting.
const (
	// Pacing is our own limit on rate or concurrency.
	Pacing Cause = "pacing"
	// Backoff follows an error or a rate-limited call.
	Backoff Cause = "backoff"
	// Vendor is work going on at the source, such as an export job.
	Vendor Cause = "vendor"
	// Budget is a spent daily allowance.
	Budget Cause = "budget"
)

// Wait is a reason not to be working.
type Wait struct {
	Cause Cause
	// Reason is a sentence without its full stop: "Marketo refused a call (code 606)".
	Reason string
	// Until is on the local clock. It is zero if other work decides the end.
	Until time.Time
}

// LogWatcher is the Watcher of work that belongs to no stream, such as a check. It only logs and sleeps.
func LogWatcher(name string, log *slog.Logger, clk clock.Clock) Watcher {
	return logWatcher{name: name, log: log.With("stream", name), clock: clk}
}

type logWatcher struct {
	name  string
	log   *slog.Logger
	clock clock.Clock
}

func (w logWatcher) Stream() string    { return w.name }
func (w logWatcher) Log() *slog.Logger { return w.log }
func (logWatcher) Tag(_, _ string)     {}
func (logWatcher) Phase(string)        {}
func (logWatcher) Progress(_, _ int64) {}
func (logWatcher) Waiting(Wait) func() { return func() {} }

func (w logWatcher) Sleep(ctx context.Context, wait Wait) error {
	return w.clock.SleepUntil(ctx, wait.Until)
}
