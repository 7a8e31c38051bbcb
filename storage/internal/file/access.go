package file

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"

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
	mayAdd := !isUntouched(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	file, err := os.Stat(path)
	log, logErr := os.Stat(path + "-wal")
	_, journalErr := os.Stat(path + "-journal")
	switch {
	case err != nil, journalErr == nil, mayAdd && may(path, mayWrite) && may(filepath.Dir(path), mayWrite), logErr == nil && may(path+"-shm", mayRead):
		return access{}
	case logErr == nil && log.Size() > 0:
		// The log may hold commits. In exclusive mode SQLite keeps its index in memory.
		return access{"&vfs=" + locklessVFS + "&_locking_mode=EXCLUSIVE", map[string]os.FileInfo{path: file, path + "-wal": log}}
	default:
		return access{"&immutable=1", map[string]os.FileInfo{path: file}}
	}
}

// Undisturbed fails if what was read may be a mix of two states of the file.
func (conn *Conn) Undisturbed() error {
	for path, was := range conn.access.watched {
		if now, err := os.Stat(path); err != nil || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()) {
			return &problem.Problem{What: path + " changed while it was being read without the right to lock it", Next: "try again", Err: ErrUnavailable}
		}
	}
	return nil
}

// OpenReadOnly opens any SQLite file, except one of a newer tapdeck. It does not hold up a writer.
func OpenReadOnly(path string) (_ *Conn, err error) {
	conn := &Conn{Path: path}
	defer func() {
		if err != nil {
			if killedInMaking(path, err) {
				err = conn.NotMade()
			}
			err = conn.Explain(err)
			_ = conn.Close()
		}
	}()
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return nil, conn.NotMade()
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotAFile
	}
	conn.access = accessTo(path)
	if err := conn.Connect("mode=ro&_mutex=no&_query_only=1" + conn.access.parameters); err != nil {
		return nil, err
	}
	conn.Direct.KeepLog()
	if _, err := conn.FormatVersion(); err != nil && !errors.Is(err, ErrForeign) {
		return nil, err
	}
	return conn, nil
}

// killedInMaking knows the journal of a file's first page, which only a writer can roll back. Later pages go through the WAL.
func killedInMaking(path string, err error) bool {
	failure, _ := errors.AsType[sqlite3.Error](err)
	info, statErr := os.Stat(path)
	return failure.ExtendedCode == sqlite3.ErrReadonlyRollback && statErr == nil && info.Size() <= PageBytes
}
