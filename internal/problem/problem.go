// Package problem is the form of every error that the user reads.
package problem

import (
	"errors"

	"tapdeck/internal/secret"
)

// Problem is a failure that the user can act on.
type Problem struct {
	// What names the cause; Next is the one step to take.
	What, Next string
	Err        error
}

func (p *Problem) Error() string { return secret.Conceal(p.What + "; " + p.Next) }
func (p *Problem) Unwrap() error { return p.Err }

// WhatOf is an error's text without its next step.
func WhatOf(err error) string {
	if known, ok := errors.AsType[*Problem](err); ok {
		return known.What
	}
	return err.Error()
}
