// Package storage is the SQLite file: one writer, typed tables and bookmarks.
// Package query runs SQL on it.
package storage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
)

// DB is the file, open for writing. One goroutine uses it at a time. Writes,
// its own and those of its parts, gather in one transaction until Commit or Rollback.
type DB struct {
	// Each part has one job, and is given only what that needs.
	Edits    *Edits
	Extracts *Extracts
	Hosts    *Hosts
	Privacy  *Privacy
	Stored   *StoredRows
	Totals   *Totals
	Versions *Versions
	Views    *Views

	conn     *file.Conn
	lock     *file.WriterLock
	tx       *transaction
	tables   *openTables
	schema   *schema
	feeds    *feeds
	remover  *remover
	triggers *triggers
	journal  *journal
	notices  *notices
	// binder keeps its memory from one batch to the next.
	binder binder
}

func newDB(conn *file.Conn) *DB {
	db := &DB{conn: conn, notices: &notices{}}
	db.tables = &openTables{conn: conn, byName: map[string]*table{}}
	db.triggers = &triggers{conn: conn, byTable: map[string][]trigger{}}
	db.tx = &transaction{conn: conn, triggers: db.triggers, tables: db.tables, catchUp: db.catchUp, readVersion: noVersion, notedVersion: noVersion}
	db.schema = &schema{conn: conn, notices: db.notices}
	db.Versions = &Versions{conn: conn, tx: db.tx, tables: db.tables, notices: db.notices, latest: map[string]string{}, overtaken: map[string]deletionsAfter{}}
	db.Totals = &Totals{conn: conn, tx: db.tx, byTable: map[string]*models.Totals{}, filling: map[string]int64{}}
	db.remover = &remover{conn: conn, totals: db.Totals, tables: db.tables, versions: db.Versions}
	db.feeds = &feeds{conn: conn, tables: db.tables, versions: db.Versions, remover: db.remover}
	db.Stored = &StoredRows{conn: conn, feeds: db.feeds}
	db.Views = &Views{conn: conn, totals: db.Totals, tx: db.tx, notices: db.notices, warned: map[string]bool{}}
	db.Privacy = &Privacy{conn: conn, tx: db.tx, remover: db.remover, notices: db.notices}
	db.Hosts = &Hosts{conn: conn, tx: db.tx, privacy: db.Privacy, bound: map[string]string{}}
	db.Extracts = &Extracts{conn: conn, tx: db.tx, tables: db.tables, schema: db.schema, feeds: db.feeds, remover: db.remover}
	db.Edits = &Edits{conn: conn, tx: db.tx, tables: db.tables, views: db.Views, feeds: db.feeds, remover: db.remover, notices: db.notices}
	db.journal = &journal{conn: conn}
	return db
}

// Path is the file's.
func (db *DB) Path() string { return db.conn.Path }

// notices are warnings for the user that wait for the next Change.
type notices struct{ waiting []string }

func (n *notices) add(text string) { n.waiting = append(n.waiting, text) }

func (n *notices) take() (all []string) {
	all, n.waiting = n.waiting, nil
	return all
}

// Open creates the file or brings it to the current format. It refuses a file
// that is not tapdeck's, is of a newer format or already has a writer, and
// leaves such a file untouched.
func Open(path string) (_ *DB, err error) {
	db := newDB(&file.Conn{Path: path})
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
	if db.tx.flusher, err = startFlusher(path); err != nil {
		return nil, err
	}
	if db.tx.absolute, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if db.tx.opened, err = os.Stat(path); err != nil {
		return nil, err
	}
	// Beginning a transaction brings the file up to date.
	if err := db.tx.write(db.noteID); err != nil {
		return nil, err
	}
	if err := db.Commit(); err != nil {
		return nil, err
	}
	// Rows matter more than models.
	if err := db.tx.write(db.Views.updateModels); err != nil {
		db.notices.add("the models could not be brought up to date: " + err.Error())
		return db, db.Rollback()
	}
	return db, db.Commit()
}

// writerSettings: the page size takes effect in a new file only. Sorts get no thread, with which SQLite compares equal keys far more slowly.
const writerSettings = `
	PRAGMA page_size = 16384;
	PRAGMA journal_mode = WAL;
	PRAGMA wal_autocheckpoint = 0;
	PRAGMA journal_size_limit = 134217728;` + usualCache

const usualCache = "PRAGMA cache_size = -8192;"

// createPrivate comes first because SQLite gives the WAL the mode of the file.
func createPrivate(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return file.ErrNotAFile
	}
	created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return created.Close()
}

// Close drops what is not committed and frees the file for another writer.
func (db *DB) Close() error {
	ended := errors.Join(db.Privacy.eraseCleared(), db.tx.close())
	db.tables.close()
	return db.conn.Explain(errors.Join(ended, db.conn.Close(), db.lock.Release()))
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

// File tells the engine that its sink is a file, whose rows can be looked at.
func (db *DB) File() *DB { return db }

// Commit makes all writes durable.
func (db *DB) Commit() error { return db.tx.commit() }

// Rollback undoes all writes since the last Commit.
func (db *DB) Rollback() error { return db.tx.rollback() }

// catchUp opens a transaction's work: it writes down what others have done since the last one, if anything.
func (db *DB) catchUp() error {
	version, err := db.conn.DataVersion()
	if err != nil || version == db.tx.notedVersion {
		return err
	}
	db.tx.editsUncommitted = true
	format, err := db.conn.FormatVersion()
	if err != nil {
		return err
	}
	if err := db.Edits.restoreBookkeeping(format); err != nil {
		return err
	}
	findings, err := file.DetectEdits(db.conn, format)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Edits.freeOwnNames(format), migrate(db.conn, format)); err != nil {
		return err
	}
	if err := db.Edits.noteFindings(findings, version); err != nil {
		return err
	}
	if format < 3 {
		if err := db.Edits.beginVersions(findings); err != nil {
			return err
		}
	}
	return errors.Join(db.conn.Exec(confirmationsView), db.Views.adoptViews(), db.Hosts.restoreHosts(), db.Privacy.loadForgotten())
}

func (db *DB) noteID() error {
	return db.conn.Exec(`INSERT OR IGNORE INTO _memory (source, key, value)
		VALUES ('', ?, json_quote(? || coalesce('@' || (SELECT started_at FROM _runs ORDER BY id LIMIT 1), '')))`, file.IDMemory, rand.Text())
}

func migrate(conn *file.Conn, from int) error {
	for version := from; version < len(file.Migrations); version++ {
		stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", file.ApplicationID, version+1)
		if err := conn.Exec(stamp + file.Migrations[version]); err != nil {
			return err
		}
	}
	if from == 1 {
		return roundLongFractions(conn)
	}
	return nil
}
