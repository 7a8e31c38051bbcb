package storage

import (
	"fmt"
	"strings"
	"time"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// remover is the one way in which stored rows leave a table.
// A row that a newer copy replaces goes through replaceOlder instead.
type remover struct {
	conn     *file.Conn
	tables   *openTables
	versions *Versions
	totals   *Totals
}

// reason is why rows go, which decides what the versions keep of them.
type reason int

const (
	// erased rows leave no trace: they are forgotten, moved or repeated.
	erased reason = iota
	// deleted rows are gone from the source.
	deleted
)

// removal picks some rows of a table, which its SQL may call e.
type removal struct {
	table, where string
	args         []any
	reason       reason
	// at is when it became known. Erased rows need none.
	at time.Time
	// marks are set for deleted rows. arrivedGone means that they were never live in the table.
	marks       marks
	arrivedGone bool
}

// marks are the SQL for when an entity went, and into which other. Either may be "".
type marks struct{ deletedAt, mergedInto string }

// remove returns how many rows went, and keeps the table's size true.
func (r *remover) remove(rows removal) (int64, error) {
	from := fmt.Sprintf("FROM %s AS e WHERE %s", sqltext.Quote(rows.table), rows.where)
	if rows.reason != erased {
		if some, err := file.Scalar[bool](r.conn, "SELECT EXISTS (SELECT 1 "+from+")", rows.args...); !some {
			return 0, err
		}
		if err := r.versions.archive(rows); err != nil {
			return 0, err
		}
	}
	if t := r.tables.byName[rows.table]; t != nil {
		if err := r.totals.follow(rows.table, t.rows); err != nil {
			return 0, err
		}
	}
	gone, err := r.conn.Change("DELETE "+from, rows.args...)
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
