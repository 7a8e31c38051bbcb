package storage

import (
	"errors"
	"maps"
	"os"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/storage/internal/file"
)

// ErrEdited is wrapped by the refusal to write to a table that was edited by hand and is not yet mended.
var ErrEdited = errors.New("the table was edited by hand")

// noVersion is no value of PRAGMA data_version, which changes when another connection commits.
const noVersion = -1

// editWatch is what the writer knows of other programs' changes.
type editWatch struct {
	// edits says, by table, what needs mending.
	edits map[string]string
	// readVersion and notedVersion are the data versions as of which edits was known, and was written down.
	readVersion, notedVersion int64
	// editsUncommitted is set while a rollback would undo what edits rests on.
	editsUncommitted bool
	// notices wait for the next Change.
	notices     []string
	warnedViews map[string]bool
	// opened is the file that the absolute path led to.
	opened   os.FileInfo
	absolute string
}

func editedProblem(edit string) error {
	return &problem.Problem{What: edit, Next: "sync again to refill it", Err: ErrEdited}
}

// Edited lists the tables that need mending. It takes no write lock, and reads them only after another program's commit.
func (db *DB) Edited() ([]string, error) {
	if !db.writing {
		if version, err := db.conn.DataVersion(); err != nil {
			return nil, db.conn.Explain(err)
		} else if version != db.readVersion {
			if _, err := db.readSaved(); err != nil {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(db.edits)), nil
}

// readSaved reads the file as of one moment.
func (db *DB) readSaved() (saved Saved, err error) {
	if err := db.conn.Exec("SAVEPOINT look"); err != nil {
		return saved, db.conn.Explain(err)
	}
	saved, err = savedIn(db.conn)
	version, versionErr := db.conn.DataVersion()
	err = errors.Join(err, versionErr, db.conn.Exec("RELEASE look"))
	if err == nil && !db.writing {
		db.edits, db.readVersion = maps.Clone(saved.Edited), version
	}
	return saved, db.conn.Explain(err)
}

// catchUp opens a transaction's work: it writes down what others have done since the last one, if anything.
func (db *DB) catchUp() error {
	version, err := db.conn.DataVersion()
	if err != nil || version == db.notedVersion {
		return err
	}
	db.editsUncommitted = true
	format, err := db.conn.FormatVersion()
	if err != nil {
		return err
	}
	if err := db.restoreBookkeeping(format); err != nil {
		return err
	}
	findings, err := file.DetectEdits(db.conn, format)
	if err != nil {
		return err
	}
	if err := db.migrate(format); err != nil {
		return err
	}
	for _, t := range db.tables {
		t.shape = nil
	}
	for _, f := range findings {
		if err := db.noteFinding(f); err != nil {
			return err
		}
	}
	db.edits, db.readVersion, db.notedVersion = file.EditsOf(findings), version, version
	return errors.Join(db.conn.Exec(confirmationsView), db.adoptViews(), db.restoreHosts(), db.loadForgotten())
}

func (db *DB) noteFinding(f *file.Finding) (err error) {
	if t := db.tables[f.Name]; t != nil {
		t.rows, t.committedRows = f.Present, f.Present
	}
	if !f.Stored {
		err = db.storeRecord(f.Record)
	}
	if f.Edit != "" {
		err = errors.Join(err, db.conn.Exec("DELETE FROM _coverage WHERE stream = ?", f.Name))
	}
	return errors.Join(err, db.restoreColumnNames(f.Name))
}

// checkInPlace keeps rows from going into a file that nobody can open any more.
func (db *DB) checkInPlace() error {
	if db.opened == nil {
		return nil
	}
	info, err := os.Stat(db.absolute)
	if os.SameFile(info, db.opened) {
		return nil
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// A log left under the old name would be played into whatever file takes that name.
	_ = db.conn.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return &problem.Problem{
		What: db.conn.Path + " was removed or replaced while tapdeck was writing to it",
		Next: "start tapdeck again to fill the file of that name",
		Err:  ErrUnavailable,
	}
}
