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
	Costs
	PassResult
	Extracts

	// Format2Extract is left by the extracts of format 2, until their rows are moved out of the table.
	Format2Extract *Bookmark `json:"question,omitempty"`
}

// Positions are where reads can resume.
type Positions struct {
	// Pending are the reads that saved a position and have not finished.
	Pending []PendingRead `json:"flights,omitempty"`
	// Abandoned are positions that the source has yet to be told to release.
	Abandoned []json.RawMessage `json:"abandoned,omitempty"`
	// Cursor is where the last complete read of a cursor stream ended.
	Cursor json.RawMessage `json:"cursor,omitempty"`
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

// Coverage is the time that a windowed stream wants, has fetched and is due to read again.
type Coverage struct {
	// Wanted and Parts are the range and the selection of the latest pass.
	Wanted span.Range `json:"wanted,omitzero"`
	Parts  []string   `json:"parts,omitempty"`
	// Cutoff divides the backfill, before it, from the incremental lane.
	Cutoff time.Time `json:"cutoff,omitzero"`
	// Remainder is that of the latest pass. Cutoffs keep where each one ends, also while it is not selected.
	Remainder Remainder            `json:"remainder,omitzero"`
	Cutoffs   map[string]time.Time `json:"cutoffs,omitempty"`
	// Divided is false until a pass has seen to a bookmark of format 1, which did not note all of its selection.
	Divided bool `json:"divided,omitempty"`
	// Covered is what the table holds completely, for each part of a selection.
	Covered map[string]span.Ranges `json:"covered,omitempty"`
	// Provisional was read before it had settled, and Expired after the vendor had dropped it.
	Provisional span.Ranges `json:"provisional,omitempty"`
	Expired     span.Ranges `json:"expired,omitempty"`
	// PartlyExpired is covered, but was read after its short-lived rows had expired.
	PartlyExpired span.Ranges `json:"faded,omitempty"`
	ShortLived    shortLived  `json:"short_lived,omitzero"`
	// Refetch and Lookback are fetched but due to be read again, by the lane that
	// they lie in and by the incremental lane. The times are of their last rounds.
	Refetch    span.Ranges `json:"refetch,omitempty"`
	RefetchAt  time.Time   `json:"refetch_at,omitzero"`
	Lookback   span.Ranges `json:"lookback,omitempty"`
	LookbackAt time.Time   `json:"lookback_at,omitzero"`
}

// Counts is how far the table has been compared with the source's own counts.
type Counts struct {
	// What lies since Unsettled has yet to be compared, as was last done at CountedAt.
	Unsettled time.Time `json:"unsettled,omitzero"`
	CountedAt time.Time `json:"counted_at,omitzero"`
	// Uncountable is why the source's counts cannot be used, if so.
	Uncountable      string            `json:"uncountable,omitempty"`
	KnownDifferences []KnownDifference `json:"surplus,omitempty"`
	// Confirmed and Unconfirmed divide what is fetched, once any of it is confirmed. The view `_confirmations` reads them.
	Confirmed   []Confirmation `json:"confirmed,omitempty"`
	Unconfirmed span.Ranges    `json:"unconfirmed,omitempty"`
}

// Deletions are the stored rows that the source no longer sends.
type Deletions struct {
	// PendingDeletions wait for the end of the pass, or for the user to accept them.
	PendingDeletions []PendingDeletion `json:"withheld,omitempty"`
}

// Costs is what reading has cost, for sizing windows and for estimates.
type Costs struct {
	// BytesPerHour is what a window has been costing, once one has shown it.
	BytesPerHour *float64 `json:"bytes_per_hour,omitempty"`
	// Charged is what this selection has cost so far.
	Charged Charged `json:"charged,omitzero"`
}

// PassResult is how the latest pass ended, for `status`.
type PassResult struct {
	Complete bool `json:"complete,omitempty"`
	// LastPass is when one was last complete.
	LastPass   time.Time   `json:"last_pass,omitzero"`
	Failure    *Failure    `json:"failure,omitempty"`
	BudgetWait *BudgetWait `json:"parked,omitempty"`
	Offer      Offer       `json:"offer,omitzero"`
	Note       string      `json:"note,omitempty"`
	// Selection and Edited are as in sync.StreamStatus.
	Selection string `json:"selection,omitempty"`
	Edited    string `json:"edited,omitempty"`
}

// Extracts is what extracts have read. Only Checks is ever set in the sync's own bookmark.
type Extracts struct {
	// Checks are when extracts looked at what.
	Checks    []Check   `json:"checks,omitempty"`
	FreshRead FreshRead `json:"afresh,omitzero"`
	WholeRead WholeRead `json:"answer,omitzero"`
	Loan      Loan      `json:"loan,omitzero"`
	// Followed is when an extract last applied the feed of deletions to its table's entities.
	Followed time.Time `json:"followed,omitzero"`
}

// shortLived is as sources.ShortLived.
type shortLived struct {
	What string `json:"what"`
	All  bool   `json:"all,omitempty"`
}

// PendingRead is one read, with everything that it will vouch for when it ends.
type PendingRead struct {
	ID     int          `json:"id"`
	Lane   sources.Lane `json:"lane,omitempty"`
	Window span.Range   `json:"window,omitzero"`
	Parts  []string     `json:"parts,omitempty"`
	// Settled is the part of the window that had settled when it was planned.
	Settled span.Range `json:"vouches,omitzero"`
	// Repeats is the part of the window that was due to be read again by then.
	Repeats span.Ranges `json:"repeats,omitempty"`
	// Since is the read's first stamp: rows stamped earlier did not come from it.
	Since    time.Time       `json:"since,omitzero"`
	Position json.RawMessage `json:"position,omitempty"`
}

// Switch is the user's choice in the app, kept only while it differs from the config's.
type Switch string

// The choices.
const (
	SwitchedOn  Switch = "on"
	SwitchedOff Switch = "off"
)

// Failure is an error as the user reads it.
type Failure struct {
	What         string    `json:"what"`
	Next         string    `json:"next"`
	At           time.Time `json:"at"`
	OtherAccount bool      `json:"other_account,omitempty"`
	BadChoice    bool      `json:"-"`
}

// BudgetWait is a spent budget.
type BudgetWait struct {
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
	Quota  bool      `json:"quota,omitempty"`
}

// Offer is as sync.Offer.
type Offer struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

func (o Offer) String() string { return "with " + o.Key + ": true, " + o.Text }

// Wait is how it shows.
func (p *BudgetWait) Wait() sources.Wait {
	return sources.Wait{Cause: sources.Budget, Reason: p.Reason, Until: p.Until}
}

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
		b.StartAt = setting.From(now).Truncate(plan.Windows.Align)
	}
	b.Start = setting
}

// SavePending keeps a read for a later run to resume.
func (b *Bookmark) SavePending(r PendingRead) {
	b.DropPending(r.ID)
	b.Pending = append(b.Pending, r)
}

// DropPending forgets a read.
func (b *Bookmark) DropPending(id int) {
	b.Pending = slices.DeleteFunc(b.Pending, func(r PendingRead) bool { return r.ID == id })
}

func (b *Bookmark) abandon(unwanted func(PendingRead) bool) {
	for _, r := range b.Pending {
		if unwanted(r) {
			b.Abandoned = append(b.Abandoned, r.Position)
		}
	}
	b.Pending = slices.DeleteFunc(b.Pending, unwanted)
}

// Restart forgets what was read. The rows stay: the source may have expired them.
func (b *Bookmark) Restart() {
	b.abandon(func(PendingRead) bool { return true })
	*b = Bookmark{
		Kind: b.Kind, Paused: b.Paused, Switch: b.Switch, Start: b.Start, StartAt: b.StartAt,
		Account: b.Account, Clock: b.Clock, Stamp: b.Stamp, Fields: Fields{Known: b.Fields.Known}, Restarting: true,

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
