package sources

import (
	"errors"
	"strings"
)

// ErrUnchanged is what FileRows.Sample returns for a stream whose Source.StreamAccess is as before.
var ErrUnchanged = errors.New("the stream is reached as before")

// UnsettledError is from a Recognize that takes the account for the same, but could not compare these streams.
// They are compared again in the next run.
type UnsettledError []string

func (e UnsettledError) Error() string { return "could not compare " + strings.Join(e, ", ") }
