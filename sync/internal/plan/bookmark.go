// Package plan decides what a stream reads next and what remains. All of it is a function of the
// bookmark, the running reads and a time that is passed in: it has no lock, no clock and no I/O.
package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Bookmark is all that a stream remembers. Its JSON is part of the file format: the parts are embedded,
// so their keys stand side by side. A published bookmark is never changed: the writer changes a clone.
type Bookmark struct {
	Kind   sources.Kind `json:"kind"`
	Paused bool         `json:"paused,omitempty"`
	Switch Switch       `json:"switch,omitempty"`
	// StartAt is what the Start setting came to when it was first seen.
	Start   sources.Start `json:"start,omitzero"`
	StartAt time.Time     `json:"start_at,omitzero"`
	// Account is whose data was read, if the source can tell.
	Account string    `json:"account,omitempty"`
	Clock   ClockNote `json:"clock,omitzero"`
	// Stamp is the latest time given to a batch. Stamps only rise, whatever the clock does.
	Stamp  time.Time `json:"stamp,omitzero"`
	Fields Fields    `json:"fields,omitzero"`
	// Restarting is set from a restart until a pass is complete.
	Restarting bool `json:"anew,omitempty"`

	Positions
	Group
	Coverage
	Counts
	Deletions
	Selections
	Costs
	PassResult
	Extracts

	// Format2Extract is left by the extracts of format 2, until their rows are moved out of the table.
	Format2Extract *Bookmark `json:"question,omitempty"`
}

// Group is what a stream that fills several tables remembers of them.
type Group struct {
	// Members are the tables of a group, and Sides those that any other stream fills besides its own.
	Members []string `json:"members,omitempty"`
	Sides   []string `json:"sides,omitempty"`
	// CheckpointStamp is a group's stamp as of its last position.
	CheckpointStamp time.Time `json:"vouched,omitzero"`
	// Restarted is set from its restart until a read is complete, and Refill is the stamp at which that read began.
	Restarted bool      `json:"restarted,omitempty"`
	Refill    time.Time `json:"refill,omitzero"`
}

// Switch is the user's choice in the app, kept only while it differs from the config's.
type Switch string

// The choices.
const (
	SwitchedOn  Switch = "on"
	SwitchedOff Switch = "off"
)

// Decode reads a stream's saved bookmark, which may be empty.
func Decode(stream string, state json.RawMessage) (*Bookmark, error) {
	b := &Bookmark{}
	if len(state) == 0 {
		return b, nil
	}
	if err := json.Unmarshal(state, b); err != nil {
		return nil, &problem.Problem{
			What: fmt.Sprintf("the bookmark of %s cannot be read (%v)", stream, err),
			Next: "delete its row from _bookmarks to read the stream again; its rows are kept",
			Err:  err,
		}
	}
	return b, nil
}

// Clone returns a copy that may be changed.
func (b *Bookmark) Clone() *Bookmark {
	next := *b
	next.Pending = slices.Clone(b.Pending)
	next.Abandoned = slices.Clone(b.Abandoned)
	next.Covered = map[string]span.Ranges{}
	maps.Copy(next.Covered, b.Covered)
	next.Cutoffs = map[string]time.Time{}
	maps.Copy(next.Cutoffs, b.Cutoffs)
	next.PendingDeletions, next.KnownDifferences = slices.Clone(b.PendingDeletions), slices.Clone(b.KnownDifferences)
	next.Checks = slices.Clone(b.Checks)
	return &next
}

// Begin opens a pass of any kind. It fixes an age once, so that the start does not creep forward.
func (b *Bookmark) Begin(plan sources.Plan, setting sources.Start, now time.Time) {
	if b.Selection != plan.Selection {
		b.Charged = Charged{}
	}
	b.Complete, b.BudgetWait, b.Offer, b.Note, b.Selection = false, nil, Offer{}, plan.Note, plan.Selection
	switch {
	case !setting.At.IsZero():
		b.StartAt = setting.At.UTC()
	case b.StartAt.IsZero() || !b.Start.Equal(setting):
		b.StartAt = setting.From(now).Truncate(plan.Windows.Size.Align)
	}
	b.Start = setting
}

// Restart forgets what was read. The rows stay: the source may have expired them.
func (b *Bookmark) Restart() {
	b.abandonAll()
	*b = Bookmark{
		Kind: b.Kind, Paused: b.Paused, Switch: b.Switch, Start: b.Start, StartAt: b.StartAt,
		Account: b.Account, Clock: b.Clock, Stamp: b.Stamp, Fields: Fields{Known: b.Fields.Known}, Restarting: true, Selections: b.Selections,

		Positions:  Positions{Abandoned: b.Abandoned},
		Group:      Group{Members: b.Members, CheckpointStamp: b.CheckpointStamp, Restarted: len(b.Members) > 0},
		Coverage:   Coverage{Wanted: b.Wanted, Parts: b.Parts, Remainder: b.Remainder, Covered: map[string]span.Ranges{}, Cutoffs: map[string]time.Time{}},
		Counts:     Counts{Uncountable: b.Uncountable},
		Deletions:  Deletions{slices.DeleteFunc(b.PendingDeletions, func(one PendingDeletion) bool { return !one.final() })},
		Costs:      b.Costs,
		PassResult: PassResult{LastPass: b.LastPass, Note: b.Note, Selection: b.Selection, Edited: b.Edited},

		Format2Extract: b.Format2Extract,
	}
}

// ReadAgain has ranges read anew, so it also gives up the saved reads that touch them.
func (b *Bookmark) ReadAgain(ranges span.Ranges) {
	b.abandon(func(r PendingRead) bool { return len(ranges.Within(r.Window)) > 0 })
	b.Refetch, b.Expired = b.Refetch.With(ranges.Within(b.Wanted)...), b.Expired.Without(ranges...)
	b.Complete = false
	b.Unconfirm(ranges)
}
