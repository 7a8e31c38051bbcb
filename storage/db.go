// Package storage is the SQLite file: one writer, typed tables, bookmarks and
// read-only queries.
package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// DB is the file, open for writing. One goroutine uses it at a time. Writes
// gather in a transaction until Commit or Rollback.
type DB struct {
	session
	watch
	lock    *writerLock
	loader  *loader
	flusher *flusher
	// tables are those defined in this run.
	tables map[string]*table
	// hosts are those that sources were bound to in this run.
	hosts              map[string]string
	writing, lockedOut bool
	// run is this run's id in `_runs`, once it has one.
	run int64
}

const lockPatienceMS = 5000

// session is one connection to a file.
type session struct {
	path string
	pool *sql.DB
	conn *sql.Conn
}

// Open creates the file or brings it to the current format. It refuses a file
// that is not tapdeck's, is of a newer format or already has a writer, and
// leaves such a file untouched.
func Open(path string) (_ *DB, err error) {
	db := &DB{session: session{path: path}, watch: watch{looked: never, settled: never, warnedViews: map[string]bool{}}, tables: map[string]*table{}, hosts: map[string]string{}}
	defer func() {
		if err != nil {
			err = db.explain(err)
			_ = db.Close()
		}
	}()
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if db.lock, err = lockForWriting(path); err != nil {
		return nil, err
	}
	// FULL, because a commit may be the only record of a paid-for export.
	if err := db.connect("mode=rw&_mutex=no&_synchronous=FULL"); err != nil {
		return nil, err
	}
	if _, err := db.formatVersion(); err != nil {
		return nil, err
	}
	if err := db.exec(writerSettings); err != nil {
		return nil, err
	}
	if db.flusher, err = startFlusher(path); err != nil {
		return nil, err
	}
	if db.loader, err = newLoader(db.conn); err != nil {
		return nil, err
	}
	if db.absolute, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if db.opened, err = os.Stat(path); err != nil {
		return nil, err
	}
	// Beginning a transaction brings the file up to date.
	if err := db.write(func() error { return nil }); err != nil {
		return nil, err
	}
	return db, db.Commit()
}

// writerSettings: the page size takes effect in a new file only, and the thread is for sorting an index.
const writerSettings = `
	PRAGMA page_size = 16384;
	PRAGMA journal_mode = WAL;
	PRAGMA threads = 1;
	PRAGMA wal_autocheckpoint = 0;
	PRAGMA journal_size_limit = 134217728;` + usualCache

const usualCache = "PRAGMA cache_size = -8192;"

// createPrivate comes first because SQLite gives the WAL the mode of the file.
func createPrivate(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errNotAFile
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func (s *session) connect(parameters string) error {
	absolute, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: absolute, RawQuery: fmt.Sprint(parameters, "&_busy_timeout=", lockPatienceMS)}
	if s.pool, err = sql.Open("sqlite3", address.String()); err != nil {
		return err
	}
	s.conn, err = s.pool.Conn(context.Background())
	return err
}

func (s *session) disconnect() (err error) {
	if s.conn != nil {
		err = s.conn.Close()
	}
	if s.pool != nil {
		err = errors.Join(err, s.pool.Close())
	}
	return err
}

// Close drops what is not committed and frees the file for another writer.
func (db *DB) Close() error {
	stopped := db.flusher.stop()
	db.flusher = nil
	if db.writing {
		_ = db.Rollback() // Closing would do it too.
	}
	misplaced := db.checkInPlace()
	db.opened = nil
	db.loader.close()
	return db.explain(errors.Join(misplaced, stopped, db.disconnect(), db.lock.release()))
}

// Size is the file's size in bytes, with its log. It is safe to call at any time.
func (db *DB) Size() (size int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(db.path + suffix); err == nil {
			size += info.Size()
		}
	}
	return size
}

// write does its work inside the open transaction, which it begins if need be.
func (db *DB) write(work func() error) error {
	if !db.writing {
		if err := db.begin(); err != nil {
			return db.explain(err)
		}
	}
	return db.explain(work())
}

// begin commits what it notices of other programs' changes, so that no rollback of the work undoes that.
func (db *DB) begin() error {
	if err := db.beginCaughtUp(); err != nil || !db.tentative {
		return err
	}
	if err := db.Commit(); err != nil {
		return errors.Join(err, db.Rollback())
	}
	return db.beginCaughtUp()
}

func (db *DB) beginCaughtUp() error {
	if err := db.checkInPlace(); err != nil {
		return err
	}
	if err := db.takeWriteLock(); err != nil {
		return err
	}
	db.writing = true
	if err := db.catchUp(); err != nil {
		return errors.Join(err, db.Rollback())
	}
	return nil
}

// takeWriteLock waits out another program's lock once. Waiting again for each write in the queue would take minutes.
func (db *DB) takeWriteLock() error {
	err := db.exec("BEGIN IMMEDIATE")
	if refused := err != nil; refused != db.lockedOut {
		db.lockedOut = refused
		patience := lockPatienceMS
		if refused {
			patience = 0
		}
		_ = db.exec(fmt.Sprint("PRAGMA busy_timeout = ", patience))
	}
	return err
}

// Commit makes all writes durable.
func (db *DB) Commit() error {
	if !db.writing {
		return nil
	}
	if err := errors.Join(db.checkInPlace(), db.storeSizes()); err != nil {
		return db.explain(err)
	}
	if err := db.exec("COMMIT"); err != nil {
		return db.explain(err)
	}
	db.writing, db.tentative = false, false
	db.flusher.committed()
	for _, t := range db.tables {
		t.committedRows, t.used = t.rows, false
	}
	return nil
}

// Rollback undoes all writes since the last Commit.
func (db *DB) Rollback() error {
	db.writing = false
	if db.tentative {
		db.looked, db.settled, db.tentative = never, never, false
	}
	for _, t := range db.tables {
		t.rows, t.shape, t.used = t.committedRows, nil, false
	}
	// After a full disk SQLite has already rolled back.
	if !db.loader.inTransaction() {
		return nil
	}
	return db.explain(db.exec("ROLLBACK"))
}

func (s *session) exec(statement string, args ...any) error {
	_, err := s.change(statement, args...)
	return err
}

// change returns how many rows the statement changed.
func (s *session) change(statement string, args ...any) (int64, error) {
	result, err := s.conn.ExecContext(context.Background(), statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each scans every row of a query into targets and then calls use.
func (s *session) each(query string, args, targets []any, use func() error) error {
	rows, err := s.conn.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := use(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the values of a query of one column.
func column[T any](s *session, query string, args ...any) (values []T, err error) {
	var value T
	err = s.each(query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}

// scalar returns the first value of a query, or the zero value if it has no row.
func scalar[T any](s *session, query string, args ...any) (value T, err error) {
	values, err := column[T](s, query, args...)
	if len(values) > 0 {
		value = values[0]
	}
	return value, err
}

// Quote makes any text a name in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string {
	return "'" + strings.NewReplacer("'", "''", "\x00", "").Replace(text) + "'"
}

func integerList(values []int64) string {
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(values), "[]")), ", ")
}
