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

// Extracts moves rows between a stream's table and those in which extracts keep its rows.
type Extracts struct {
	conn    *file.Conn
	tx      *transaction
	tables  *openTables
	schema  *schema
	feeds   *feeds
	remover *remover
}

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
func (e *Extracts) Transfer(x Transfer) (fromRows, toRows int64, err error) {
	err = e.tx.write(func() error {
		from, err := e.tables.stored(x.Rows.Table.Name())
		if err != nil {
			return err
		}
		to, err := e.tables.defined(x.To.Name())
		if err != nil {
			return err
		}
		err = copier{Transfer: x, conn: e.conn, schema: e.schema, remover: e.remover, from: from, to: to}.run()
		fromRows, toRows = from.rows, to.rows
		return err
	})
	return fromRows, toRows, err
}

// Remove deletes an excerpt's rows, and returns the table's size.
func (e *Extracts) Remove(x Excerpt) (rows int64, err error) {
	err = e.tx.write(func() error {
		t, err := e.tables.stored(x.Table.Name())
		if err == nil {
			_, err = e.remover.remove(removal{table: t.Name(), where: x.picksOrAll(t)})
			rows = t.rows
		}
		return err
	})
	return rows, err
}

// picksOrAll is the condition for the excerpt. A table that lacks a field which narrows it has no such rows.
func (x Excerpt) picksOrAll(t *table) string {
	switch {
	case x.Window.Empty() && x.Only.Column == "" && x.Without.Column == "":
		return "1"
	case !x.Window.Empty() && !t.shape.Has(x.Table.Stream.TimeColumn), x.Only.Column != "" && !t.shape.Has(x.Only.Column):
		return "0"
	}
	return x.picks(&table{Table: x.Table, shape: t.shape})
}

// copier carries out one Transfer.
type copier struct {
	Transfer
	conn     *file.Conn
	schema   *schema
	remover  *remover
	from, to *table
}

func (c copier) run() error {
	if c.Replace {
		if _, err := c.remover.remove(removal{table: c.to.Name(), where: c.Rows.picksOrAll(c.to)}); err != nil {
			return err
		}
	}
	into, values, err := c.columns()
	if err != nil {
		return err
	}
	picked, key := c.picked(), c.to.shape.Key
	statement := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s WHERE (%s)", sqltext.Quote(c.to.Name()), strings.Join(into, ", "), strings.Join(values, ", "), sqltext.Quote(c.from.Name()), picked)
	if c.Refresh && len(key) > 0 {
		statement += fmt.Sprintf(" OR (%s) IN (SELECT %s FROM %s)", c.from.shape.QuotedList(key), c.to.shape.QuotedList(key), sqltext.Quote(c.to.Name()))
	}
	if len(key) > 0 {
		updates := make([]string, len(into))
		for i, name := range into {
			updates[i] = name + " = excluded." + name
		}
		statement += replaceOlder(c.to.shape, key, updates)
	}
	if err := c.conn.Exec(statement); err != nil {
		return err
	}
	if c.to.rows, err = c.conn.Count(c.to.Name()); err != nil {
		return err
	}
	if c.Refresh && len(key) > 0 {
		if err := c.removeDeleted(); err != nil {
			return err
		}
	}
	if c.Move {
		_, err = c.remover.remove(removal{table: c.from.Name(), where: picked})
	}
	return err
}

// removeDeleted takes out of the receiving table what the giving one has since seen deleted.
func (c copier) removeDeleted() error {
	h, err := c.remover.versions.of(c.from.Name())
	if h == nil || err != nil {
		return err
	}
	_, err = c.remover.remove(removal{table: c.to.Name(), where: fmt.Sprintf("EXISTS (SELECT 1 %s AND v.%s IS NOT NULL AND v.%s > e.%[3]s)", h.versionsOf("e"), file.DeletedColumn, file.AsOfColumn)})
	return err
}

func (c copier) picked() string {
	condition := c.Rows.picksOrAll(c.from)
	if c.Others {
		within := Excerpt{Table: c.Rows.Table, Window: c.Rows.Window}
		condition = fmt.Sprintf("%s AND NOT coalesce(%s, 1)", within.picksOrAll(c.from), Excerpt{Table: c.Rows.Table, Only: c.Rows.Only, Without: c.Rows.Without}.picksOrAll(c.from))
	}
	if !c.Before.IsZero() {
		condition += fmt.Sprintf(" AND %s AND %s < %s", c.from.liveIn(row.Scope{}), file.AsOfColumn, file.Literal(millis(c.Before)))
	}
	var blank []string
	for _, field := range c.Blank {
		if c.from.shape.Has(field) {
			blank = append(blank, c.from.shape.Quoted(field))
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
	for _, f := range c.from.shape.Order {
		if c.Rows.has(f.Name) {
			fields = append(fields, f.Column)
		}
	}
	if _, err := c.schema.extend(c.to, fields); err != nil {
		return nil, nil, err
	}
	given, taken := c.from.shape, c.to.shape
	if given.Taken[file.DeletedColumn] {
		if err := c.schema.addMarkColumns(c.to.Name(), &sources.Stream{Entity: true}, taken); err != nil {
			return nil, nil, err
		}
	}
	if given.Taken[file.ExtraColumn] {
		if err := c.schema.addExtraColumn(c.to); err != nil {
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
func (e *Extracts) MarkDeleted(of Table) error {
	return e.tx.write(func() error {
		t, err := e.tables.defined(of.Name())
		if err != nil || len(t.shape.Key) == 0 {
			return err
		}
		return e.feeds.removeGone(t, nil, removal{})
	})
}
