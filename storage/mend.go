package storage

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/names"
)

// Repair restores an edited table's key and columns and accepts its rows, inside the open transaction.
// It says what had been done to the table, which then needs a refill, or "" if it is intact.
// Rows that cannot stay are kept in a table beside it. A table that is gone is made anew by the next Define.
func (db *DB) Repair(table string) (what string, err error) {
	err = db.write(func() error {
		if db.edits[table] == "" {
			return nil
		}
		r, err := db.recordOf(table)
		if err != nil {
			return err
		}
		f, err := db.compare(r)
		if err != nil {
			return err
		}
		db.editsUncommitted, what = true, f.edit
		if err := db.reclaimViews(table); err != nil {
			return err
		}
		aside, err := db.mend(f)
		if err == nil {
			err = db.reclaimModels(table) // Mending may have renamed a column back.
		}
		if err != nil {
			return err
		}
		if aside != "" {
			what += " (rows that could not stay are kept in " + aside + ")"
		}
		if t := db.tables[table]; t != nil {
			t.rows, t.shape = f.rows, nil
		}
		delete(db.edits, table)
		return nil
	})
	return what, err
}

// mend returns the name of the table to which it moved rows, if any.
func (db *DB) mend(f *finding) (aside string, err error) {
	if !f.gone {
		if err := db.restoreKeyNames(f); err != nil {
			return "", err
		}
		f.gone = f.pastMending()
		if f.gone {
			aside, err = db.moveAside(f.name)
		}
	}
	if err := errors.Join(err, db.dropStrayIndexes(f.record)); err != nil {
		return "", err
	}
	if f.gone {
		f.rows = 0
		return aside, db.exec("DELETE FROM _tables WHERE table_name = ?; DELETE FROM _columns WHERE table_name = ?", f.name, f.name)
	}
	if err := db.restoreColumns(f); err != nil {
		return "", err
	}
	if len(f.found.key) == 0 && !f.layout.KeyUnknown {
		if aside, err = db.restoreKey(f.name, f.layout.Key); err != nil {
			return "", err
		}
	}
	if f.rows, err = db.count(f.name); err != nil {
		return "", err
	}
	f.edit, f.layout.Unmarked = "", true
	return aside, db.storeLayout(f.record)
}

// pastMending is true of what ALTER TABLE cannot undo.
func (f *finding) pastMending() bool {
	return f.found.withoutRowid || (len(f.found.key) > 0 && !sameNames(f.found.key, f.layout.Key)) ||
		slices.ContainsFunc(rowidNames, func(name string) bool {
			return !f.found.has(name) && slices.ContainsFunc(f.layout.Columns, named(name))
		})
}

// restoreKeyNames gives a renamed column of the key its name back: no row could be added beside it.
func (db *DB) restoreKeyNames(f *finding) (err error) {
	if len(f.found.key) != len(f.layout.Key) {
		return nil
	}
	for i, name := range f.layout.Key {
		if now := f.found.key[i]; !f.found.has(name) && !slices.ContainsFunc(f.layout.Columns, named(now)) && !slices.Contains(rowidNames, name) {
			// With the first pragma, a broken view elsewhere in the file is no obstacle.
			err = errors.Join(err, db.exec(fmt.Sprintf("PRAGMA writable_schema = ON; ALTER TABLE %s RENAME COLUMN %s TO %s", Quote(f.name), Quote(now), Quote(name))),
				db.exec("PRAGMA writable_schema = OFF"))
		}
	}
	if err == nil {
		f.found, err = db.structureOf(f.name)
	}
	return err
}

