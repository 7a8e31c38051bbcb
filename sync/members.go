package sync

import (
	"context"
	"slices"
	"sync/atomic"

	"tapdeck/sources"
	"tapdeck/storage"
)

// table is a table that a worker fills: its own or that of a member: one of a group's tables, or a side table.
type table struct {
	name string
	// rows is its size, loaded the number read in this pass, and added how many of those were new.
	rows, loaded, added atomic.Int64
	// The worker's lock guards these.
	doc     string
	columns []string
}

// memberOutput is a read's output, with the rows going to a member's table.
type memberOutput struct {
	*read
	table  *table
	stream sources.Stream
}

func (m memberOutput) Sweep(ctx context.Context, scope sources.Scope) error {
	return m.sweepTable(ctx, m.table, m.stream, scope)
}

func (m memberOutput) Write(ctx context.Context, batch *sources.Batch) error {
	return m.writeTo(ctx, m.table, batch)
}

// member implements sources.Task.Member.
func (r *read) member(stream sources.Stream) (sources.Output, error) {
	w, wanted := r.worker, storage.Table{Source: r.worker.source.name, Stream: stream}
	var t *table
	w.locked(func() {
		t = w.memberNamed(wanted.Name())
		t.doc = stream.Doc
	})
	return memberOutput{r, t, stream}, w.defineTable(t, wanted)
}

func (w *worker) tableNamed(name string) (t *table) {
	if name == w.name {
		return &w.table
	}
	w.locked(func() { t = w.memberNamed(name) })
	return t
}

// memberNamed needs the lock.
func (w *worker) memberNamed(name string) *table {
	at := slices.IndexFunc(w.members, func(t *table) bool { return t.name == name })
	if at < 0 {
		at, w.members = len(w.members), append(w.members, &table{name: name})
		w.members[at].rows.Store(w.engine.saved.Rows[name])
	}
	return w.members[at]
}

// memberNames needs the lock. A table without columns holds nothing to vouch for.
func (w *worker) memberNames() (names []string) {
	for _, t := range w.members {
		if _, existed := w.engine.saved.Rows[t.name]; existed || len(t.columns) > 0 || t.rows.Load() > 0 {
			names = append(names, t.name)
		}
	}
	return names
}

func (w *worker) answersTo(name string) (does bool) {
	w.locked(func() {
		does = w.name == name || slices.ContainsFunc(w.members, func(t *table) bool { return t.name == name })
	})
	return does
}

// spread shows a group as its members, once it has any. It needs the lock.
func (w *worker) spread(group StreamStatus) []StreamStatus {
	if group.Shared = w.stream.Members != nil; !group.Shared || len(w.members) == 0 {
		return []StreamStatus{group}
	}
	statuses := make([]StreamStatus, len(w.members))
	for i, t := range w.members {
		s := group
		s.Name, s.Doc, s.Columns, s.Rows, s.Loaded = t.name, t.doc, t.columns, t.rows.Load(), t.loaded.Load()
		if t != w.lastWritten {
			s.RowsPerSecond = 0
		}
		statuses[i] = s
	}
	return statuses
}

// tables needs the lock.
func (w *worker) tables() []*table { return append([]*table{&w.table}, w.members...) }
