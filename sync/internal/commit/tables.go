package commit

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// Table is one table that a stream fills.
type Table struct {
	Name string
	// Rows is its size, Loaded the number read in this pass, and Added how many of those were new.
	Rows, Loaded, Added atomic.Int64

	doc     atomic.Value
	columns atomic.Value
	// existed means that an earlier run made it.
	existed bool
}

// Doc is known once the table is defined in this run.
func (t *Table) Doc() string {
	doc, _ := t.doc.Load().(string)
	return doc
}

// Columns are known once the table is defined in this run.
func (t *Table) Columns() []string {
	columns, _ := t.columns.Load().([]string)
	return columns
}

// Tables are one stream's tables, its stamps and its bookmark. They are safe for concurrent use.
type Tables struct {
	// Own has the stream's name. A group has only members; any other stream's members are its side tables.
	Own *Table

	// Of says which table Own is.
	Of storage.Table

	writer *Writer
	source string
	stream sources.Stream
	sizes  map[string]int64
	clock  clock.Clock
	log    *slog.Logger
	book   atomic.Pointer[plan.Bookmark]

	mu      sync.Mutex
	members []*Table
	stamp   time.Time
	warned  map[string]bool
}

// Tables picks a stream up from what is saved.
func (w *Writer) Tables(own storage.Table, saved storage.Saved, clk clock.Clock, log *slog.Logger) (*Tables, error) {
	book, err := plan.Decode(own.Name(), saved.Bookmarks[own.Name()].State)
	if err != nil {
		return nil, err
	}
	ts := &Tables{Of: own, writer: w, source: own.Source, stream: own.Stream, sizes: saved.Rows, clock: clk, log: log, stamp: book.Stamp, warned: map[string]bool{}}
	ts.Own = ts.newTable(own.Name())
	ts.book.Store(book)
	for _, member := range slices.Concat(book.Members, book.Sides) {
		ts.Named(member)
	}
	return ts, nil
}

func (ts *Tables) newTable(name string) *Table {
	rows, existed := ts.sizes[name]
	t := &Table{Name: name, existed: existed}
	t.Rows.Store(rows)
	return t
}

// Named returns a table, which becomes a member if it is new.
func (ts *Tables) Named(name string) *Table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	at := slices.IndexFunc(ts.members, func(t *Table) bool { return t.Name == name })
	if name == ts.Own.Name {
		return ts.Own
	} else if at < 0 {
		at, ts.members = len(ts.members), append(ts.members, ts.newTable(name))
	}
	return ts.members[at]
}

// Members are all but Own.
func (ts *Tables) Members() []*Table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.Clip(ts.members)
}

// All are Own and the members.
func (ts *Tables) All() []*Table { return append(ts.Members(), ts.Own) }

// Has reports whether one of them has the name.
func (ts *Tables) Has(name string) bool {
	return slices.ContainsFunc(ts.All(), func(t *Table) bool { return t.Name == name })
}

// MemberNames leaves out a table without columns, which holds nothing.
func (ts *Tables) MemberNames() (names []string) {
	for _, t := range ts.Members() {
		if t.existed || len(t.Columns()) > 0 || t.Rows.Load() > 0 {
			names = append(names, t.Name)
		}
	}
	return names
}

// Stamp returns the time for a batch: now, unless that would take stamps back. If first, it is later than all before it.
func (ts *Tables) Stamp(now time.Time, first bool) time.Time {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if first {
		ts.stamp = ts.stamp.Add(time.Millisecond)
	}
	now = now.Truncate(time.Millisecond)
	if now.After(ts.stamp) {
		ts.stamp = now
	}
	return ts.stamp
}

// Bookmark is the last that was committed. It must not be changed.
func (ts *Tables) Bookmark() *plan.Bookmark { return ts.book.Load() }

// Update commits a change to the bookmark, after all writes that the status follows.
func (ts *Tables) Update(status *Status, change func(*plan.Bookmark)) error {
	return ts.update(status, func(b *plan.Bookmark) error {
		change(b)
		return nil
	})
}

func (ts *Tables) update(status *Status, change func(*plan.Bookmark) error) error {
	var next *plan.Bookmark
	return ts.writer.commit(status, func(sink Sink) error {
		next = ts.Bookmark().Clone()
		if err := change(next); err != nil {
			return err
		}
		next.Kind, next.Stamp, next.Members, next.Sides = ts.stream.Kind, ts.Stamp(time.Time{}, false), ts.MemberNames(), nil
		if ts.stream.Members == nil {
			next.Members, next.Sides = nil, next.Members
		}
		held := next.Seal()
		state, err := json.Marshal(next)
		if err != nil {
			return fmt.Errorf("encode the bookmark: %w", err)
		}
		return sink.Save(storage.Bookmark{Stream: ts.Own.Name, Source: ts.source, State: state, Held: held, Selection: next.Selection, UpdatedAt: ts.clock.Now()})
	}, func() { ts.book.Store(next) })
}
