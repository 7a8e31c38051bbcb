package sync

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"tapdeck/sources"
)

// panicked is a recovered panic: the one error that is logged with a stack.
type panicked struct {
	value string
	stack string
}

func (p *panicked) Error() string { return "internal error: " + p.value }

// guard turns a panic into an error, so that it stops one stream and never
// leaves the terminal raw.
func guard(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicked{value: fmt.Sprint(value), stack: string(debug.Stack())}
		}
	}()
	return work()
}

func failureOf(err error, now time.Time) *Failure {
	if problem, ok := errors.AsType[*sources.Problem](err); ok {
		return &Failure{What: problem.What, Next: problem.Next, At: now, OtherAccount: errors.Is(err, errOtherAccount)}
	}
	if _, ok := errors.AsType[*panicked](err); ok {
		return &Failure{What: err.Error(), Next: "retry, and report this bug with the stack in the log", At: now}
	}
	return &Failure{What: err.Error(), Next: "retry; nothing stored is lost", At: now}
}

func isBudget(err error) bool {
	_, spent := errors.AsType[*sources.BudgetSpent](err)
	return spent
}
