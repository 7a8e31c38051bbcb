package file

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/mattn/go-sqlite3"

	"tapdeck/internal/problem"
)

// ErrUnavailable is wrapped by the errors of a file that is the right one but busy or out of room.
var ErrUnavailable = errors.New("the file is unavailable")

// ErrAnotherWriter is wrapped, beside ErrUnavailable, while another tapdeck writes to the file.
var ErrAnotherWriter = errors.New("another tapdeck writes to the file")

// What stands at a path in place of a file of ours.
var (
	ErrNotAFile = errors.New("it is not a regular file")
	ErrForeign  = errors.New("it is another program's")
)

// Explain gives an error of the file its name and a next step.
func (conn *Conn) Explain(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*problem.Problem](err); ok {
		return known
	}
	known := func(what, next string, kinds ...error) error {
		return &problem.Problem{What: what, Next: next, Err: errors.Join(append(kinds, err)...)}
	}
	cause := err
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		cause = pathError.Err
	}
	failure, _ := errors.AsType[sqlite3.Error](err)
	switch code := failure.Code; {
	case code == sqlite3.ErrFull || errors.Is(err, errDiskFull):
		return known("the disk that holds "+conn.Path+" is full", "free some space, then retry; nothing stored is lost", ErrUnavailable)
	case code == sqlite3.ErrIoErr:
		return known(fmt.Sprintf("cannot write or read %s (%v)", conn.Path, err), "check the disk and its free space, then retry", ErrUnavailable)
	case code == sqlite3.ErrBusy || code == sqlite3.ErrLocked:
		return known(conn.Path+" is locked by another program", "end that program's transaction, then retry", ErrUnavailable)
	case code == sqlite3.ErrNotADB:
		return conn.notOurs()
	case code == sqlite3.ErrCorrupt:
		return known(conn.Path+" is damaged", "restore it from a copy, or choose a new file with --db")
	case code == sqlite3.ErrReadonly || code == sqlite3.ErrCantOpen || code == 0:
		return known(fmt.Sprintf("cannot use %s: %v", conn.Path, cause), "check the path and its permissions, or choose another with --db")
	default:
		return known(fmt.Sprintf("SQLite refused a change to %s: %v", conn.Path, err), "undo any change made to its tables by hand, then retry")
	}
}

// NotMade is also said of a file without tables, which is what a run leaves if it is killed while making one.
func (conn *Conn) NotMade() error {
	return &problem.Problem{What: "there is no database at " + conn.Path, Next: "run a sync first, or name the file with --db", Err: fs.ErrNotExist}
}

func (conn *Conn) notOurs() error {
	return &problem.Problem{What: conn.Path + " is not a tapdeck database", Next: "choose another file with --db; this one is untouched", Err: ErrForeign}
}
