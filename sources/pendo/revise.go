package pendo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// longestRebuild is how long before a read an edit may have kept a tag dirty, where nobody looked.
const longestRebuild = day

// tagState is what is remembered of a list of tags. Its JSON is part of the file format.
type tagState struct {
	// Read holds the versions whose history the file has, end to end.
	Read []byte `json:"read"`
	// Baseline is when Read was taken on trust, before a read. The first revision clears it.
	Baseline time.Time `json:"baseline,omitzero"`
	// Done is what an unfinished revision has read of the versions in Revising.
	Revising []byte      `json:"revising,omitempty"`
	Done     span.Ranges `json:"done,omitempty"`
}

func versionsOf(tags []tag) (versions []byte) {
	for _, t := range slices.SortedFunc(slices.Values(tags), func(a, b tag) int { return slices.Compare(a.version[:], b.version[:]) }) {
		versions = append(versions, t.version[:]...)
	}
	return versions
}

func (t *tags) key() string { return "read_" + t.list.name }

func (t *tags) recall() (l tagState, found bool) {
	return sources.Recall(t.client.memory, t.key(), l), t.client.memory.Recall(t.key()) != nil
}

func (t *tags) remember(ctx context.Context, l tagState) error {
	encoded, err := json.Marshal(l)
	if err != nil || bytes.Equal(encoded, t.client.memory.Recall(t.key())) {
		return err
	}
	return t.client.memory.Remember(ctx, t.key(), encoded)
}

func (t *tags) remembersAny() bool {
	l, _ := t.recall()
	return len(l.Read)+len(l.Revising) > 0
}

// noteBaseline records, before the first events are read, which tags are not being rebuilt. The receiver may be nil.
func (t *tags) noteBaseline(ctx context.Context, w sources.Watcher) error {
	if t == nil || t.client.memory.Recall(t.key()) != nil {
		return nil
	}
	ticket, err := t.noting.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if _, found := t.recall(); err != nil || found {
		return err
	}
	list, known, err := t.current(ctx, w)
	if err != nil || !known {
		return err
	}
	clean := slices.DeleteFunc(slices.Clone(list), func(one tag) bool { return one.dirty })
	return t.remember(ctx, tagState{Read: versionsOf(clean), Baseline: t.client.gate.Now()})
}

// holds reports whether the file has the history of a tag as it is now. The first pass began about lag after since.
func (l tagState) holds(found bool, since time.Time, lag time.Duration) func(tag) bool {
	read := map[version]bool{}
	for chunk := range slices.Chunk(l.Read, len(version{})) {
		read[version(append(chunk, make([]byte, len(version{})-len(chunk))...))] = true
	}
	// Rows from well before the baseline are those of a release that did not watch tags.
	if began := since.Add(lag); !found || began.Before(l.Baseline.Add(-time.Hour-time.Minute)) {
		since = since.Add(-longestRebuild)
	} else if !began.After(l.Baseline) {
		since = began
	}
	return func(t tag) bool {
		if !found {
			return t.updated.Before(since)
		}
		return read[t.version] && (!t.updated.After(since) || t.updated.After(l.Baseline))
	}
}

// revise reads again the history of each tag that is new or edited, and rebuilt.
func (s *eventStream) revise(ctx context.Context, req sources.ReviseRequest) error {
	task := req.Task
	was, found := s.tags.recall()
	if !was.Baseline.IsZero() {
		// A first backfill may have been long.
		if _, err := s.tags.get(ctx, task.Watcher, true); err != nil {
			return err
		}
	}
	list, known, err := s.tags.current(ctx, task.Watcher)
	if err != nil || !known {
		return err
	}
	var read, due []tag
	holds, dirty := was.holds(found, task.Window.From, task.Plan.Windows.Lag), s.tags.dirty()
	for _, t := range list {
		switch {
		case t.dirty || slices.Contains(dirty, t.id):
		case holds(t):
			read = append(read, t)
		case !t.inOtherApp:
			due = append(due, t)
		}
	}
	if len(due) > 0 {
		now := tagState{Read: versionsOf(read), Revising: versionsOf(due)}
		if slices.Equal(was.Revising, now.Revising) {
			now.Done = was.Done
		}
		if err := s.readHistories(ctx, task, req.Fetched, due, now); err != nil {
			return err
		}
	}
	dirty = s.tags.dirty()
	read = slices.DeleteFunc(append(read, due...), func(t tag) bool { return slices.Contains(dirty, t.id) })
	return s.tags.remember(ctx, tagState{Read: versionsOf(read)})
}

// readHistories goes from the newest window back, and saves its progress after each.
func (s *eventStream) readHistories(ctx context.Context, task sources.Task, fetched span.Ranges, due []tag, l tagState) error {
	var ids []string
	for _, t := range due {
		ids = append(ids, t.id)
	}
	task.Watcher.Log().Info(fmt.Sprintf("reading again the history of new or edited %s: %d", s.tagList, len(ids)))
	longest, byParameter := longestWindow, true
	for left := fetched.Without(l.Done...); len(left) > 0; left = fetched.Without(l.Done...) {
		newest := left[len(left)-1]
		task.Window = newest.Since(newest.To.Add(-longest))
		// Tag by tag, unless that takes more calls than reading everything.
		alone := byParameter && time.Duration(len(ids)-1) <= (task.Window.Length()-1)/s.client.backfillWindow
		if !alone {
			task.Window = task.Window.Since(newest.To.Add(-s.client.backfillWindow))
		}
		r := s.reader(ctx, task)
		r.doubtEmpty = true
		readTags := func(ids []string) error { return r.readTags(ctx, ids, alone) }
		err := readTags(ids)
		if err == nil {
			r.doubtEmpty = false
			err = r.sweep(ctx, row.Scope{Parents: ids, Rewritten: true}, readTags)
		}
		switch {
		case errors.Is(err, sources.ErrWindowTooLarge):
			longest = max((task.Window.Length() / 2).Truncate(time.Hour), time.Hour)
			continue
		case alone && errors.Is(err, errRefused):
			byParameter = false
			continue
		case err != nil:
			return err
		}
		l.Done = l.Done.With(task.Window)
		// A tag that was rebuilt meanwhile was spared, so what is done does not hold for it.
		if dirty := s.tags.dirty(); slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(dirty, id) }) {
			l.Revising = nil
		}
		if err := s.tags.remember(ctx, l); err != nil {
			return err
		}
		task.Watcher.Progress(int64(l.Done.Length()), int64(fetched.Length()))
	}
	return nil
}

// readTags reads a window for some tags: each alone, or all in one query.
func (r *eventReader) readTags(ctx context.Context, ids []string, alone bool) error {
	from := r.task.Window.From.UnixMilli()
	if !alone {
		r.narrow = nil
		if len(ids) > 0 && len(ids) <= mostIDsInFilter {
			r.narrow = func(q *query) { q.filter = allOf(q.filter, anyOf(r.id, ids)) }
		}
		return r.read(ctx, from, nil)
	}
	for _, id := range ids {
		r.narrow = func(q *query) {
			if r.id == "pageId" {
				q.params.PageID = id
			} else {
				q.params.FeatureID = id
			}
		}
		if err := r.read(ctx, from, nil); err != nil {
			return err
		}
	}
	return nil
}
