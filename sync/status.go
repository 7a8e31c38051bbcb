package sync

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// Snapshot copies the state of every stream, in the order of the config.
func (e *Engine) Snapshot() Snapshot {
	snapshot := Snapshot{Now: e.options.Clock.Now()}
	entries := e.streams.all()
	snapshot.Streams = make([]StreamStatus, 0, len(entries))
	for _, src := range e.opened() {
		status := src.status(snapshot.Now)
		for _, entry := range entries {
			if entry.runner.source == src {
				snapshot.Streams = append(snapshot.Streams, entry.status(snapshot.Now, &status.Forecast)...)
			}
		}
		snapshot.Sources = append(snapshot.Sources, status)
	}
	return snapshot
}

// Stored is the snapshot that a file's bookmarks give, with no engine running.
func Stored(saved storage.Saved, now time.Time) (Snapshot, error) {
	snapshot := Snapshot{Now: now}
	names := slices.Sorted(maps.Keys(saved.Bookmarks))
	extracts := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !storage.IsExtract(name) })
	for _, name := range append(slices.DeleteFunc(names, storage.IsExtract), extracts...) {
		book, err := plan.Decode(name, saved.Bookmarks[name].State)
		if err != nil {
			return Snapshot{}, err
		}
		for _, table := range slices.Concat([]string{name}, book.Members, book.Sides) {
			if what := saved.Edited[table]; what != "" {
				book.Restart()
				book.Edited = what
			}
		}
		s := statusOf(book)
		s.Source = saved.Bookmarks[name].Source
		switch {
		case storage.IsExtract(name), plan.OnlyExtracted(book):
			s.State, s.Timeline.Gaps = Extracted, nil // Nothing is wanted of it until the next extract.
		case book.Switch == plan.SwitchedOff:
			s.State = Off
		case book.Paused:
			s.State = Paused
		case book.BudgetWait != nil:
			s.State, s.Wait = Waiting, book.BudgetWait.Wait()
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
			s.Name, s.Rows, s.History = table, saved.Rows[table], saved.History[table]
			snapshot.Streams = append(snapshot.Streams, s)
		}
	}
	return snapshot, nil
}

func statusOf(b *plan.Bookmark) StreamStatus {
	s := StreamStatus{Kind: b.Kind, Progress: -1, Failure: b.Failure, Note: b.Note, LastPass: b.LastPass, Selection: b.Selection, Edited: b.Edited}
	s.PendingDeletions.Rows, s.PendingDeletions.Reason = b.AwaitingUser()
	s.Mixed = b.Format2Extract != nil
	if b.BudgetWait != nil && b.BudgetWait.Quota {
		s.Offer = b.Offer
	}
	if b.Complete {
		s.Progress = 1
	}
	if b.Kind == sources.Windowed {
		s.Timeline = b.Timeline()
		s.ReadBytes = b.Cost(s.Timeline.Fetched.Within(b.Wanted.Since(b.Remainder.Until)).Length())
		if wanted := b.Wanted.Length(); wanted > 0 {
			s.Progress = 1 - s.Timeline.Gaps.With(b.Refetch...).Length().Seconds()/wanted.Seconds()
		}
	}
	return s
}

// urgency orders the causes of waiting by how much they explain.
var urgency = []sources.Cause{"", sources.Pacing, sources.Vendor, sources.Backoff, sources.Budget}

// MoreTelling reports whether one wait explains more than another.
func MoreTelling(wait, than sources.Wait) bool {
	return slices.Index(urgency, wait.Cause) > slices.Index(urgency, than.Cause)
}

// describe works out the finer word for a stream in a pass.
func (s *StreamStatus) describe(work progress.View) {
	s.State, s.RowsPerSecond, s.Wait = Starting, work.RowsPerSecond, work.Wait
	if len(work.Reads) > 0 || (s.Wait.Reason != "" && s.Wait.Cause != Working) {
		s.State = Waiting
	} else if work.Advanced {
		s.State = Syncing
	}
	s.Reads = work.Reads
	for _, f := range work.Reads {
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
		s.State = Syncing
		if len(s.Timeline.Gaps) > 0 {
			s.State = Backfilling
		}
	}
}

func (e *entry) status(now time.Time, forecast *progress.Forecast) []StreamStatus {
	r := e.runner
	filling := cmp.Or(r.extracting.Load(), r.tables)
	s, own := statusOf(filling.Bookmark()), r.tables.Own
	s.Name, s.Source, s.Doc, s.Kind = own.Name, r.source.name, r.stream.Doc, r.stream.Kind
	s.Rows, s.Loaded, s.Columns = filling.Own.Rows.Load(), filling.Own.Loaded.Load(), own.Columns()
	s.Verdict = r.verdict.Load()
	standing, last := e.supervisor.view()
	s.State = last.state
	if last.failure != nil {
		s.Failure = last.failure
	}
	var work progress.View
	s.Extracting = last.extracting
	switch {
	case standing.off && !s.Extracting:
		s.State = Off
	case standing.paused && !s.Extracting:
		s.State = Paused
	case last.state == Syncing:
		work = r.progress.View(now)
		s.describe(work)
		s.ETA = forecast.Add(r.progress, nil, now)
	case last.budgetWait != nil:
		s.Wait, s.ETA = last.budgetWait.Wait(), forecast.Add(r.progress, last.budgetWait, now)
	case r.policy.watched:
		s.NextPass = last.next
	}
	// A group shows as its members, once it has any.
	members := r.tables.Members()
	s.Shared = r.stream.Members != nil
	if !s.Shared || len(members) == 0 {
		return []StreamStatus{s}
	}
	statuses := make([]StreamStatus, len(members))
	for i, t := range members {
		s.Name, s.Doc, s.Columns, s.Rows, s.Loaded, s.RowsPerSecond = t.Name, t.Doc(), t.Columns(), t.Rows.Load(), t.Loaded.Load(), 0
		if t.Name == work.LastWritten {
			s.RowsPerSecond = work.RowsPerSecond
		}
		statuses[i] = s
	}
	return statuses
}
