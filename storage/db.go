// Package storage is the SQLite file: one writer, typed tables and bookmarks.
// Package query runs SQL on it.
package storage

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"tapdeck/storage/internal/file"
)

// DB is the file, open for writing. One goroutine uses it at a time. Writes
// gather in a transaction until Commit or Rollback.
type DB struct {
	conn *file.Conn
	editWatch
	lock *file.WriterLock
	// binder keeps its memory from one batch to the next.
	binder  binder
	flusher *flusher
	// tables are those defined in this run.
	tables map[string]*table
	// hosts are those that sources were bound to in this run.
	hosts              map[string]string
	writing, lockedOut bool
	// run is this run's id in `_runs`, once it has one.
	run       int64
	forgotten atomic.Pointer[Forgotten]
}

// Open creates the file or brings it to the current format. It refuses a file
// that is not tapdeck's, is of a newer format or already has a writer, and
// leaves such a file untouched.
func Open(path string) (_ *DB, err error) {
	db := &DB{conn: &file.Conn{Path: path}, editWatch: editWatch{readVersion: noVersion, notedVersion: noVersion, warnedViews: map[string]bool{}}, tables: map[string]*table{}, hosts: map[string]string{}}
	defer func() {
		if err != nil {
			err = db.conn.Explain(err)
			_ = db.Close()
		}
	}()
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if db.lock, err = file.LockForWriting(path); err != nil {
		return nil, err
	}
	// FULL, because a commit may be the only record of a paid-for export.
	if err := db.conn.Connect("mode=rw&_mutex=no&_synchronous=FULL"); err != nil {
		return nil, err
	}
	if _, err := db.conn.FormatVersion(); err != nil {
		return nil, err
	}
	if err := db.conn.Exec(writerSettings); err != nil {
		return nil, err
	}
	if db.flusher, err = startFlusher(path); err != nil {
		return nil, err
	}
	if db.absolute, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if db.opened, err = os.Stat(path); err != nil {
		return nil, err
	}
	// Beginning a transaction brings the file up to date.
	if err := db.write(db.noteID); err != nil {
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
		return file.ErrNotAFile
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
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
	for _, t := range db.tables {
		t.closeUpsert()
	}
	return db.conn.Explain(errors.Join(misplaced, stopped, db.conn.Close(), db.lock.Release()))
}

// Size is the file's size in bytes, with its log. It is safe to call at any time.
func (db *DB) Size() (size int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(db.conn.Path + suffix); err == nil {
			size += info.Size()
		}
	}
	return size
}
