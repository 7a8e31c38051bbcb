// Package progress holds what the screen shows of work under way: phases, waits, rates and the ETA.
package progress

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/span"
	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// Stream is the progress of one stream. It is safe for concurrent use.
type Stream struct {
	// Own watches what happens outside any read.
	Own *Watcher
	// RetryNow ends the sleeps of all its watchers.
	RetryNow wake.Signal

	name  string
	clock clock.Clock
	split *TimeSplit

	// mu guards the watchers too.
	mu          sync.Mutex
	reads       []*Watcher
	tally       tally
	lastWritten string
}

// New returns the progress of a stream whose time counts towards split.
func New(name string, clk clock.Clock, split *TimeSplit, log *slog.Logger) *Stream {
	s := &Stream{name: name, clock: clk, split: split}
	s.Own = &Watcher{stream: s, log: log}
	return s
}

// update gives a change the time and the lock.
func (s *Stream) update(change func(now time.Time)) {
	now := s.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	change(now)
}

// BeginPass starts the counts anew.
func (s *Stream) BeginPass() { s.update(func(now time.Time) { s.tally = tally{began: now} }) }

// PassTimes are how long the pass and its phases have taken, for a log line.
func (s *Stream) PassTimes() (attrs []any) {
	s.update(func(now time.Time) {
		attrs = append([]any{"took", now.Sub(s.tally.began).Round(time.Millisecond)}, s.tally.spent.attrs()...)
	})
	return attrs
}

// Expect notes what is left to read, and the quota that it is charged to, if any.
func (s *Stream) Expect(outlook plan.Outlook, quota sources.Quota) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally.outlook, s.tally.quota = outlook, quota
}

// WindowEnded counts a complete window towards the ETA.
func (s *Stream) WindowEnded() { s.update(s.tally.windowEnded) }

// Watch puts a read on screen until its watcher is closed. It rings answered at the read's first answer.
func (s *Stream) Watch(read plan.PendingRead, answered wake.Bell) *Watcher {
	w := &Watcher{stream: s, log: s.Own.log, bell: answered, shown: Read{Lane: read.Lane, Window: read.Window, Progress: -1}}
	if read.Lane != "" {
		w.log = w.log.With("lane", read.Lane, "window", read.Window.String())
	}
	s.update(func(time.Time) { s.reads = append(s.reads, w) })
	return w
}

// Close takes the read off the screen.
func (w *Watcher) Close() {
	s := w.stream
	s.update(func(time.Time) { s.reads = slices.DeleteFunc(s.reads, func(other *Watcher) bool { return other == w }) })
}

// Read is one read under way, as the screen shows it.
type Read struct {
	// Lane and Window are set for a windowed stream.
	Lane   sources.Lane
	Window span.Range
	Phase  string
	// Progress is the phase's, from 0 to 1, or negative if unknown.
	Progress float64
	Rows     int64
	Wait     sources.Wait
}

// View is a stream's work at one moment.
type View struct {
	RowsPerSecond float64
	// Wait is outside any read.
	Wait  sources.Wait
	Reads []Read
	// Advanced means that a window has ended in this pass.
	Advanced    bool
	LastWritten string
}

// View copies what the screen needs.
func (s *Stream) View(now time.Time) View {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := View{RowsPerSecond: s.tally.rowsPerSecond(now), Wait: s.Own.wait(), Advanced: len(s.tally.ends) > 0, LastWritten: s.lastWritten}
	for _, w := range s.reads {
		w.shown.Wait = w.wait()
		v.Reads = append(v.Reads, w.shown)
	}
	return v
}
