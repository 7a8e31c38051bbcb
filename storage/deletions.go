package storage

import (
	"fmt"
	"slices"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A batch may hold deletions among its rows, and all apply in order. So its upsert sets and clears
// `_deleted_at`, triggers list the rows that got one, and those that still have it then go.

// hasDeletions reports whether some row of the batch may be one.
func hasDeletions(batch *row.Batch) bool {
	at := slices.IndexFunc(batch.Columns, func(c row.Column) bool { return c.Name == batch.DeletedAt })
	for line := 0; batch.DeletedAt != "" && line < batch.Len(); line++ {
		if slices.ContainsFunc(batch.Row(line), func(cell row.Cell) bool { return int(cell.Column) == at }) {
			return true
		}
	}
	return false
}

const deletionList = "CREATE TEMP TABLE IF NOT EXISTS _deleting (id INTEGER, arrived INTEGER)"

func deletionTriggers(table string) []trigger {
	const body = "AFTER %s ON main.%s WHEN new.%s IS NOT NULL BEGIN INSERT INTO _deleting VALUES (new._rowid_, %d); END"
	return []trigger{
		{"_arrived_gone_" + table, fmt.Sprintf(body, "INSERT", sqltext.Quote(table), file.DeletedColumn, 1)},
		{"_gone_" + table, fmt.Sprintf(body, "UPDATE", sqltext.Quote(table), file.DeletedColumn, 0)},
	}
}

func (db *DB) removeListed(t *table, batch *row.Batch) error {
	for _, arrived := range []bool{true, false} {
		_, err := db.remover.remove(removal{
			table: t.Name(), where: fmt.Sprintf("e._rowid_ IN (SELECT id FROM temp._deleting WHERE arrived = %t) AND e.%s IS NOT NULL", arrived, file.DeletedColumn),
			reason: deleted, at: batch.AsOf, marks: marks{deletedAt: "e." + file.DeletedColumn}, arrivedGone: arrived,
		})
		if err != nil {
			return err
		}
	}
	return db.conn.Exec("DELETE FROM temp._deleting")
}

// deletionTime is the SQL for `_deleted_at`, given a row's own word on it. One that is no time gives the time of arrival.
func deletionTime(value string) string {
	return fmt.Sprintf("iif(%s != '', coalesce(strftime('%%Y-%%m-%%dT%%H:%%M:%%fZ', %[1]s, 'auto'), ?%d), NULL)", value, asOfParameter)
}

// keptIfDeleted is the SQL for a column's new value. A deletion leaves the row as it last was.
func keptIfDeleted(a assignment) string {
	return fmt.Sprintf("iif(excluded.%s IS NULL, %s, %s)", file.DeletedColumn, a.value, sqltext.Quote(a.column))
}
