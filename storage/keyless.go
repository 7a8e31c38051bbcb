package storage

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
)

// Keyless reports whether there is a table of that name whose rows are appended.
func (db *DB) Keyless(name string) (keyless bool, err error) {
	err = db.write(func() error {
		if r, err := db.recordOf(name); r == nil || r.layout.KeyUnknown {
			return err
		}
		key, err := db.keyOf(name)
		keyless = len(key) == 0
		return err
	})
	return keyless, err
}

// Discard removes the rows that were written in a range.
func (db *DB) Discard(name string, written sources.Range) (Change, error) {
	return db.remove(name, func(*table) (string, error) {
		return writtenIn(written), nil
	})
}

func writtenIn(r sources.Range) string {
	return fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", asOfColumn, literal(millis(r.From)), literal(millis(r.To)))
}

// DropRepeated removes the older rows that have been written again. A column that
// all of them lack is not compared, and nor is one that a tap stamps on each copy.
func (db *DB) DropRepeated(name string, which sources.Repeats) (Change, error) {
	newer := asOfColumn + " >= " + literal(millis(which.Since))
	return db.remove(name, func(t *table) (string, error) {
		inDoubt := []string{"0"}
		for _, r := range which.Written {
			inDoubt = append(inDoubt, writtenIn(r))
		}
		if cursor, stored := t.shape.fields[which.Cursor]; stored {
			inDoubt = append(inDoubt, fmt.Sprintf("%s IN (SELECT %[1]s FROM %s WHERE %s)", Quote(cursor.column), Quote(name), newer))
		}
		older := fmt.Sprintf("NOT %s AND (%s)", newer, strings.Join(inDoubt, " OR "))
		columns := []string{asOfColumn}
		for _, f := range t.shape.order {
			if !strings.HasPrefix(f.Name, "_sdc_") {
				columns = append(columns, f.column)
			}
		}
		for _, own := range []string{deletedColumn, extraColumn} {
			if t.shape.taken[own] {
				columns = append(columns, own)
			}
		}
		counts, filled, into := make([]string, len(columns)), make([]int64, len(columns)), make([]any, len(columns))
		for i, c := range columns {
			counts[i], into[i] = "count("+Quote(c)+")", &filled[i]
		}
		err := db.scan(fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(counts, ", "), Quote(name), older), nil, into...)
		var compared []string
		for i, c := range columns {
			if c != asOfColumn && (filled[i] > 0 || c == deletedColumn) {
				compared = append(compared, c)
			}
		}
		if !slices.ContainsFunc(filled[1:], func(n int64) bool { return n > 0 }) {
			return "0", err
		}
		return fmt.Sprintf(`_rowid_ IN (SELECT _row FROM (
			SELECT _rowid_ AS _row, %s AS _new, max(%[1]s) OVER (PARTITION BY %s) AS _again FROM %s WHERE %[1]s OR %[4]s) WHERE _again AND NOT _new)`,
			newer, quotedNames(compared), Quote(name), older), err
	})
}

func (db *DB) remove(name string, which func(*table) (condition string, err error)) (change Change, err error) {
	err = db.inScope(name, sources.Scope{}, func(t *table, _ string) error {
		condition, err := which(t)
		if err != nil {
			return err
		}
		change.Swept, err = db.change(fmt.Sprintf("DELETE FROM %s WHERE %s", Quote(name), condition))
		t.rows -= change.Swept
		change.Rows = t.rows
		return err
	})
	return change, err
}

// storedTable is definedTable for a table that may be from an earlier run, as a member of a group is until its rows come.
func (db *DB) storedTable(name string) (*table, error) {
	if db.tables[name] == nil {
		r, err := db.recordOf(name)
		if err != nil {
			return nil, err
		}
		if r != nil {
			stream := sources.Stream{Name: strings.TrimPrefix(strings.TrimPrefix(name, extractPrefix), r.source+"_")}
			db.tables[name] = &table{Table: Table{Source: r.source, Stream: stream, Extract: IsExtract(name)}, rows: r.rows, committedRows: r.rows}
		}
	}
	return db.definedTable(name)
}
