package sync

import (
	"maps"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
)

// Snapshot copies the state of every stream, in the order of the config.
func (e *Engine) Snapshot() Snapshot {
	snapshot := Snapshot{Now: e.options.Clock.Now()}
	workers := e.allWorkers()
	snapshot.Streams = make([]StreamStatus, 0, len(workers))
	for _, src := range e.sources {
		status := src.status(snapshot.Now)
		for _, w := range workers {
			if w.source == src {
				snapshot.Streams = append(snapshot.Streams, w.status(snapshot.Now, &status.Forecast)...)
			}
		}
		snapshot.Sources = append(snapshot.Sources, status)
	}
	return snapshot
}

// Stored is the snapshot that a file's bookmarks give, with no engine running.
func Stored(saved storage.Saved, now time.Time) (Snapshot, error) {
	snapshot := Snapshot{Now: now}
	for _, name := range slices.Sorted(maps.Keys(saved.Bookmarks)) {
		book, err := decodeBookmark(saved.Bookmarks[name])
		if err != nil {
			return Snapshot{}, err
		}
		for _, table := range slices.Concat([]string{name}, book.Members, book.Sides) {
			if what := saved.Edited[table]; what != "" {
				book.restart()
				book.Edited = what
			}
		}
		s := book.status()
		s.Source = saved.Bookmarks[name].Source
		switch {
		case book.Switch == switchedOff:
			s.State = Off
		case book.Paused:
			s.State = Paused
		case book.Parked != nil:
			s.State, s.Wait = Waiting, book.Parked.wait()
		case book.Failure != nil:
			s.State = Failed
		case book.Complete:
			s.State = Done
		default:
			s.State = Stopped
		}
		tables := book.Members
		if tables == nil {
			tables = []string{name}
		}
		for _, table := range tables {
			s.Name, s.Rows = table, saved.Rows[table]
			snapshot.Streams = append(snapshot.Streams, s)
		}
	}
	return snapshot, nil
}

func (b *bookmark) status() StreamStatus {
	s := StreamStatus{Kind: b.Kind, Progress: -1, Failure: b.Failure, Note: b.Note, LastPass: b.LastPass, Selection: b.Selection, Withheld: b.withheld(), Edited: b.Edited}
	if b.Complete {
		s.Progress = 1
	}
	if b.Kind == sources.Windowed {
		s.Timeline = b.timeline()
		if wanted := b.Wanted.Length(); wanted > 0 {
			s.Progress = 1 - s.Timeline.Gaps.With(b.Refetch...).Length().Seconds()/wanted.Seconds()
		}
	}
	return s
}

func (w *worker) status(now time.Time, forecast *Forecast) []StreamStatus {
	s := w.book.Load().status()
	s.Name, s.Source, s.Doc, s.Kind, s.Rows = w.name, w.source.name, w.stream.Doc, w.stream.Kind, w.rows.Load()

	w.mu.Lock()
	defer w.mu.Unlock()
	s.State, s.Loaded, s.Columns = w.state, w.loaded.Load(), w.columns
	if w.failure != nil {
		s.Failure = w.failure
	}
	switch {
	case w.orders.off:
		s.State = Off
	case w.orders.paused:
		s.State = Paused
	case w.state == Syncing:
		w.describeWork(&s, now)
		s.ETA = forecast.add(&w.tally, nil, now)
	case w.parked != nil:
		s.Wait, s.ETA = w.parked.wait(), forecast.add(&w.tally, w.parked, now)
	case w.engine.options.Continuous:
		s.NextPass = w.nextPass
	}
	return w.spread(s)
}

// urgency orders the causes of waiting by how much they explain.
var urgency = []sources.Cause{"", sources.Pacing, sources.Vendor, sources.Backoff, sources.Budget}

// MoreTelling reports whether one wait explains more than another.
func MoreTelling(wait, than sources.Wait) bool {
	return slices.Index(urgency, wait.Cause) > slices.Index(urgency, than.Cause)
}

func (w *worker) describeWork(s *StreamStatus, now time.Time) {
	s.RowsPerSecond, s.Wait = w.tally.rowsPerSecond(now), w.own.wait()
	s.State = Starting
	if len(w.reads) > 0 || (s.Wait.Reason != "" && s.Wait.Cause != Working) {
		s.State = Waiting
	} else if len(w.tally.landings) > 0 {
		s.State = Syncing
	}
	for _, r := range w.reads {
		f := FlightStatus{Lane: r.plan.Lane, Window: r.plan.Window, Phase: r.phase, Progress: -1, Rows: r.rows.Load(), Wait: r.wait()}
		if r.total > 0 {
			f.Progress = min(float64(r.done)/float64(r.total), 1)
		}
		s.Flights = append(s.Flights, f)
		if MoreTelling(f.Wait, s.Wait) {
			s.Wait = f.Wait
		}
		// A job running at the vendor is the stream's work, not a hold-up.
		if f.Wait.Reason == "" || f.Wait.Cause == sources.Vendor {
			if f.Lane == sources.Backfill {
				s.State = Backfilling
			} else if s.State != Backfilling {
				s.State = Syncing
			}
		}
		if s.Kind != sources.Windowed {
			// A later phase, such as one download of several, says nothing of the whole.
			s.Progress = -1
			if f.Phase == firstPhase {
				s.Progress = f.Progress
			}
		}
	}
	// Taking turns is part of the work, as long as rows keep coming.
	if s.State == Waiting && s.Wait.Cause == sources.Pacing && s.RowsPerSecond > 0 {
		if s.State = Syncing; len(s.Timeline.Gaps) > 0 {
			s.State = Backfilling
		}
	}
}
