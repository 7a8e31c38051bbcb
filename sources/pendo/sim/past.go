package sim

import (
	"slices"
	"time"
)

// tagEvents names the events of Pages and of Features.
var tagEvents = map[string]string{Pages: PageEvents, Features: FeatureEvents}

// Backdate adds a visitor's row to an event source, as a late upload does, and returns it.
// The row is otherwise like the source's first, if it has any.
func (s *Store) Backdate(source string, at time.Time, visitor string) Record {
	record, ms := Record{"appId": DefaultApp}, at.UnixMilli()
	if t := s.table(source); len(t) > 0 {
		record = t[0].row.Record()
	}
	record["visitorId"] = visitor
	if timeFields[source] == "hour" {
		record["hour"], record["firstTime"], record["lastTime"] = hourBucket(s.zone, ms, 0), ms, ms
		record["numEvents"], record["numMinutes"] = 1, 1
	} else {
		record["guideTimestamp"], record["browserTime"] = ms, ms
	}
	s.Add(source, record)
	return exactRecord(record)
}

// EmptyHour removes an event source's rows in the subscription's hour that holds at, and counts them.
func (s *Store) EmptyHour(source string, at time.Time) int {
	hour := hourBucket(s.zone, at.UnixMilli(), 0)
	return s.Remove(source, func(record Record) bool {
		ms := (&Row{Fields: record}).integer(timeFields[source])
		return ms >= hour && ms < hour+hourMs
	})
}

// BeginRetag edits a tag of Pages or Features, or creates it. The tag is dirty, and its events are cleared until FinishRetag.
func (s *Store) BeginRetag(list, id string) {
	now, source := s.clock.Now().UnixMilli(), tagEvents[list]
	if s.Update(list, Where(Record{"id": id}), func(tag Record) { tag["dirty"], tag["lastUpdatedAt"] = true, now }) == 0 {
		s.Add(list, Record{"id": id, "name": id, "appId": DefaultApp, "createdAt": now, "lastUpdatedAt": now, "dirty": true})
	}
	s.cleared.Store(id, s.takeEvents(source, id))
}

// FinishRetag ends a rebuild and leaves lastUpdatedAt as it is. The tag's events
// become what rebuild, which may be nil, makes of the old ones; it need not set their tag's id.
func (s *Store) FinishRetag(list, id string, rebuild func(old []Record) []Record) {
	source := tagEvents[list]
	events := s.takeEvents(source, id)
	if rebuild != nil {
		events = rebuild(events)
	}
	for _, event := range events {
		event[secondKeys[source]] = id
	}
	s.Add(source, events...)
	now := s.clock.Now().UnixMilli()
	s.Update(list, Where(Record{"id": id}), func(tag Record) { tag["dirty"], tag["validThrough"] = false, now })
}

// takeEvents removes and returns the events of a tag that were cleared or are visible.
func (s *Store) takeEvents(source, id string) []Record {
	cleared, _ := s.cleared.LoadAndDelete(id)
	events, _ := cleared.([]Record)
	now := s.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables[source] = slices.DeleteFunc(slices.Clone(s.tables[source]), func(e entry) bool {
		taken := e.row.get(secondKeys[source]) == id && !e.row.VisibleAt.After(now)
		if taken {
			events = append(events, e.row.Record())
		}
		return taken
	})
	return events
}

// MergeVisitors gives one visitor's events and history to another, and deletes the first.
func (s *Store) MergeVisitors(from, into string) {
	for source := range timeFields {
		s.Update(source, Where(Record{"visitorId": from}), func(record Record) { record["visitorId"] = into })
	}
	s.Remove(Visitors, Where(Record{"visitorId": from}))
}

// DeleteVisitor removes a visitor with all their events and history, as a bulk deletion does.
func (s *Store) DeleteVisitor(id string) {
	for source := range timeFields {
		s.Remove(source, Where(Record{"visitorId": id}))
	}
	s.Remove(Visitors, Where(Record{"visitorId": id}))
}
