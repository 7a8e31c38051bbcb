package singer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"tapdeck/sources"
)

const choicesMemory = "choices"

// choice is how all of a stream's stored rows were read. Its JSON is part of the file format.
type choice struct {
	// Listed means that they have only Fields. Without it, their fields are not known.
	Listed      bool     `json:"narrowed,omitempty"`
	Fields      []string `json:"fields,omitempty"`
	Replication string   `json:"replication,omitempty"`
	// fullTable means that the stream is to be read whole, and declared that the tap or the config says so.
	fullTable, declared bool
}

// start is the state that a run begins with. A stream that the saved one would leave without some rows or fields starts over.
type start struct {
	state   json.RawMessage
	choices map[string]choice
	// reasons says by id why a stream starts over, and tables are those that get their rows again.
	reasons map[string]string
	tables  []string
}

func (t tap) planStart(c Catalog, choices map[string]choice, known *tables, state json.RawMessage) start {
	s := start{state: state, choices: sources.Recall(t.Memory, choicesMemory, map[string]choice{}), reasons: map[string]string{}}
	hasParent := map[string]bool{}
	for _, e := range c.Streams {
		now, chosen := choices[e.id()]
		if !chosen {
			continue
		}
		was := s.choices[e.id()]
		// A child is read only for the parents that have changed, whatever its own method.
		hasParent[e.id()] = e.noteTexts(parentNote) != nil
		if hasState(state) && known.Names[e.id()] != "" && (!e.isFullTable() || hasParent[e.id()]) {
			if reason := was.lacks(now); reason != "" {
				s.reasons[e.id()] = reason
			} else {
				// A field that the catalog lists only at times is not new each time.
				offered := e.fieldNames()
				unlisted := slices.DeleteFunc(slices.Clone(was.Fields), func(field string) bool { return slices.Contains(offered, field) })
				now.Fields = slices.Concat(now.Fields, unlisted)
			}
		}
		s.choices[e.id()] = now
	}
	for id := range known.Dropped {
		if _, chosen := choices[id]; hasState(state) && (chosen || (len(c.Streams) == 0 && t.patterns().wants(id))) {
			s.reasons[id] = "the tap sent it before it was selected"
		}
	}
	for _, id := range forgottenIn(state, known) {
		s.reasons[id] = "its position named somebody who was forgotten"
	}
	ids := slices.Sorted(maps.Keys(s.reasons))
	if len(ids) == 0 && !isRedacted(state) {
		return s
	}
	s.state = withoutBookmarks(state, ids)
	if !hasState(s.state) || isRedacted(s.state) || slices.ContainsFunc(ids, func(id string) bool { return hasParent[id] }) {
		s.state, ids = json.RawMessage("null"), slices.Sorted(maps.Keys(known.Names))
	}
	for _, id := range ids {
		if table := known.Names[id]; table != "" {
			s.tables = append(s.tables, table)
		}
	}
	return s
}

func isRedacted(state json.RawMessage) bool {
	return bytes.Contains(state, []byte(sources.ForgottenMark))
}

// forgottenIn lists the streams that cannot resume from a state. That is all of them if it does not show whose position was redacted.
func forgottenIn(state json.RawMessage, known *tables) (ids []string) {
	if !isRedacted(state) {
		return nil
	}
	var usual struct{ Bookmarks map[string]json.RawMessage }
	_ = json.Unmarshal(state, &usual)
	for id, bookmark := range usual.Bookmarks {
		if isRedacted(bookmark) && known.Names[id] != "" {
			ids = append(ids, id)
		}
	}
	if ids == nil || isRedacted(withoutBookmarks(state, ids)) {
		return slices.Collect(maps.Keys(known.Names))
	}
	return ids
}

// lacks says why rows that were read this way will not do for another choice, or is empty.
func (was choice) lacks(now choice) string {
	if was.Replication != now.Replication {
		return "its replication has changed"
	}
	for _, field := range now.Fields {
		if was.Listed && !slices.Contains(was.Fields, field) {
			return fmt.Sprintf("its older rows lack %.60q", field)
		}
	}
	return ""
}

// withoutBookmarks is nil unless the state has the usual form, with a bookmark for each of the streams.
func withoutBookmarks(state json.RawMessage, ids []string) json.RawMessage {
	var members, bookmarks map[string]json.RawMessage
	if json.Unmarshal(state, &members) != nil || json.Unmarshal(members["bookmarks"], &bookmarks) != nil {
		return nil
	}
	for _, id := range ids {
		if bookmarks[id] == nil {
			return nil
		}
		delete(bookmarks, id)
	}
	members["bookmarks"], _ = json.Marshal(bookmarks)
	rest, _ := json.Marshal(members)
	return rest
}

// saveStart waits for the tap's first message. The state goes first, so that a kill can only make a stream start over twice.
func (in *receiver) saveStart(ctx context.Context) error {
	if len(in.start.reasons) > 0 {
		for _, id := range slices.Sorted(maps.Keys(in.start.reasons)) {
			in.task.Watcher.Log().Info(fmt.Sprintf("reading %.60q again from its start, since %s", id, in.start.reasons[id]))
			delete(in.tables.Dropped, id)
		}
		if err := in.repeats.startOver(ctx, in.start.tables); err != nil {
			return err
		}
		if err := in.task.Output.Checkpoint(ctx, in.start.state); err != nil {
			return err
		}
		if err := sources.Remember(ctx, in.memory, tablesMemory, in.tables); err != nil {
			return err
		}
	}
	return sources.Remember(ctx, in.memory, choicesMemory, in.start.choices)
}
