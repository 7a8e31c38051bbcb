package sim

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"sync"
	"time"

	"tapdeck/internal/clock"
)

// table is a source's rows in time order. It is replaced, never changed, so a
// reply can stream from it without a lock.
type table []entry

type entry struct {
	at  int64
	row *Row
}

func newEntry(source string, row Row) entry {
	if row.packed == nil {
		row.Fields = exactRecord(row.Fields)
	}
	return entry{at: row.integer(timeFields[source]), row: &row}
}

func (t table) sorted() table {
	slices.SortFunc(t, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
	return t
}

func (t table) with(source string, rows []Row) table {
	out := append(make(table, 0, len(t)+len(rows)), t...)
	for _, row := range rows {
		out = append(out, newEntry(source, row))
	}
	return out.sorted()
}

// between returns the entries of the half-open range [from, to).
func (t table) between(from, to int64) table {
	t = t[sort.Search(len(t), func(i int) bool { return t[i].at >= from }):]
	return t[:sort.Search(len(t), func(i int) bool { return t[i].at >= to })]
}

func (t table) visible(now time.Time) []*Row {
	rows := make([]*Row, 0, len(t))
	for _, e := range t {
		if !e.row.VisibleAt.After(now) {
			rows = append(rows, e.row)
		}
	}
	return rows
}

// Store has the subscription's records, which a test may read and change while the server runs.
type Store struct {
	clock clock.Clock
	zone  *time.Location

	mu     sync.RWMutex
	tables map[string]table
	// cleared holds the events of the tags that are being rebuilt, by tag id.
	cleared sync.Map
}

func newStore(clk clock.Clock, zone *time.Location, data *Data) *Store {
	s := &Store{clock: clk, zone: zone, tables: map[string]table{}}
	if data != nil {
		for source, rows := range *data {
			s.tables[source] = table{}.with(source, rows)
		}
	}
	return s
}

func (s *Store) table(source string) table {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tables[source]
}

// Truth returns the records of a source that are visible now, from every app.
// Events come in time order.
func (s *Store) Truth(source string) []Record {
	rows := s.table(source).visible(s.clock.Now())
	records := make([]Record, len(rows))
	for i, row := range rows {
		records[i] = row.Record()
	}
	return records
}

// Add makes records visible at once.
func (s *Store) Add(source string, records ...Record) {
	s.AddLate(source, time.Time{}, records...)
}

// AddLate adds records that stay hidden until visibleAt.
func (s *Store) AddLate(source string, visibleAt time.Time, records ...Record) {
	rows := make([]Row, len(records))
	for i, record := range records {
		rows[i] = Row{Fields: record, VisibleAt: visibleAt}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables[source] = s.tables[source].with(source, rows)
}

// Match picks records for a change. It must not call the server.
type Match func(Record) bool

// Where matches the records that hold all the given fields, such as one
// returned by Truth or Record{"id": "p1"}.
func Where(fields Record) Match {
	fields = exactRecord(fields)
	return func(record Record) bool {
		for name, want := range fields {
			if !reflect.DeepEqual(record[name], want) {
				return false
			}
		}
		return true
	}
}

// Update edits the matching records in place, as a re-tag does, and counts them.
func (s *Store) Update(source string, match Match, edit func(Record)) int {
	return s.rewrite(source, match, func(record Record) Record {
		edit(record)
		return record
	})
}

// Remove deletes the matching records and counts them.
func (s *Store) Remove(source string, match Match) int {
	return s.rewrite(source, match, func(Record) Record { return nil })
}

// Grow adds events to the matching hourly totals, moves their lastTime on
// within the hour, and counts them.
func (s *Store) Grow(source string, match Match, events int64) int {
	return s.Update(source, match, func(record Record) {
		row := Row{Fields: record}
		hour := row.integer("hour")
		record["numEvents"] = row.integer("numEvents") + events
		record["lastTime"] = min(max(row.integer("lastTime"), hour)+events*1000, hour+hourMs-1)
	})
}

// SetMetadata sets one metadata field of a visitor or account (source is
// Visitors or Accounts) and stamps it as updated now. It reports whether the id exists.
func (s *Store) SetMetadata(source, id, group, field string, value any) bool {
	key := map[string]string{Visitors: "visitorId", Accounts: "accountId"}[source]
	now := s.clock.Now().UnixMilli()
	return s.Update(source, Where(Record{key: id}), func(record Record) {
		metadata := child(record, "metadata")
		child(metadata, group)[field] = value
		child(metadata, "auto")["lastupdated"] = now
	}) > 0
}

// child returns the object under name, creating it if need be.
func child(record Record, name string) Record {
	object, ok := record[name].(Record)
	if !ok {
		object = Record{}
		record[name] = object
	}
	return object
}

func (s *Store) rewrite(source string, match Match, replace func(Record) Record) (matched int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out table
	for _, e := range s.tables[source] {
		record := e.row.Record()
		if !match(record) {
			out = append(out, e)
			continue
		}
		matched++
		record = replace(record)
		if record != nil {
			out = append(out, newEntry(source, Row{Fields: record, VisibleAt: e.row.VisibleAt, App: e.row.App}))
		}
	}
	s.tables[source] = out.sorted()
	return matched
}
