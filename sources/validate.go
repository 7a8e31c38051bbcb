package sources

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// Validate refuses a declaration that cannot run. The engine calls it for each stream that is selected or discovered.
func (s Stream) Validate() error {
	switch {
	case s.Discover != nil:
		return nil
	case s.Read == nil:
		return s.mistake("has no Read")
	case s.Entity && len(s.Key) == 0 && s.Kind != Cursor:
		return s.mistake("is an Entity, so it needs a Key")
	case s.Prepare != nil:
		return nil
	default:
		return s.ValidateTable()
	}
}

// ValidateTable checks only what a table is made from, given the columns that Prepare adds.
func (s Stream) ValidateTable(planned ...row.Column) error {
	if s.Name == "" {
		return s.mistake("has no Name")
	}
	for _, key := range s.Key {
		if !slices.ContainsFunc(slices.Concat(s.Columns, planned), func(c row.Column) bool { return c.Name == key }) {
			return s.mistake(fmt.Sprintf("has the Key %q, which is not among its Columns", key))
		}
	}
	for _, by := range []*Tombstones{s.DeletedBy, s.MergedBy} {
		if by != nil && (len(s.Key) == 0 || !s.Entity || by.Stream == "" || by.KeyColumn == "" || by.TimeColumn == "") {
			return s.mistake("needs Entity, a Key, and a Stream, KeyColumn and TimeColumn in its Tombstones")
		}
	}
	return nil
}

func (s Stream) mistake(what string) error {
	return &problem.Problem{What: fmt.Sprintf("the stream %q %s", s.Name, what), Next: "mend its declaration in the connector"}
}

// WithDefaults fills in what a connector has left out: one window at a time, of a day at most, that can shrink to a minute.
func (p Plan) WithDefaults() Plan {
	w := &p.Windows
	w.Align = max(w.Align, time.Second)
	w.Longest = max(cmp.Or(max(w.Longest, 0), 24*time.Hour), w.Shortest, w.Align)
	w.Shortest = max(cmp.Or(w.Shortest, min(time.Minute, w.Longest)), w.Align)
	w.Probe = cmp.Or(w.Probe, w.Longest)
	if p.Slots == nil || p.Slots.isEmpty() {
		p.Slots = NewSlots(1, "Waiting for another window to finish")
	}
	return p
}

// SelfPreparing returns a stream whose Read calls Prepare if its task has no Plan, as from a program that drives streams itself.
func (s Stream) SelfPreparing() Stream {
	if read, prepare := s.Read, s.Prepare; read != nil && prepare != nil {
		s.Read = func(ctx context.Context, task Task) (_ Outcome, err error) {
			if task.Plan.Slots == nil {
				if task.Plan, err = prepare(ctx, task.Watcher); err != nil {
					return Outcome{}, err
				}
			}
			return read(ctx, task)
		}
	}
	return s
}
