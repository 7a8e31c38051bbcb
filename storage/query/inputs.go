package query

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tapdeck/internal/problem"
)

// ErrInput marks the refusal to write over one of the Inputs.
var ErrInput = errors.New("the file is an input")

// Inputs are the files that a run depends on, and that none of its outputs may replace. Any of them may be missing.
type Inputs struct {
	// Databases are guarded with their side files.
	Databases []string
	Config    string
	Others    []string
}

// Guard refuses a path that leads to an input, however it is spelt or linked. Every output passes it.
func (in Inputs) Guard(path string) error {
	var what string
	switch {
	case slices.ContainsFunc(in.Databases, func(database string) bool { return partOf(database, path) }):
		what = "the database itself, or one of its side files"
	case samePlace(in.Config, path):
		what = "the config itself"
	case slices.ContainsFunc(in.Others, func(other string) bool { return samePlace(other, path) }):
		what = "a file that this command or the config reads"
	default:
		return nil
	}
	return &problem.Problem{What: path + " is " + what, Next: "choose another file", Err: ErrInput}
}

// partOf reports whether path leads to the database, or to a side file that it has or may get.
func partOf(database, path string) bool {
	return slices.ContainsFunc([]string{"", "-wal", "-shm", "-lock", "-journal"}, func(suffix string) bool {
		// On Windows and macOS, names that differ in case are one file.
		cut := max(len(path)-len(suffix), 0)
		return (strings.EqualFold(path[cut:], suffix) && samePlace(database, path[:cut])) || samePlace(followLinks(database)+suffix, path)
	})
}

// samePlace knows a file that is yet to be made by its folder and name.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		one, _ := os.Stat(a)
		other, _ := os.Stat(b)
		return os.SameFile(one, other)
	}
	// Split leaves the meaning of link/.. to the system, as Dir would not.
	folder, name := filepath.Split(followLinks(a))
	otherFolder, otherName := filepath.Split(followLinks(b))
	return same(a, b) || (name == otherName && same(folder+".", otherFolder+"."))
}

// followLinks also follows one whose target is not there.
func followLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = folder + target
		}
		path = target
	}
	return path
}
