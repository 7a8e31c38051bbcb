package storage

import (
	"fmt"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// remover is the one way in which stored rows leave a table, or stop counting as live.
// A row that a newer copy replaces, which may be marked deleted, goes through replaceOlder instead.
type remover struct {
	conn   *file.Conn
	tables *openTables
}

// removal picks some rows of a table, which its SQL may call e.
type removal struct {
	table, where string
	// marks, if set, keep the rows in the table as ones that the source has deleted.
	marks marks
	args  []any
}

// marks are the SQL for when an entity went, and into which other. Either may be "".
type marks struct{ deletedAt, mergedInto string }

// remove returns how many rows went, and keeps the table's size true.
func (r *remover) remove(rows removal) (int64, error) {
	name := sqltext.Quote(rows.table)
	if m := rows.marks; m.deletedAt != "" {
		changes := file.DeletedColumn + " = " + m.deletedAt
		if m.mergedInto != "" {
			changes += ", " + file.MergedColumn + " = " + m.mergedInto
		}
		return r.conn.Change(fmt.Sprintf("UPDATE %s AS e SET %s WHERE %s", name, changes, rows.where), rows.args...)
	}
	gone, err := r.conn.Change(fmt.Sprintf("DELETE FROM %s AS e WHERE %s", name, rows.where), rows.args...)
	if t := r.tables.byName[rows.table]; t != nil {
		t.rows -= gone
	}
	return gone, err
}

// replaceOlder ends each INSERT that can replace a stored row, which an older copy never does.
func replaceOlder(shape *file.Shape, key, updates []string) string {
	return fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s WHERE excluded.%s >= coalesce(%[3]s, '')",
		shape.QuotedList(key), strings.Join(updates, ", "), file.AsOfColumn)
}
