package storage

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/names"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Repair restores an edited table's key and columns and accepts its rows, inside the open transaction.
// It says what had been done to the table, which then needs a refill, or "" if it is intact.
// Rows that cannot stay are kept in a table beside it. A table that is gone is made anew by the next Define.
func (e *Edits) Repair(table string) (what string, err error) {
	err = e.tx.write(func() error {
		if e.tables.edited[table] == "" {
			return nil
		}
		r, err := file.RecordOf(e.conn, table)
		if err != nil {
			return err
		}
		f, err := file.Compare(e.conn, r)
		if err != nil {
			return err
		}
		e.tx.editsUncommitted, what = true, f.Edit
		if err := e.views.reclaimViews(table); err != nil {
			return err
		}
		// The refill brings back rows that are not new at the source, as a wider selection does.
		if err := e.conn.Exec("UPDATE _syncs SET selection = ?2 WHERE table_name = ?1 AND ended_at = (SELECT max(ended_at) FROM _syncs WHERE table_name = ?1)", table, refilling); err != nil {
			return err
		}
		aside, err := e.repair(f)
		if err == nil {
			err = e.views.reclaimModels(table) // The repair may have renamed a column back.
		}
		if err != nil {
			return err
		}
		if aside != "" {
			what += " (rows that could not stay are kept in " + aside + ")"
		}
		if t := e.tables.byName[table]; t != nil {
			t.rows, t.shape = f.Rows, nil
		}
		delete(e.tables.edited, table)
		return nil
	})
	return what, err
}

// repair returns the name of the table to which it moved rows, if any.
func (e *Edits) repair(f *file.Finding) (aside string, err error) {
	if !f.Gone {
		if err := e.restoreKeyNames(f); err != nil {
			return "", err
		}
		f.Gone = f.BeyondRepair()
		if f.Gone {
			aside, err = moveAside(e.conn, f.Name)
		}
	}
	if err := errors.Join(err, e.dropStrayIndexes(f.Record)); err != nil {
		return "", err
	}
	if f.Gone {
		f.Rows = 0
		return aside, e.conn.Exec("DELETE FROM _tables WHERE table_name = ?; DELETE FROM _columns WHERE table_name = ?", f.Name, f.Name)
	}
	if err := e.restoreColumns(f); err != nil {
		return "", err
	}
	if len(f.Found.Key) == 0 && !f.Layout.KeyUnknown {
		if aside, err = e.restoreKey(f.Name, f.Layout.Key); err != nil {
			return "", err
		}
	}
	if f.Rows, err = e.conn.Count(f.Name); err != nil {
		return "", err
	}
	f.Edit, f.Layout.Unmarked = "", true
	return aside, storeLayout(e.conn, f.Record)
}

// restoreKeyNames gives a renamed column of the key its name back: no row could be added beside it.
func (e *Edits) restoreKeyNames(f *file.Finding) (err error) {
	if len(f.Found.Key) != len(f.Layout.Key) {
		return nil
	}
	for i, name := range f.Layout.Key {
		if now := f.Found.Key[i]; !f.Found.Has(name) && !slices.ContainsFunc(f.Layout.Columns, file.Named(now)) && !slices.Contains(file.RowidNames, name) {
			// With the first pragma, a broken view elsewhere in the file is no obstacle.
			err = errors.Join(err, e.conn.Exec(fmt.Sprintf("PRAGMA writable_schema = ON; ALTER TABLE %s RENAME COLUMN %s TO %s", sqltext.Quote(f.Name), sqltext.Quote(now), sqltext.Quote(name))),
				e.conn.Exec("PRAGMA writable_schema = OFF"))
		}
	}
	if err == nil {
		f.Found, err = file.StructureOf(e.conn, f.Name)
	}
	return err
}

