package storage

import (
	"errors"
	"os"

	"tapdeck/sources"
)

// Reader is the file, open for reading. It does not hold up a writer.
type Reader struct{ session }

// OpenReader opens a file that tapdeck has written.
func OpenReader(path string) (_ *Reader, err error) {
	r := &Reader{session{path: path}}
	defer func() {
		if err != nil {
			err = r.explain(err)
			_ = r.Close()
		}
	}()
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return nil, &sources.Problem{What: "there is no database at " + path, Next: "run a sync first, or name the file with --db", Err: err}
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotAFile
	}
	if err := r.connect("mode=ro"); err != nil {
		return nil, err
	}
	version, err := r.formatVersion()
	if err == nil && version == 0 {
		err = r.notOurs()
	}
	return r, err
}

// Close ends the connection.
func (r *Reader) Close() error { return r.disconnect() }

// Inspect reads what a file remembers, as of one moment, while a sync may be writing to it.
func Inspect(path string) (Saved, error) {
	r, err := OpenReader(path)
	if err != nil {
		return Saved{}, err
	}
	defer func() { _ = r.Close() }()
	if err := r.exec("BEGIN"); err != nil {
		return Saved{}, r.explain(err)
	}
	saved, err := r.saved()
	return saved, r.explain(err)
}
