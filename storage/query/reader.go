// Package query reads the file: a user's SQL, browsing, saved queries and backups. It holds up no writer.
package query

import (
	"cmp"
	"errors"
	"slices"

	"tapdeck/storage"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/functions"
)

// Reader is the file, open for reading. It does not hold up a writer.
type Reader struct {
	conn      *file.Conn
	closed    bool
	functions *functions.Set
	// marked are the tables of an old file that hold deleted rows too.
	marked []file.MarkedTable
	// result is the latest, which must not outlive the connection.
	result *Result
	// tables are those that the statement being prepared reads.
	tables []string
	// trusted lifts the limits on statements while they are our own.
	trusted bool
	// fixedSchema is set by a Dump, whose transaction lasts as long as the reader.
	fixedSchema schema
	// shared has the temporary tables of steps. It is nil unless they are kept.
	shared map[string]bool
}

var errClosed = errors.New("the query or its file is closed")

// OpenReader opens any SQLite file, except one of a newer tapdeck.
func OpenReader(path string) (_ *Reader, err error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{conn: conn}
	defer func() {
		if err != nil {
			err = conn.Explain(err)
			_ = r.Close()
		}
	}()
	if r.functions, err = functions.Add(r.conn.Direct); err != nil {
		return nil, err
	}
	if err := r.shadowOldFile(); err != nil {
		return nil, err
	}
	return r, r.confine()
}

// Close ends the connection, and any query on it. Closing again does nothing.
func (r *Reader) Close() error {
	if r.closed {
		return nil
	}
	r.closed = true
	r.result.Close()
	return r.conn.Close()
}

// Saved returns the streams that fill the result's tables, with the file's bookmarks and the edits to those tables.
// Unlike Inspect it looks at no other table. Call it before Next, so that it confirms nothing that came after the rows.
func (r *Result) Saved() (saved storage.Saved, streams []string, err error) {
	if r.cursor == nil {
		return saved, nil, errClosed
	}
	return r.saved()
}

func (r *Result) readSaved() (storage.Saved, []string, error) {
	return savedOf(r.reader.conn, r.Tables)
}

// SavedOf is Result.Saved for tables that are named.
func SavedOf(path string, tables []string) (saved storage.Saved, streams []string, err error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return saved, nil, err
	}
	defer func() { _ = conn.Close() }()
	return savedOf(conn, tables)
}

func savedOf(conn *file.Conn, tables []string) (saved storage.Saved, streams []string, err error) {
	if err := conn.Exec("BEGIN"); err != nil {
		return saved, nil, err
	}
	defer func() { err = errors.Join(err, conn.Exec("ROLLBACK")) }()
	version, err := conn.FormatVersion()
	if version == 0 && (err == nil || errors.Is(err, file.ErrForeign)) {
		return saved, nil, nil
	}
	usable, err := file.UsableBookkeeping(conn, version)
	if err != nil {
		return saved, nil, err
	}
	claimed, err := file.ClaimedTables(conn, usable)
	read := slices.DeleteFunc(slices.Clone(tables), func(name string) bool { _, ours := claimed[name]; return !ours })
	if err != nil || len(read) == 0 {
		return saved, nil, err
	}
	saved.Bookmarks, saved.Edited = map[string]storage.Bookmark{}, map[string]string{}
	owners := map[string]string{}
	if usable["_bookmarks"] {
		var stream, source, state, side string
		err = conn.Each(`SELECT stream, source, state, coalesce(side.value, '') FROM _bookmarks
			LEFT JOIN json_each(CASE WHEN json_valid(state) THEN state END, '$.sides') side`, nil, []any{&stream, &source, &state, &side}, func() error {
			saved.Bookmarks[stream], owners[side] = storage.Bookmark{Stream: stream, Source: source, State: []byte(state)}, stream
			return nil
		})
	}
	for _, table := range read {
		if err == nil && usable["_tables"] {
			saved.Edited[table], err = file.EditOf(conn, table)
		}
		streams = append(streams, cmp.Or(owners[table], table))
	}
	return saved, streams, err
}