func (db *DB) restoreColumns(f *finding) error {
	for _, c := range f.layout.Columns {
		if f.found.has(c.Name) {
			continue
		}
		statement := fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s;", Quote(f.name), Quote(c.Name), c.Declared)
		if c.Name == asOfColumn { // A row without one is the user's, and is never swept.
			statement += fmt.Sprintf("UPDATE %s SET %s = %s", Quote(f.name), asOfColumn, literal(millis(time.Unix(0, 0))))
		}
		if err := db.exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// restoreKey adds a unique index, which leaves the rest of the table as the user has it. Of rows with
// one key the newest stays. Those without a key go aside too, since a refill would double them.
func (db *DB) restoreKey(table string, key []string) (aside string, err error) {
	if len(key) == 0 {
		return db.moveRowsAside(table, "1")
	}
	names := quotedNames(key)
	aside, err = db.moveRowsAside(table, fmt.Sprintf(`_rowid_ IN (SELECT _row FROM (
		SELECT _rowid_ AS _row, (%[1]s) = (%[1]s) AS _keyed, row_number() OVER (PARTITION BY %[1]s ORDER BY %[2]s DESC, _rowid_) AS _place FROM %[3]s)
		WHERE _place > 1 OR _keyed IS NULL)`, names, asOfColumn, Quote(table)))
	if err != nil {
		return "", err
	}
	return aside, db.exec(fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", Quote(keyIndex(table)), Quote(table), names))
}

// finishMending does what had to wait for the stream's declaration.
func (db *DB) finishMending(t *table, r *record) (err error) {
	if r.layout.KeyUnknown {
		var key []string
		for _, name := range t.Stream.Key {
			key = append(key, t.shape.fields[name].column)
		}
		aside, err := db.restoreKey(r.name, key)
		if err != nil {
			return err
		}
		if aside != "" {
			db.notices = append(db.notices, fmt.Sprintf("rows that could not stay in %s are kept in %s", r.name, aside))
		}
		if t.rows, err = db.count(r.name); err != nil {
			return err
		}
		t.shape.key = t.Stream.Key
	}
	if r.layout.Unmarked {
		err = db.markDeleted(t.Source, &t.Stream, nil)
	}
	r.layout.KeyUnknown, r.layout.Unmarked = false, false
	return err
}

// dropStrayIndexes frees the names of our indexes, which follow a table or a column that is renamed.
func (db *DB) dropStrayIndexes(r *record) error {
	var index, table, first string
	var stray []string
	err := db.each(`SELECT s.name, s.tbl_name, coalesce((SELECT name FROM pragma_index_info(s.name)), '')
		FROM sqlite_schema s WHERE type = 'index' AND instr(s.name, ?) = 1`, []any{keyIndex(r.name)}, []any{&index, &table, &first}, func() error {
		indexed := index[len(keyIndex(r.name)):]
		if (indexed == "" && table != r.name) || (slices.ContainsFunc(r.layout.Columns, named(indexed)) && (table != r.name || first != indexed)) {
			stray = append(stray, index)
		}
		return nil
	})
	for _, index := range stray {
		err = errors.Join(err, db.exec("DROP INDEX "+Quote(index)))
	}
	return err
}

// takenNames are those of the file's objects that meet the condition, in lower case.
func (db *DB) takenNames(condition string) (map[string]bool, error) {
	names, err := column[string](&db.session, "SELECT lower(name) FROM sqlite_schema WHERE "+condition)
	taken := map[string]bool{}
	for _, name := range names {
		taken[name] = true
	}
	return taken, err
}

func (db *DB) asideName(table string) (string, error) {
	taken, err := db.takenNames("1")
	return names.Claim(taken, table+"_set_aside"), err
}

// moveAside renames a table. Views go on naming the old name.
func (db *DB) moveAside(table string) (string, error) {
	aside, err := db.asideName(table)
	if err != nil {
		return "", err
	}
	return aside, errors.Join(db.exec(fmt.Sprintf("PRAGMA legacy_alter_table = ON; ALTER TABLE %s RENAME TO %s", Quote(table), Quote(aside))),
		db.exec("PRAGMA legacy_alter_table = OFF"))
}

// moveRowsAside returns "" if no row meets the condition.
func (db *DB) moveRowsAside(table, condition string) (string, error) {
	rows := fmt.Sprintf("FROM %s WHERE %s", Quote(table), condition)
	if some, err := scalar[bool](&db.session, "SELECT 1 "+rows+" LIMIT 1"); !some {
		return "", err
	}
	aside, err := db.asideName(table)
	if err != nil {
		return "", err
	}
	return aside, db.exec(fmt.Sprintf("CREATE TABLE %s AS SELECT * %s; DELETE %[2]s", Quote(aside), rows))
}
