package storage

import (
	"errors"
	"maps"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/storage/internal/file"
)

// Edits notices what other programs have done to our tables, and repairs it.
type Edits struct {
	conn    *file.Conn
	tx      *transaction
	tables  *openTables
	views   *Views
	feeds   *feeds
	remover *remover
	notices *notices
}

// ErrEdited is wrapped by the refusal to write to a table that was edited by hand and is not yet repaired.
var ErrEdited = errors.New("the table was edited by hand")

func editedProblem(edit string) error {
	return &problem.Problem{What: edit, Next: "sync again to refill it", Err: ErrEdited}
}

// Edited lists the tables that need repair. It takes no write lock, and reads them only after another program's commit.
func (e *Edits) Edited() ([]string, error) {
	if !e.tx.writing {
		if version, err := e.conn.DataVersion(); err != nil {
			return nil, e.conn.Explain(err)
		} else if version != e.tx.readVersion {
			if _, err := e.readSaved(); err != nil {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(e.tables.edited)), nil
}

// readSaved reads the file as of one moment.
func (e *Edits) readSaved() (saved Saved, err error) {
	if err := e.conn.Exec("SAVEPOINT look"); err != nil {
		return saved, e.conn.Explain(err)
	}
	saved, err = savedIn(e.conn)
	version, versionErr := e.conn.DataVersion()
	err = errors.Join(err, versionErr, e.conn.Exec("RELEASE look"))
	if err == nil && !e.tx.writing {
		e.tables.edited, e.tx.readVersion = maps.Clone(saved.Edited), version
	}
	return saved, e.conn.Explain(err)
}

// noteFindings writes down how all of our tables stood at a data version.
func (e *Edits) noteFindings(findings map[string]*file.Finding, version int64) error {
	e.tables.triggered = nil
	for _, t := range e.tables.byName {
		t.shape, t.history = nil, nil
	}
	for _, f := range findings {
		if err := e.noteFinding(f); err != nil {
			return err
		}
	}
	e.tables.edited, e.tx.readVersion, e.tx.notedVersion = file.EditsOf(findings), version, version
	return nil
}

func (e *Edits) noteFinding(f *file.Finding) (err error) {
	if t := e.tables.byName[f.Name]; t != nil {
		t.rows, t.committedRows = f.Present, f.Present
	}
	if !f.Stored {
		err = storeRecord(e.conn, f.Record)
	}
	if f.Edit != "" {
		err = errors.Join(err, e.conn.Exec("DELETE FROM _coverage WHERE stream = ?", f.Name))
	}
	return errors.Join(err, e.restoreColumnNames(f.Name), e.repairVersions(f.Record))
}

// adopt takes back a table that is as we made it, though all notes of it are gone. It gives nil for any other.
func (e *Edits) adopt(name string) (*file.Record, error) {
	f, err := file.Reconstruct(e.conn, name, "", false)
	if f == nil {
		return nil, err
	}
	e.tx.editsUncommitted = true
	return f.Record, e.noteFinding(f)
}
