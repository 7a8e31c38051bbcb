package sources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Validate refuses a declaration that cannot run. The engine calls it for each stream that is selected or discovered.
func (s Stream) Validate() error {
	switch open := strings.HasSuffix(s.Name, "*"); {
	case open != (s.Discover != nil || s.Members != nil):
		return s.mistake("must have a Name that ends in * if, and only if, it has Discover or Members")
	case s.Discover != nil:
		return nil
	case s.Read == nil:
		return s.mistake("has no Read")
	case !slices.Contains([]Kind{"", Windowed, Snapshot, Cursor}, s.Kind):
		return s.mistake(fmt.Sprintf("has the unknown Kind %q", s.Kind))
	default:
		return s.ValidateTable()
	}
}

// ValidateTable checks only what a table is made from, as for Task.Member.
func (s Stream) ValidateTable() error {
	if s.Name == "" {
		return s.mistake("has no Name")
	}
	for _, key := range s.Key {
		if s.Prepare == nil && !slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Name == key }) {
			return s.mistake(fmt.Sprintf("has the Key %q, which is not among its Columns", key))
		}
	}
	for _, by := range []*Tombstones{s.DeletedBy, s.MergedBy} {
		if by != nil && (len(s.Key) != 1 || !s.Entity || by.Stream == "" || by.KeyColumn == "" || by.TimeColumn == "") {
			return s.mistake("needs Entity, a Key of one column, and a Stream, KeyColumn and TimeColumn in its Tombstones")
		}
	}
	return nil
}

func (s Stream) mistake(what string) error {
	return &Problem{What: fmt.Sprintf("the stream %q %s", s.Name, what), Next: "mend its declaration in the connector"}
}

// WithDefaults fills in what a connector has left out: one window at a time, of a day at most, that can shrink to a minute.
func (p Plan) WithDefaults() Plan {
	w := &p.Windows
	w.Align = max(w.Align, time.Second)
	w.Longest = max(cmp.Or(w.Longest, 24*time.Hour), w.Shortest, w.Align)
	w.Shortest = max(cmp.Or(w.Shortest, min(time.Minute, w.Longest)), w.Align)
	w.Probe = cmp.Or(w.Probe, w.Longest)
	if p.Slots == nil {
		p.Slots = NewSlots(1, "Waiting for another window to finish")
	}
	return p
}
