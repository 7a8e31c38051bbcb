package storage

import (
	"fmt"
	"strings"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Keyless reports whether there is a table of that name whose rows are appended.
func (db *DB) Keyless(name string) (keyless bool, err error) {
	err = db.tx.write(func() error {
		if r, err := file.RecordOf(db.conn, name); r == nil || r.Layout.KeyUnknown {
			return err
		}
		key, err := file.KeyOf(db.conn, name)
		keyless = len(key) == 0
		return err
	})
	return keyless, err
}

// Discard removes the rows that were written in a range.
func (db *DB) Discard(name string, written span.Range) (Change, error) {
	return db.removeWhere(name, func(*table) (string, error) {
		return writtenIn(written), nil
	})
}

func writtenIn(r span.Range) string {
	return fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", file.AsOfColumn, file.Literal(millis(r.From)), file.Literal(millis(r.To)))
}

// DropRepeated removes the older rows that have been written again.
func (db *DB) DropRepeated(name string, which sources.Repeats) (Change, error) {
	var all Change
	// Rows from before a column was first filled lack it, so each round goes back past one such time.
	for before := millis(which.Since); before != ""; {
		change, err := db.removeWhere(name, func(t *table) (condition string, err error) {
			condition, before, err = repeatedBefore(db.conn, t, which, before)
			return condition, err
		})
		all.Removed, all.Rows = all.Removed+change.Removed, change.Rows
		if err != nil || len(which.Written) == 0 {
			return all, err
		}
	}
	return all, nil
}

// repeatedBefore is the condition for such rows from before a stamp. If some of them are older than a column's
// first value, next is its stamp. A column that all of them lack is not compared, and nor is one that a tap stamps on each copy.
func repeatedBefore(conn *file.Conn, t *table, which sources.Repeats, before string) (condition, next string, err error) {
	name, newer := sqltext.Quote(t.Name()), file.AsOfColumn+" >= "+file.Literal(millis(which.Since))
	inDoubt := []string{"0"}
	for _, r := range which.Written {
		inDoubt = append(inDoubt, writtenIn(r))
	}
	if cursor, stored := t.shape.Fields[which.Cursor]; stored {
		inDoubt = append(inDoubt, fmt.Sprintf("%s IN (SELECT %[1]s FROM %s WHERE %s)", sqltext.Quote(cursor.SQLName), name, newer))
	}
	older := fmt.Sprintf("%s < %s AND (%s)", file.AsOfColumn, file.Literal(before), strings.Join(inDoubt, " OR "))
	columns := []string{file.AsOfColumn}
	for _, f := range t.shape.Order {
		if !strings.HasPrefix(f.Name, "_sdc_") {
			columns = append(columns, f.SQLName)
		}
	}
	for _, own := range []string{file.DeletedColumn, file.ExtraColumn} {
		if t.shape.Taken[own] {
			columns = append(columns, own)
		}
	}
	inOlder, err := firstFilled(conn, name, columns, older)
	if err != nil || inOlder[0] == "" {
		return "0", "", err
	}
	// Rows that are sure to come again may do so without a field that the source has dropped.
	inNewer := inOlder
	if len(which.Written) > 0 {
		inNewer, err = firstFilled(conn, name, columns, newer)
		if err != nil || inNewer[0] == "" {
			return "0", "", err
		}
	}
	var compared []string
	for i, c := range columns {
		if c == file.DeletedColumn {
			compared = append(compared, c)
		} else if c != file.AsOfColumn && inOlder[i] != "" && inNewer[i] != "" {
			compared, next = append(compared, c), max(next, inOlder[i])
		}
	}
	switch next {
	case "":
		return "0", "", nil
	case inOlder[0]:
		next = ""
	}
	return fmt.Sprintf(`_rowid_ IN (SELECT _row FROM (
		SELECT _rowid_ AS _row, %s AS _new, max(%[1]s) OVER (PARTITION BY %s) AS _again FROM %s WHERE %[1]s OR %[4]s) WHERE _again AND NOT _new)`,
		newer, file.QuoteAll(compared), name, older), next, nil
}

// firstFilled gives for each column the stamp of the oldest of some rows that has a value in it, or "".
func firstFilled(conn *file.Conn, from string, columns []string, rows string) ([]string, error) {
	terms, stamps, into := make([]string, len(columns)), make([]string, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		terms[i], into[i] = fmt.Sprintf("coalesce(min(iif(%s IS NULL, NULL, %s)), '')", sqltext.Quote(c), file.AsOfColumn), &stamps[i]
	}
	return stamps, conn.Scan(fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(terms, ", "), from, rows), nil, into...)
}

func (db *DB) removeWhere(name string, which func(*table) (condition string, err error)) (change Change, err error) {
	err = db.inScope(name, row.Scope{}, func(t *table, _ string) error {
		condition, err := which(t)
		if err != nil {
			return err
		}
		change.Removed, err = db.remover.remove(removal{table: name, where: condition})
		change.Rows = t.rows
		return err
	})
	return change, err
}
