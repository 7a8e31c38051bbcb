package storage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Transfer is some rows that go from one of a stream's tables to another, which must be defined.
type Transfer struct {
	Rows Excerpt
	To   Table
	// Replace first removes the rows that the excerpt would pick in the receiving table.
	Replace bool
	// Refresh also takes the newer copies of rows that the receiving table has, and what is known of their deletion.
	Refresh bool
	// Others turns the excerpt's Only and Without round. Blank, if set, picks only the rows that have none of these fields.
	Others bool
	Blank  []string
	// Before, if set, picks only the live rows that were last read before it.
	Before time.Time
	// Move removes the rows from the table that they came from.
	Move bool
}

// Transfer copies rows, of which an older copy never overwrites a newer one. It returns the sizes of both tables.
func (db *DB) Transfer(x Transfer) (from, to int64, err error) {
	err = db.write(func() error {
		giver, err := db.storedTable(x.Rows.Table.Name())
		if err != nil {
			return err
		}
		taker, err := db.definedTable(x.To.Name())
		if err != nil {
			return err
		}
		err = copier{db, x, giver, taker}.run()
		from, to = giver.rows, taker.rows
		return err
	})
	return from, to, err
}

// Remove deletes an excerpt's rows, and returns the table's size.
func (db *DB) Remove(x Excerpt) (rows int64, err error) {
	err = db.write(func() error {
		t, err := db.storedTable(x.Table.Name())
		if err == nil {
			err = removeWhere(db, t, x.picksOrAll(t))
			rows = t.rows
		}
		return err
	})
	return rows, err
}

// picksOrAll includes the rows that are marked deleted, if nothing narrows the excerpt. A table that lacks a field which does has no such rows.
func (x Excerpt) picksOrAll(t *table) string {
	switch {
	case x.Window.Empty() && x.Only.Column == "" && x.Without.Column == "":
		return "1"
	case !x.Window.Empty() && !t.shape.Has(x.Table.Stream.TimeColumn), x.Only.Column != "" && !t.shape.Has(x.Only.Column):
		return "0"
	}
	return x.picks(&table{Table: x.Table, shape: t.shape})
}

func removeWhere(db *DB, t *table, condition string) error {
	gone, err := db.conn.Change(fmt.Sprintf("DELETE FROM %s WHERE %s", sqltext.Quote(t.Name()), condition))
	t.rows -= gone
	return err
}

type copier struct {
	db *DB
	Transfer
	giver, taker *table
}

func (c copier) run() error {
	if c.Replace {
		if err := removeWhere(c.db, c.taker, c.Rows.picksOrAll(c.taker)); err != nil {
			return err
		}
	}
	into, values, err := c.columns()
	if err != nil {
		return err
	}
	picked, key := c.picked(), c.taker.shape.Key
	statement := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s WHERE (%s)", sqltext.Quote(c.taker.Name()), strings.Join(into, ", "), strings.Join(values, ", "), sqltext.Quote(c.giver.Name()), picked)
	if c.Refresh && len(key) > 0 {
		statement += fmt.Sprintf(" OR (%s) IN (SELECT %s FROM %s)", c.giver.shape.QuotedList(key), c.taker.shape.QuotedList(key), sqltext.Quote(c.taker.Name()))
	}
	if len(key) > 0 {
		updates := make([]string, len(into))
		for i, name := range into {
			updates[i] = name + " = excluded." + name
			if name == file.DeletedColumn { // A mark does not move `_as_of`, so only a copy from after it takes it away.
				updates[i] = fmt.Sprintf("%s = coalesce(excluded.%[1]s, iif(excluded.%s > %[1]s, NULL, %[1]s))", name, file.AsOfColumn)
			}
		}
		statement += fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s WHERE excluded.%s >= coalesce(%[3]s, '')", c.taker.shape.QuotedList(key), strings.Join(updates, ", "), file.AsOfColumn)
	}
	if err := c.db.conn.Exec(statement); err != nil {
		return err
	}
	if c.taker.rows, err = c.db.conn.Count(c.taker.Name()); err != nil {
		return err
	}
	if c.Move {
		return removeWhere(c.db, c.giver, picked)
	}
	return nil
}

