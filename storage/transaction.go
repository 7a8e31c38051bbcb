package storage

import (
	"errors"
	"fmt"

	"tapdeck/storage/internal/file"
)

// write does its work inside the open transaction, which it begins if need be.
func (db *DB) write(work func() error) error {
	if !db.writing {
		if err := db.begin(); err != nil {
			return db.conn.Explain(err)
		}
	}
	return db.conn.Explain(work())
}

// begin commits what it notices of other programs' changes, so that no rollback of the work undoes that.
func (db *DB) begin() error {
	if err := db.beginCaughtUp(); err != nil || !db.editsUncommitted {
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
	err := db.conn.Exec("BEGIN IMMEDIATE")
	if refused := err != nil; refused != db.lockedOut {
		db.lockedOut = refused
		patience := file.LockPatienceMS
		if refused {
			patience = 0
		}
		_ = db.conn.Exec(fmt.Sprint("PRAGMA busy_timeout = ", patience))
	}
	return err
}

// Commit makes all writes durable.
func (db *DB) Commit() error {
	if !db.writing {
		return nil
	}
	if err := errors.Join(db.checkInPlace(), db.storeSizes()); err != nil {
		return db.conn.Explain(err)
	}
	if err := db.conn.Exec("COMMIT"); err != nil {
		return db.conn.Explain(err)
	}
	db.writing, db.editsUncommitted = false, false
	db.flusher.committed()
	for _, t := range db.tables {
		t.committedRows, t.used = t.rows, false
	}
	return nil
}

// Rollback undoes all writes since the last Commit.
func (db *DB) Rollback() error {
	db.writing = false
	if db.editsUncommitted {
		db.readVersion, db.notedVersion, db.editsUncommitted = noVersion, noVersion, false
	}
	for _, t := range db.tables {
		t.rows, t.shape, t.used = t.committedRows, nil, false
	}
	// After a full disk SQLite has already rolled back.
	if !db.conn.Direct.InTransaction() {
		return nil
	}
	return db.conn.Explain(db.conn.Exec("ROLLBACK"))
}