func (e *Edits) restoreColumns(f *file.Finding) error {
	for _, c := range f.Layout.Columns {
		if f.Found.Has(c.Name) {
			continue
		}
		f.Layout.NoteUnread(c.Name)
		statement := fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s;", sqltext.Quote(f.Name), sqltext.Quote(c.Name), c.Declared)
		if c.Name == file.AsOfColumn { // A row without one is the user's, and is never removed.
			statement += fmt.Sprintf("UPDATE %s SET %s = %s", sqltext.Quote(f.Name), file.AsOfColumn, file.Literal(millis(time.Unix(0, 0))))
		}
		if err := e.conn.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// restoreKey adds a unique index, which leaves the rest of the table as the user has it. Of rows with
// one key the newest stays. Those without a key go aside too, since a refill would double them.
func (e *Edits) restoreKey(table string, key []string) (aside string, err error) {
	if len(key) == 0 {
		return e.moveRowsAside(table, "1")
	}
	names := file.QuoteAll(key)
	aside, err = e.moveRowsAside(table, fmt.Sprintf(`_rowid_ IN (SELECT _row FROM (
		SELECT _rowid_ AS _row, (%[1]s) = (%[1]s) AS _keyed, row_number() OVER (PARTITION BY %[1]s ORDER BY %[2]s DESC, _rowid_) AS _place FROM %[3]s)
		WHERE _place > 1 OR _keyed IS NULL)`, names, file.AsOfColumn, sqltext.Quote(table)))
	if err != nil {
		return "", err
	}
	return aside, e.conn.Exec(fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", sqltext.Quote(file.KeyIndex(table)), sqltext.Quote(table), names))
}

// finishRepair does what had to wait for the stream's declaration.
func (e *Edits) finishRepair(t *table, r *file.Record) (err error) {
	if r.Layout.KeyUnknown {
		var key []string
		for _, name := range t.Stream.Key {
			key = append(key, t.shape.Fields[name].SQLName)
		}
		aside, err := e.restoreKey(r.Name, key)
		if err != nil {
			return err
		}
		if aside != "" {
			e.notices.add(fmt.Sprintf("rows that could not stay in %s are kept in %s", r.Name, aside))
		}
		if t.rows, err = e.conn.Count(r.Name); err != nil {
			return err
		}
		t.shape.Key = t.Stream.Key
	}
	missedFeeds := r.Layout.Unmarked
	r.Layout.KeyUnknown, r.Layout.Unmarked = false, false
	if err := storeLayout(e.conn, r); err != nil || !missedFeeds {
		return err
	}
	if t.Stream.Entity {
		if err := e.moveMarked(r); err != nil {
			return err
		}
	}
	return e.feeds.removeGone(t, nil, removal{})
}

// dropStrayIndexes frees the names of our indexes, which follow a table or a column that is renamed.
func (e *Edits) dropStrayIndexes(r *file.Record) error {
	var index, table, first string
	var stray []string
	err := e.conn.Each(`SELECT s.name, s.tbl_name, coalesce((SELECT name FROM pragma_index_info(s.name)), '')
		FROM sqlite_schema s WHERE type = 'index' AND instr(s.name, ?) = 1`, []any{file.KeyIndex(r.Name)}, []any{&index, &table, &first}, func() error {
		indexed := index[len(file.KeyIndex(r.Name)):]
		if (indexed == "" && table != r.Name) || (slices.ContainsFunc(r.Layout.Columns, file.Named(indexed)) && (table != r.Name || first != indexed)) {
			stray = append(stray, index)
		}
		return nil
	})
	for _, index := range stray {
		err = errors.Join(err, e.conn.Exec("DROP INDEX "+sqltext.Quote(index)))
	}
	return err
}

func asideName(conn *file.Conn, table string) (string, error) {
	taken, err := file.TakenNames(conn, "1")
	return names.Claim(taken, table+"_set_aside"), err
}

// moveAside renames a table. Views go on naming the old name.
func moveAside(conn *file.Conn, table string) (string, error) {
	aside, err := asideName(conn, table)
	if err != nil {
		return "", err
	}
	return aside, renameTable(conn, table, aside)
}

func renameTable(conn *file.Conn, from, to string) error {
	return errors.Join(conn.Exec(fmt.Sprintf("PRAGMA legacy_alter_table = ON; ALTER TABLE %s RENAME TO %s", sqltext.Quote(from), sqltext.Quote(to))),
		conn.Exec("PRAGMA legacy_alter_table = OFF"))
}

// moveRowsAside returns "" if no row meets the condition.
func (e *Edits) moveRowsAside(table, condition string) (string, error) {
	rows := fmt.Sprintf("FROM %s WHERE %s", sqltext.Quote(table), condition)
	if some, err := file.Scalar[bool](e.conn, "SELECT 1 "+rows+" LIMIT 1"); !some {
		return "", err
	}
	aside, err := asideName(e.conn, table)
	if err != nil {
		return "", err
	}
	if err := e.conn.Exec(fmt.Sprintf("CREATE TABLE %s AS SELECT * %s", sqltext.Quote(aside), rows)); err != nil {
		return "", err
	}
	_, err = e.remover.remove(removal{table: table, where: condition})
	return aside, err
}