func (c copier) picked() string {
	condition := c.Rows.picksOrAll(c.giver)
	if c.Others {
		within := Excerpt{Table: c.Rows.Table, Window: c.Rows.Window}
		condition = fmt.Sprintf("%s AND NOT coalesce(%s, 1)", within.picksOrAll(c.giver), Excerpt{Table: c.Rows.Table, Only: c.Rows.Only, Without: c.Rows.Without}.picksOrAll(c.giver))
	}
	if !c.Before.IsZero() {
		condition += fmt.Sprintf(" AND %s AND %s < %s", c.giver.liveIn(row.Scope{}), file.AsOfColumn, file.Literal(millis(c.Before)))
	}
	var blank []string
	for _, field := range c.Blank {
		if c.giver.shape.Has(field) {
			blank = append(blank, c.giver.shape.Quoted(field))
		}
	}
	// A function takes only so many arguments, and an expression is only so deep.
	for some := range slices.Chunk(blank, 100) {
		condition += " AND coalesce(NULL, " + strings.Join(some, ", ") + ") IS NULL"
	}
	return condition
}

// columns adds to the receiving table what it lacks, and pairs its columns with their values.
func (c copier) columns() (into, values []string, err error) {
	var fields []row.Column
	for _, f := range c.giver.shape.Order {
		if c.Rows.has(f.Name) {
			fields = append(fields, f.Column)
		}
	}
	if _, err := c.db.extend(c.taker, fields); err != nil {
		return nil, nil, err
	}
	given, taken := c.giver.shape, c.taker.shape
	if given.Taken[file.DeletedColumn] {
		if err := c.db.addMarkColumns(c.taker.Name(), &sources.Stream{Entity: true}, taken); err != nil {
			return nil, nil, err
		}
	}
	if given.Taken[file.ExtraColumn] {
		if err := addExtraColumn(c.db, c.taker); err != nil {
			return nil, nil, err
		}
	} else if taken.Taken[file.ExtraColumn] {
		into, values = append(into, file.ExtraColumn), append(values, "NULL")
	}
	for _, f := range taken.Order {
		switch {
		case !c.Rows.has(f.Name):
		case given.Has(f.Name):
			into, values = append(into, sqltext.Quote(f.SQLName)), append(values, given.Quoted(f.Name))
		case given.Taken[file.ExtraColumn]:
			into, values = append(into, sqltext.Quote(f.SQLName)), append(values, fmt.Sprintf("(SELECT value FROM json_each(%s) WHERE key = %s)", file.ExtraColumn, file.Literal(f.Name)))
		}
	}
	for _, name := range file.OwnColumns {
		if given.Taken[name] && taken.Taken[name] {
			into, values = append(into, name), append(values, name)
		}
	}
	return into, values, nil
}

// MarkDeleted applies the feeds of deletions and merges to an extract's table, which must be defined.
func (db *DB) MarkDeleted(of Table) error {
	return db.write(func() error {
		t, err := db.definedTable(of.Name())
		if err != nil || len(t.shape.Key) == 0 {
			return err
		}
		m, err := db.marksOf(t.Table, "e."+t.shape.Quoted(t.shape.Key[0]))
		if err != nil || m.deletedAt == "" {
			return err
		}
		return db.conn.Exec(fmt.Sprintf("UPDATE %s AS e SET %s = %s WHERE %[2]s IS NULL AND %[3]s IS NOT NULL", sqltext.Quote(t.Name()), file.DeletedColumn, m.deletedAt))
	})
}

// KeptOut lists the fields that a table's rows lack because they were excluded.
func (db *DB) KeptOut(table string) (sources.Exclusion, error) {
	r, err := file.RecordOf(db.conn, table)
	if r == nil {
		return nil, db.conn.Explain(err)
	}
	return r.Layout.Excluded, nil
}
