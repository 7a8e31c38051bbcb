package singer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tapdeck/sources"
)

const choicesMemory = "choices"

// choice is how the config has a stream read. Its JSON is part of the file format.
type choice struct {
	// Narrowed means that only Fields are read.
	Narrowed    bool     `json:"narrowed,omitempty"`
	Fields      []string `json:"fields,omitempty"`
	Replication string   `json:"replication,omitempty"`
}

// compareChoices warns on every run while a table has rows that were read another way. It does not
// drop the state, which is one for all streams: those without a key would get their rows twice.
func (t tap) compareChoices(ctx context.Context, w sources.Watcher, choices map[string]choice, resumes bool) error {
	stored, filled := sources.Recall(t.Memory, choicesMemory, map[string]choice{}), t.recallTables(Catalog{}).Names
	var changed bool
	for _, id := range slices.Sorted(maps.Keys(choices)) {
		was, now := stored[id], choices[id]
		next := now
		if resumes && filled[id] != "" && now.Replication != fullTable {
			if next.Replication = was.Replication; was.Replication != now.Replication {
				w.Log().Warn(fmt.Sprintf("the replication of %.60q has changed since its state began, so rows may be missing; restart the backfill to read it again", id))
			}
			if was.Narrowed {
				next.Narrowed = true
				next.Fields = slices.DeleteFunc(slices.Clone(was.Fields), func(f string) bool { return now.Narrowed && !slices.Contains(now.Fields, f) })
				if !now.Narrowed || len(next.Fields) < len(now.Fields) {
					w.Log().Warn(fmt.Sprintf("older rows of %.60q were read with fewer fields; restart the backfill to fill them in", id))
				}
			}
		}
		if next.Narrowed != was.Narrowed || next.Replication != was.Replication || !slices.Equal(next.Fields, was.Fields) {
			stored[id], changed = next, true
		}
	}
	if !changed {
		return nil
	}
	return sources.Remember(ctx, t.Memory, choicesMemory, stored)
}
