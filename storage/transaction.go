package storage

import (
	"errors"
	"fmt"
	"os"

	"tapdeck/internal/problem"
	"tapdeck/storage/internal/file"
)

// noVersion is no value of PRAGMA data_version, which changes when another connection commits.
const noVersion = -1

// transaction is the one that all of the writer's parts share.
type transaction struct {
	conn     *file.Conn
	flusher  *flusher
	tables   *openTables
	triggers *triggers
	// catchUp is the first work of each transaction.
	catchUp            func() error
	writing, lockedOut bool

	// readVersion and notedVersion are the data versions as of which other programs' edits were known, and were written down.
	readVersion, notedVersion int64
	// editsUncommitted is set while a rollback would undo what is known of them, which must then be read again.
	editsUncommitted bool

	// opened is the file that the absolute path led to.
	opened   os.FileInfo
	absolute string
}

// write does its work inside the open transaction, which it begins if need be.
func (tx *transaction) write(work func() error) error {
	if !tx.writing {
		if err := tx.begin(); err != nil {
			return tx.conn.Explain(err)
		}
	}
	return tx.conn.Explain(work())
}

// begin commits what it notices of other programs' changes, so that no rollback of the work undoes that.
func (tx *transaction) begin() error {
	if err := tx.beginCaughtUp(); err != nil || !tx.editsUncommitted {
		return err
	}
	if err := tx.commit(); err != nil {
		return errors.Join(err, tx.rollback())
	}
	return tx.beginCaughtUp()
}

func (tx *transaction) beginCaughtUp() error {
	if err := tx.checkInPlace(); err != nil {
		return err
	}
	if err := tx.takeWriteLock(); err != nil {
		return err
	}
	tx.writing = true
	if err := tx.catchUp(); err != nil {
		return errors.Join(err, tx.rollback())
	}
	return nil
}

// takeWriteLock waits out another program's lock once. Waiting again for each write in the queue would take minutes.
func (tx *transaction) takeWriteLock() error {
	err := tx.conn.Exec("BEGIN IMMEDIATE")
	if refused := err != nil; refused != tx.lockedOut {
		tx.lockedOut = refused
		patience := file.LockPatienceMS
		if refused {
			patience = 0
		}
		_ = tx.conn.Exec(fmt.Sprint("PRAGMA busy_timeout = ", patience))
	}
	return err
}

func (tx *transaction) commit() error {
	if !tx.writing {
		return nil
	}
	if err := errors.Join(tx.checkInPlace(), tx.tables.storeSizes(), tx.triggers.dropAll()); err != nil {
		return tx.conn.Explain(err)
	}
	if err := tx.conn.Exec("COMMIT"); err != nil {
		return tx.conn.Explain(err)
	}
	tx.writing, tx.editsUncommitted = false, false
	tx.flusher.committed()
	tx.tables.committed()
	return nil
}

func (tx *transaction) rollback() error {
	tx.writing = false
	if tx.editsUncommitted {
		tx.readVersion, tx.notedVersion, tx.editsUncommitted = noVersion, noVersion, false
	}
	tx.tables.rolledBack()
	tx.triggers.rolledBack()
	// After a full disk SQLite has already rolled back.
	if !tx.conn.Direct.InTransaction() {
		return nil
	}
	return tx.conn.Explain(tx.conn.Exec("ROLLBACK"))
}

// close drops what is not committed, and reports a file that has been replaced.
func (tx *transaction) close() error {
	stopped := tx.flusher.stop()
	tx.flusher = nil
	if tx.writing {
		_ = tx.rollback() // Closing the connection would do it too.
	}
	misplaced := tx.checkInPlace()
	tx.opened = nil
	return errors.Join(misplaced, stopped)
}

// checkInPlace keeps rows from going into a file that nobody can open any more.
func (tx *transaction) checkInPlace() error {
	if tx.opened == nil {
		return nil
	}
	info, err := os.Stat(tx.absolute)
	if os.SameFile(info, tx.opened) {
		return nil
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// A log left under the old name would be played into whatever file takes that name.
	_ = tx.conn.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return &problem.Problem{
		What: tx.conn.Path + " was removed or replaced while tapdeck was writing to it",
		Next: "start tapdeck again to fill the file of that name",
		Err:  ErrUnavailable,
	}
}
