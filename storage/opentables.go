package storage

import (
	"fmt"
	"strings"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/internal/sqlite"
)

// openTables are the tables that this run has used, with their sizes.
type openTables struct {
	conn   *file.Conn
	byName map[string]*table
	// edited says, by table, what was done to it by hand. Such a table is refused until it is repaired.
	edited map[string]string
	// triggered has the tables with a trigger of the user's. It is nil until asked for, and again once another program has written.
	triggered map[string]bool
}

func (ts *openTables) hasTrigger(table string) (bool, error) {
	if ts.triggered == nil {
		names, err := file.Column[string](ts.conn, "SELECT tbl_name FROM sqlite_schema WHERE type = 'trigger' AND name NOT GLOB ? || '*'", models.TotalsPrefix)
		if err != nil {
			return false, err
		}
		ts.triggered = map[string]bool{}
		for _, name := range names {
			ts.triggered[strings.ToLower(name)] = true
		}
	}
	return ts.triggered[strings.ToLower(table)], nil
}

// table is a Table in use.
type table struct {
	Table
	rows, committedRows int64
	// used is set if the open transaction may have changed its rows.
	used bool
	// shape is nil until it is read from the file, and again after a rollback.
	shape *file.Shape
	// history is kept for the transaction, while the shape has historyWidth columns.
	history      *history
	historyWidth int
	// firstStamp is that of the first batch of this pass. A column that turns up later was null in the rows since.
	firstStamp string
	// loader is the latest, made from upsert.
	loader sqlite.Loader
	upsert upsert
}

// defined returns a table that Define has seen and nobody has edited, with its shape.
func (ts *openTables) defined(name string) (t *table, err error) {
	if edit := ts.edited[name]; edit != "" {
		return nil, editedProblem(edit)
	}
	t = ts.byName[name]
	if t == nil {
		return nil, fmt.Errorf("table %s was not defined", name)
	}
	if t.shape == nil {
		r, err := file.RecordOf(ts.conn, name)
		if err != nil {
			return nil, err
		}
		if r == nil || r.Layout.KeyUnknown {
			return nil, editedProblem(name + " was dropped or rebuilt by hand")
		}
		if t.shape, err = file.ReadShape(ts.conn, name); err != nil {
			return nil, err
		}
	}
	t.used = true
	return t, nil
}

// stored is like defined, for a table that may be from an earlier run, as a member of a group is until its rows come.
func (ts *openTables) stored(name string) (*table, error) {
	if ts.byName[name] == nil {
		r, err := file.RecordOf(ts.conn, name)
		if err != nil {
			return nil, err
		}
		if r != nil {
			stream := sources.Stream{Name: strings.TrimPrefix(strings.TrimPrefix(name, extractPrefix), r.Source+"_")}
			ts.byName[name] = &table{Table: Table{Source: r.Source, Stream: stream, Extract: IsExtract(name)}, rows: r.Rows, committedRows: r.Rows}
		}
	}
	return ts.defined(name)
}

// filledShape serves a table that this run may not have defined. It is nil unless the table has rows and
// can be trusted: one that is edited meets its feeds, or its entities, when it is refilled.
func (ts *openTables) filledShape(name string) (*file.Shape, error) {
	t := ts.byName[name]
	switch {
	case ts.edited[name] != "" || (t != nil && t.rows == 0):
		return nil, nil
	case t != nil && t.shape != nil:
		return t.shape, nil
	case t == nil:
		if filled, err := file.Scalar[bool](ts.conn, "SELECT row_count > 0 FROM _tables WHERE table_name = ?", name); !filled {
			return nil, err
		}
	}
	return file.ReadShape(ts.conn, name)
}

// storeSizes ends a transaction, for each table that it has used.
func (ts *openTables) storeSizes() error {
	for name, t := range ts.byName {
		if !t.used {
			continue
		}
		key, err := file.KeyOf(ts.conn, name)
		if err != nil {
			return err
		}
		ends, err := file.EndsOf(ts.conn, name, key)
		if err != nil {
			return err
		}
		if err := ts.conn.Exec("UPDATE _tables SET row_count = ?1, ends = ?2 WHERE table_name = ?3 AND (row_count, ends) != (?1, ?2)", t.rows, ends, name); err != nil {
			return err
		}
	}
	return nil
}

func (ts *openTables) committed() {
	for _, t := range ts.byName {
		t.committedRows, t.used, t.history = t.rows, false, nil
	}
}

func (ts *openTables) rolledBack() {
	for _, t := range ts.byName {
		t.rows, t.shape, t.used, t.history = t.committedRows, nil, false, nil
	}
}

func (ts *openTables) close() {
	for _, t := range ts.byName {
		t.closeUpsert()
	}
}
