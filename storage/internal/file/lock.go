package file

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"tapdeck/internal/filelock"
	"tapdeck/internal/problem"
)

// WriterLock keeps out a second writer. It is a file of its own, because
// closing any descriptor of the database would drop SQLite's locks on it.
type WriterLock struct{ file *flock.Flock }

// LockForWriting refuses a file that has a writer.
func LockForWriting(path string) (*WriterLock, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	file := flock.New(resolved + "-lock")
	locked, err := file.TryLock()
	if err != nil {
		return nil, err
	}
	if locked {
		// A writer that was just leaving may have removed the file that we locked.
		held, _ := file.Stat()
		if named, _ := os.Stat(file.Path()); os.SameFile(held, named) {
			return &WriterLock{file}, nil
		}
	}
	return nil, &problem.Problem{
		What: "another tapdeck is already writing to " + path,
		Next: "quit it first, or choose another file with --db",
		Err:  errors.Join(ErrUnavailable, ErrAnotherWriter, file.Close()),
	}
}

// Release does nothing on nil.
func (l *WriterLock) Release() error {
	if l == nil {
		return nil
	}
	return filelock.Remove(l.file)
}
