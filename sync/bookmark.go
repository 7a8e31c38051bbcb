package sync

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
)

// bookmark is all that a stream remembers. Its JSON is part of the file format.
// A published bookmark is never changed: the writer changes a clone.
type bookmark struct {
	Kind   sources.Kind `json:"kind"`
	Paused bool         `json:"paused,omitempty"`
	Switch switchState  `json:"switch,omitempty"`
	// StartAt is what the Start setting came to when it was first seen.
	Start   sources.Start `json:"start,omitzero"`
	StartAt time.Time     `json:"start_at,omitzero"`
	// Flights are the reads that saved a position and have not finished.
	Flights []flight `json:"flights,omitempty"`
	// Abandoned are positions that the source has yet to be told to release.
	Abandoned []json.RawMessage `json:"abandoned,omitempty"`
	// Cursor is where the last complete read of a cursor stream ended.
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// Members are the tables of a group, and Sides those that any other stream fills besides its own.
	Members []string `json:"members,omitempty"`
	Sides   []string `json:"sides,omitempty"`
	// Vouched is a group's stamp as of its last position. Restarted is set from its
	// restart until a read is complete, and Refill is the stamp at which that read began.
	Vouched   time.Time `json:"vouched,omitzero"`
	Restarted bool      `json:"restarted,omitempty"`
	Refill    time.Time `json:"refill,omitzero"`
	// Account is whose data was read, if the source can tell.
	Account string    `json:"account,omitempty"`
	Clock   clockNote `json:"clock,omitzero"`
	// Withheld are the rows that are kept until the user accepts their going.
	Withheld []withholding `json:"withheld,omitempty"`
	// Stamp is the latest time given to a batch. Stamps only rise, whatever the clock does.
	Stamp time.Time `json:"stamp,omitzero"`

	// Wanted and Parts are the range and the selection of the latest pass.
	Wanted sources.Range `json:"wanted,omitzero"`
	Parts  []string      `json:"parts,omitempty"`
	Cutoff time.Time     `json:"cutoff,omitzero"`
	// Cutoffs are kept for the parts whose lanes differ, also while those are not selected.
	Cutoffs map[string]time.Time `json:"cutoffs,omitempty"`
	// Divided is false until a pass has seen to coverage that dates from format 1.
	Divided bool `json:"divided,omitempty"`
	// Covered is what the table holds completely, for each part of a selection.
	Covered     map[string]sources.Ranges `json:"covered,omitempty"`
	Provisional sources.Ranges            `json:"provisional,omitempty"`
	Expired     sources.Ranges            `json:"expired,omitempty"`
	// Faded is covered, but was read after its short-lived rows had expired.
	Faded      sources.Ranges `json:"faded,omitempty"`
	ShortLived shortLived     `json:"short_lived,omitzero"`
	// Refetch and Lookback are held but due to be read again, by the lane that
	// they lie in and by the incremental lane. The times are of their last rounds.
	Refetch    sources.Ranges `json:"refetch,omitempty"`
	RefetchAt  time.Time      `json:"refetch_at,omitzero"`
	Lookback   sources.Ranges `json:"lookback,omitempty"`
	LookbackAt time.Time      `json:"lookback_at,omitzero"`
	// BytesPerHour is what a window has been costing, once one has shown it.
	BytesPerHour *float64 `json:"bytes_per_hour,omitempty"`

	// The rest is how the latest pass ended, for `status`.
	Complete bool      `json:"complete,omitempty"`
	LastPass time.Time `json:"last_pass,omitzero"`
	Failure  *Failure  `json:"failure,omitempty"`
	Parked   *parked   `json:"parked,omitempty"`
	Note     string    `json:"note,omitempty"`
	// Selection and Edited are as in StreamStatus.
	Selection string `json:"selection,omitempty"`
	Edited    string `json:"edited,omitempty"`
}

// shortLived is as sources.ShortLived.
type shortLived struct {
	What string `json:"what"`
	All  bool   `json:"all,omitempty"`
}

