package sources

import (
	"errors"
	"time"
)

// BudgetSpent parks a stream until a daily allowance resets. It is not a failure.
type BudgetSpent struct {
	// Reason is a sentence without its full stop.
	Reason string
	// Until is on the local clock.
	Until time.Time
	// Quota means that it is the allowance of a Sizing.Quota, which a Detour does without.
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
