package storage

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/mattn/go-sqlite3"

	"tapdeck/storage/internal/functions"
)

// Reader is the file, open for reading. It does not hold up a writer.
type Reader struct {
	session
	access    access
	functions *functions.Set
	// result is the latest, which must not outlive the connection.
	result *Result
	// tables are those that the statement being prepared reads.
	tables []string
}

var errClosed = errors.New("the query or its file is closed")

// OpenReader opens any SQLite file, except one of a newer tapdeck.
func OpenReader(path string) (_ *Reader, err error) {
	r := &Reader{session: session{path: path}}
	defer func() {
		if err != nil {
			if killedInMaking(path, err) {
				err = r.notMade()
			}
			err = r.explain(err)
			_ = r.Close()
		}
	}()
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return nil, r.notMade()
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotAFile
	}
	r.access = accessTo(path)
	if err := r.connect("mode=ro&_mutex=no&_query_only=1" + r.access.parameters); err != nil {
		return nil, err
	}
	r.direct.KeepLog()
	if _, err := r.formatVersion(); err != nil && !errors.Is(err, errForeign) {
		return nil, err
	}
	if r.functions, err = functions.Add(r.direct); err != nil {
		return nil, err
	}
	if err := shadowOldModels(&r.session); err != nil {
		return nil, err
	}
	return r, r.confine()
}

// killedInMaking knows the journal of a file's first page, which only a writer can roll back. Later pages go through the WAL.
func killedInMaking(path string, err error) bool {
	failure, _ := errors.AsType[sqlite3.Error](err)
	info, statErr := os.Stat(path)
	return failure.ExtendedCode == sqlite3.ErrReadonlyRollback && statErr == nil && info.Size() <= filePageBytes
}

// Close ends the connection, and any query on it. Closing again does nothing.
func (r *Reader) Close() error {
	r.result.Close()
	err := r.disconnect()
	r.direct, r.conn, r.pool = nil, nil, nil
	return err
}

// Inspect reads what a file remembers, as of one moment, while a sync may be writing to it.
func Inspect(path string) (Saved, error) {
	r, err := OpenReader(path)
	if err != nil {
		return Saved{}, err
	}
	defer func() { _ = r.Close() }()
	if version, err := r.formatVersion(); err != nil || version == 0 {
		return Saved{}, r.explain(cmp.Or(err, r.notMade()))
	}
	if err := r.exec("BEGIN"); err != nil {
		return Saved{}, r.explain(err)
	}
	saved, err := r.saved()
	return saved, r.explain(cmp.Or(r.access.undisturbed(), err))
}

// Saved returns the streams that fill the result's tables, with the file's bookmarks and the edits to those tables.
// Unlike Inspect it looks at no other table. Call it before Next, so that it vouches for nothing that came after the rows.
func (r *Result) Saved() (saved Saved, streams []string, err error) {
	if r.cursor == nil {
		return saved, nil, errClosed
	}
	file := &r.reader.session
	if err := file.exec("BEGIN"); err != nil {
		return saved, nil, err
	}
	defer func() { err = errors.Join(err, file.exec("ROLLBACK")) }()
	version, err := file.formatVersion()
	if version == 0 && (err == nil || errors.Is(err, errForeign)) {
		return saved, nil, nil
	}
	usable, err := file.usableBookkeeping(version)
	if err != nil {
		return saved, nil, err
	}
	claimed, err := file.claimedTables(usable)
	read := slices.DeleteFunc(slices.Clone(r.Tables), func(name string) bool { _, ours := claimed[name]; return !ours })
	if err != nil || len(read) == 0 {
		return saved, nil, err
	}
	saved.Bookmarks, saved.Edited = map[string]Bookmark{}, map[string]string{}
	owners := map[string]string{}
	if usable["_bookmarks"] {
		var stream, source, state, side string
		err = file.each(`SELECT stream, source, state, coalesce(side.value, '') FROM _bookmarks
			LEFT JOIN json_each(CASE WHEN json_valid(state) THEN state END, '$.sides') side`, nil, []any{&stream, &source, &state, &side}, func() error {
			saved.Bookmarks[stream], owners[side] = Bookmark{Stream: stream, Source: source, State: []byte(state)}, stream
			return nil
		})
	}
	for _, table := range read {
		if err == nil && usable["_tables"] {
			saved.Edited[table], err = file.editOf(table)
		}
		streams = append(streams, cmp.Or(owners[table], table))
	}
	return saved, streams, err
}

func (s *session) editOf(table string) (string, error) {
	r, err := s.recordOf(table)
	if r == nil {
		return "", err
	}
	f, err := s.compare(r)
	if err != nil {
		return "", err
	}
	return f.edit, nil
}
