package storage

import (
	"cmp"
	"errors"
	"os"

	"tapdeck/sources"
)

// Reader is the file, open for reading. It does not hold up a writer.
type Reader struct {
	session
	db handle
	// tables are those that the statement being prepared reads.
	tables []string
}

// OpenReader opens any SQLite file, except one of a newer tapdeck.
func OpenReader(path string) (_ *Reader, err error) {
	r := &Reader{session: session{path: path}}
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
	if err := r.connect("mode=ro&_mutex=no&_query_only=1"); err != nil {
		return nil, err
	}
	if _, err := r.formatVersion(); err != nil && !errors.Is(err, errForeign) {
		return nil, err
	}
	if r.db, err = handleOf(r.conn); err != nil {
		return nil, err
	}
	return r, r.confine()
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
	if version, err := r.formatVersion(); err != nil || version == 0 {
		return Saved{}, r.explain(cmp.Or(err, r.notOurs()))
	}
	if err := r.exec("BEGIN"); err != nil {
		return Saved{}, r.explain(err)
	}
	saved, err := r.saved()
	return saved, r.explain(err)
}
