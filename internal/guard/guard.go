// Package guard turns a panic into an error, so that it stops one piece of work and never leaves the terminal raw.
package guard

import (
	"fmt"
	"runtime/debug"
)

// Panic is one that was recovered.
type Panic struct{ Value, Stack string }

func (p *Panic) Error() string { return "internal error: " + p.Value }

// Run returns the work's error, or a *Panic.
func Run(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return work()
}
