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

// Bookmark is all that a stream remembers. Its JSON is part of the file format.
// A published bookmark is never changed: the writer changes a clone.
type Bookmark struct {
	Kind   sources.Kind `json:"kind"`
	Paused bool         `json:"paused,omitempty"`
	Switch Switch       `json:"switch,omitempty"`
	// StartAt is what the Start setting came to when it was first seen.
	Start   sources.Start `json:"start,omitzero"`
	StartAt time.Time     `json:"start_at,omitzero"`
	// Pending are the reads that saved a position and have not finished.
	Pending []PendingRead `json:"flights,omitempty"`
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
	Clock   ClockNote `json:"clock,omitzero"`
	// Withheld are the rows that are kept until the user accepts their going.
	Withheld []Withholding `json:"withheld,omitempty"`
	// Stamp is the latest time given to a batch. Stamps only rise, whatever the clock does.
	Stamp time.Time `json:"stamp,omitzero"`

	// Wanted and Parts are the range and the selection of the latest pass.
	Wanted span.Range `json:"wanted,omitzero"`
	Parts  []string   `json:"parts,omitempty"`
	Cutoff time.Time  `json:"cutoff,omitzero"`
	// Remainder is that of the latest pass. Cutoffs keep where each one ends, also while it is not selected.
	Remainder Remainder            `json:"remainder,omitzero"`
	Cutoffs   map[string]time.Time `json:"cutoffs,omitempty"`
	Fields    Fields               `json:"fields,omitzero"`
	// Divided is false until a pass has seen to a bookmark of format 1, which did not note all of its selection.
	Divided bool `json:"divided,omitempty"`
	// Covered is what the table holds completely, for each part of a selection.
	Covered     map[string]span.Ranges `json:"covered,omitempty"`
	Provisional span.Ranges            `json:"provisional,omitempty"`
	Expired     span.Ranges            `json:"expired,omitempty"`
	// Faded is covered, but was read after its short-lived rows had expired.
	Faded      span.Ranges `json:"faded,omitempty"`
	ShortLived shortLived  `json:"short_lived,omitzero"`
	// Refetch and Lookback are held but due to be read again, by the lane that
	// they lie in and by the incremental lane. The times are of their last rounds.
	Refetch    span.Ranges `json:"refetch,omitempty"`
	RefetchAt  time.Time   `json:"refetch_at,omitzero"`
	Lookback   span.Ranges `json:"lookback,omitempty"`
	LookbackAt time.Time   `json:"lookback_at,omitzero"`
	// What lies since Unsettled has yet to be compared with the source's counts, as was last done at CountedAt.
	// Uncountable is why those cannot be used, if so.
	Unsettled   time.Time `json:"unsettled,omitzero"`
	CountedAt   time.Time `json:"counted_at,omitzero"`
	Uncountable string    `json:"uncountable,omitempty"`
	Surplus     []Surplus `json:"surplus,omitempty"`
	// Confirmed and Unconfirmed divide what is held, once any of it is confirmed. The view `_confirmations` reads them.
	Confirmed   []Confirmation `json:"confirmed,omitempty"`
	Unconfirmed span.Ranges    `json:"unconfirmed,omitempty"`
	// BytesPerHour is what a window has been costing, once one has shown it.
	BytesPerHour *float64 `json:"bytes_per_hour,omitempty"`
	// Charged is what this selection has cost so far, for pricing more of it.
	Charged Charged `json:"charged,omitzero"`

	// The rest is how the latest pass ended, for `status`.
	Complete bool      `json:"complete,omitempty"`
	LastPass time.Time `json:"last_pass,omitzero"`
	Failure  *Failure  `json:"failure,omitempty"`
	Parked   *Parked   `json:"parked,omitempty"`
	Offer    Offer     `json:"offer,omitzero"`
	Note     string    `json:"note,omitempty"`
	// Selection and Edited are as in sync.StreamStatus.
	Selection string `json:"selection,omitempty"`
	Edited    string `json:"edited,omitempty"`

	// Checks are when extracts looked at what. Anew is set from a restart until a pass is complete.
	Checks []Check `json:"checks,omitempty"`
	Anew   bool    `json:"anew,omitempty"`
	// Afresh, Answer and Loan are set only in the bookmark of an extract's table.
	Afresh Afresh `json:"afresh,omitzero"`
	Answer Answer `json:"answer,omitzero"`
	Loan   Loan   `json:"loan,omitzero"`
	// Followed is when an extract last applied the feed of deletions to its table's entities.
	Followed time.Time `json:"followed,omitzero"`
	// Question is left by the extracts of format 2, until their rows are moved out of the table.
	Question *Bookmark `json:"question,omitempty"`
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
	// Vouches is the part of the window that had settled when it was planned.
	Vouches span.Range `json:"vouches,omitzero"`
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

// Parked is a spent budget.
type Parked struct {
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
func (p *Parked) Wait() sources.Wait {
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
	next.Withheld, next.Surplus = slices.Clone(b.Withheld), slices.Clone(b.Surplus)
	next.Checks = slices.Clone(b.Checks)
	return &next
}

// Begin opens a pass of any kind. It fixes an age once, so that the start does not creep forward.
func (b *Bookmark) Begin(plan sources.Plan, setting sources.Start, now time.Time) {
	if b.Selection != plan.Selection {
		b.Charged = Charged{}
	}
	b.Complete, b.Parked, b.Offer, b.Note, b.Selection = false, nil, Offer{}, plan.Note, plan.Selection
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
		Question: b.Question, Anew: true,
		Kind: b.Kind, Paused: b.Paused, Switch: b.Switch, Start: b.Start, StartAt: b.StartAt, Abandoned: b.Abandoned, Stamp: b.Stamp,
		Wanted: b.Wanted, Parts: b.Parts, BytesPerHour: b.BytesPerHour, LastPass: b.LastPass, Note: b.Note,
		Withheld: slices.DeleteFunc(b.Withheld, func(one Withholding) bool { return !one.final() }), Vouched: b.Vouched, Restarted: len(b.Members) > 0,
		Remainder: b.Remainder, Fields: Fields{Known: b.Fields.Known},
		Members: b.Members, Account: b.Account, Clock: b.Clock, Selection: b.Selection, Edited: b.Edited, Uncountable: b.Uncountable, Charged: b.Charged,
		Covered: map[string]span.Ranges{}, Cutoffs: map[string]time.Time{},
	}
}

// ReadAgain has ranges read anew, so it also gives up the saved reads that touch them.
func (b *Bookmark) ReadAgain(ranges span.Ranges) {
	b.abandon(func(r PendingRead) bool { return len(ranges.Within(r.Window)) > 0 })
	b.Refetch, b.Expired = b.Refetch.With(ranges.Within(b.Wanted)...), b.Expired.Without(ranges...)
	b.Complete = false
	b.Unconfirm(ranges)
}