// flight is one read, with everything that it will vouch for when it ends.
type flight struct {
	ID     int           `json:"id"`
	Lane   sources.Lane  `json:"lane,omitempty"`
	Window sources.Range `json:"window,omitzero"`
	Parts  []string      `json:"parts,omitempty"`
	// Vouches is the part of the window that had settled when it was planned.
	Vouches sources.Range `json:"vouches,omitzero"`
	// Repeats is the part of the window that was due to be read again by then.
	Repeats sources.Ranges `json:"repeats,omitempty"`
	// Since is the read's first stamp: rows stamped earlier did not come from it.
	Since    time.Time       `json:"since,omitzero"`
	Position json.RawMessage `json:"position,omitempty"`
}

type parked struct {
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
}

func (p *parked) wait() sources.Wait {
	return sources.Wait{Cause: sources.Budget, Reason: p.Reason, Until: p.Until}
}

func decodeBookmark(saved storage.Bookmark) (*bookmark, error) {
	b := &bookmark{}
	if len(saved.State) == 0 {
		return b, nil
	}
	if err := json.Unmarshal(saved.State, b); err != nil {
		return nil, &sources.Problem{
			What: fmt.Sprintf("the bookmark of %s cannot be read (%v)", saved.Stream, err),
			Next: "delete its row from _bookmarks to read the stream again; its rows are kept",
			Err:  err,
		}
	}
	return b, nil
}

func (b *bookmark) clone() *bookmark {
	next := *b
	next.Flights = slices.Clone(b.Flights)
	next.Abandoned = slices.Clone(b.Abandoned)
	next.Covered = map[string]sources.Ranges{}
	maps.Copy(next.Covered, b.Covered)
	next.Cutoffs = map[string]time.Time{}
	maps.Copy(next.Cutoffs, b.Cutoffs)
	next.Withheld = slices.Clone(b.Withheld)
	return &next
}

// resolveStart fixes an age once, so that the start does not creep forward.
func (b *bookmark) resolveStart(setting sources.Start, now time.Time, align time.Duration) {
	switch {
	case !setting.At.IsZero():
		b.StartAt = setting.At.UTC()
	case b.StartAt.IsZero() || b.Start.Age != setting.Age || !b.Start.At.IsZero():
		b.StartAt = now.Add(-setting.Age).Truncate(align)
	}
	b.Start = setting
}

func (b *bookmark) saveFlight(f flight) {
	b.dropFlight(f.ID)
	b.Flights = append(b.Flights, f)
}

func (b *bookmark) dropFlight(id int) {
	b.Flights = slices.DeleteFunc(b.Flights, func(f flight) bool { return f.ID == id })
}

func (b *bookmark) abandon(unwanted func(flight) bool) {
	for _, f := range b.Flights {
		if unwanted(f) {
			b.Abandoned = append(b.Abandoned, f.Position)
		}
	}
	b.Flights = slices.DeleteFunc(b.Flights, unwanted)
}

// restart forgets what was read. The rows stay: the source may have expired them.
func (b *bookmark) restart() {
	b.abandon(func(flight) bool { return true })
	*b = bookmark{
		Kind: b.Kind, Paused: b.Paused, Switch: b.Switch, Start: b.Start, StartAt: b.StartAt, Abandoned: b.Abandoned, Stamp: b.Stamp,
		Wanted: b.Wanted, Parts: b.Parts, BytesPerHour: b.BytesPerHour, LastPass: b.LastPass, Note: b.Note,
		Vouched: b.Vouched, Restarted: len(b.Members) > 0,
		Members: b.Members, Account: b.Account, Clock: b.Clock, Selection: b.Selection, Edited: b.Edited,
		Covered: map[string]sources.Ranges{}, Cutoffs: map[string]time.Time{},
	}
}

// refetch has ranges read anew, so it also gives up the saved reads that touch them.
func (b *bookmark) refetch(ranges sources.Ranges) {
	b.abandon(func(f flight) bool { return len(ranges.Within(f.Window)) > 0 })
	b.Refetch, b.Expired = b.Refetch.With(ranges.Within(b.Wanted)...), b.Expired.Without(ranges...)
	b.Complete = false
}
