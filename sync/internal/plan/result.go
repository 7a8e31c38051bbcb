package plan

import (
	"time"

	"tapdeck/sources"
)

// PassResult is how the latest pass ended, for `status`.
type PassResult struct {
	Complete bool `json:"complete,omitempty"`
	// LastPass is when one was last complete.
	LastPass   time.Time   `json:"last_pass,omitzero"`
	Failure    *Failure    `json:"failure,omitempty"`
	BudgetWait *BudgetWait `json:"parked,omitempty"`
	Offer      Offer       `json:"offer,omitzero"`
	Note       string      `json:"note,omitempty"`
	// Selection says how the config narrows the stream, and Edited what was done to its tables by hand.
	Selection string `json:"selection,omitempty"`
	Edited    string `json:"edited,omitempty"`
}

// Failure is an error as the user reads it.
type Failure struct {
	What string    `json:"what"`
	Next string    `json:"next"`
	At   time.Time `json:"at"`
	// OtherAccount means that the source does not lead to the account that filled the file.
	OtherAccount bool `json:"other_account,omitempty"`
	// BadChoice means that the selection names something that the account lacks.
	BadChoice bool `json:"-"`
}

// BudgetWait is a stream's wait for a spent daily budget to reset.
type BudgetWait struct {
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
	Quota  bool      `json:"quota,omitempty"`
}

// Wait is how the screen shows it.
func (p *BudgetWait) Wait() sources.Wait {
	return sources.Wait{Cause: sources.Budget, Reason: p.Reason, Until: p.Until}
}

// Offer is a setting that would finish a waiting stream sooner. Key names it, and Text says what it would do.
type Offer struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

func (o Offer) String() string { return "with " + o.Key + ": true, " + o.Text }
