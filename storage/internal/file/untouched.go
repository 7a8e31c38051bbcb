package file

import (
	"sync"

	"tapdeck/internal/problem"
)

// untouched has the paths that this process only reads.
var untouched sync.Map

// LeaveUntouched has every connection to a path refuse to write and make no side file, until release is called.
func LeaveUntouched(path string) (release func()) {
	untouched.Store(path, true)
	return func() { untouched.Delete(path) }
}

func isUntouched(path string) bool {
	_, found := untouched.Load(path)
	return found
}

var errUntouched = &problem.Problem{What: "the file is open read-only", Next: "to change it, open it with its own config"}
