// Package noquery stops Bubble Tea v1 from asking the terminal for its
// background colour as the program starts, which stalls every command for five
// seconds on a terminal that never answers. The screen uses only the 16 colours
// of the user's own theme, so it has no use for the answer.
//
// Bubble Tea asks in its init function, unless TERM is dumb. This package is
// initialised before it because it imports only os, and its path sorts before
// text/template, which Bubble Tea depends on.
package noquery

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it from the init of a package that imports Bubble Tea.
func Restore() {
	_ = os.Unsetenv("TERM")
	if wasSet {
		_ = os.Setenv("TERM", term)
	}
}
