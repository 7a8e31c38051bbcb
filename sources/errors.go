package sources

import (
	"errors"
	"strings"
	"time"
)

// BudgetSpent makes a stream wait until a daily allowance resets. It is not a failure.
type BudgetSpent struct {
	// Reason is a sentence without its full stop.
	Reason string
	// Until is on the local clock.
	Until time.Time
	// Quota means that it is the allowance of a Metered.Quota, which a Fallback does without.
	Quota bool
}

func (b *BudgetSpent) Error() string { return b.Reason }

var (
	// ErrWindowTooLarge asks, wrapped in a read's error, for the window again
	// in halves. The error fails the stream if the window cannot shrink.
	ErrWindowTooLarge = errors.New("window too large")
	// ErrPlanOutdated asks for Prepare again, and drops the window's position.
	ErrPlanOutdated = errors.New("plan outdated")
)

// ErrBadChoice is wrapped by the error of a selection that names what the account does not have.
var ErrBadChoice = errors.New("no such choice")

// ErrNothingToCompare means that no stored row can show whose account the file holds.
var ErrNothingToCompare = errors.New("nothing in the file can be compared with the source")

// ErrUnchanged is what FileRows.Sample returns for a stream whose Source.StreamAccess is as before.
var ErrUnchanged = errors.New("the stream is reached as before")

// UnsettledError is from a Recognize that takes the account for the same, but could not compare these streams.
// They are compared again in the next run.
type UnsettledError []string

func (e UnsettledError) Error() string { return "could not compare " + strings.Join(e, ", ") }
