package storage

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"tapdeck/internal/filelock"
	"tapdeck/internal/problem"
)

// writerLock keeps out a second writer. It is a file of its own, because
// closing any descriptor of the database would drop SQLite's locks on it.
type writerLock struct{ file *flock.Flock }

func lockForWriting(path string) (*writerLock, error) {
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
			return &writerLock{file}, nil
		}
	}
	return nil, &problem.Problem{
		What: "another tapdeck is already writing to " + path,
		Next: "quit it first, or choose another file with --db",
		Err:  errors.Join(ErrUnavailable, ErrAnotherWriter, file.Close()),
	}
}

func (l *writerLock) release() error {
	if l == nil {
		return nil
	}
	return filelock.Remove(l.file)
}
