package storage

import (
	"os"
	"path/filepath"

	"tapdeck/internal/problem"
)

// access is how a file can be read. SQLite's usual way needs a -wal and a -shm beside it. Where we cannot
// make them, or they would be in the way of the file's owner, we read without locks and watch for a writer.
type access struct {
	parameters string
	// watched are the files read without a lock, as they were at first.
	watched map[string]os.FileInfo
}

func accessTo(path string) access {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	file, err := os.Stat(path)
	log, logErr := os.Stat(path + "-wal")
	_, journalErr := os.Stat(path + "-journal")
	switch {
	case err != nil, journalErr == nil, may(path, mayWrite) && may(filepath.Dir(path), mayWrite), logErr == nil && may(path+"-shm", mayRead):
		return access{}
	case logErr == nil && log.Size() > 0:
		// The log may hold commits. In exclusive mode SQLite keeps its index in memory.
		return access{"&vfs=" + locklessVFS + "&_locking_mode=EXCLUSIVE", map[string]os.FileInfo{path: file, path + "-wal": log}}
	default:
		return access{"&immutable=1", map[string]os.FileInfo{path: file}}
	}
}

// undisturbed fails if what was read may be a mix of two states of the file.
func (a access) undisturbed() error {
	for path, was := range a.watched {
		if now, err := os.Stat(path); err != nil || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()) {
			return &problem.Problem{What: path + " changed while it was being read without the right to lock it", Next: "try again", Err: ErrUnavailable}
		}
	}
	return nil
}
