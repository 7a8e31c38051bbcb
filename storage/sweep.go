package storage

import (
	"context"
	"fmt"
	"time"

	"tapdeck/sources"
)

// Sweep deals with the rows in scope that were not written at or after since.
// Entities are marked deleted. Other rows are removed, unless none in scope is fresh.
func (db *DB) Sweep(name string, scope sources.Scope, since time.Time) (change Change, err error) {
	err = db.write(func() error {
		t, err := db.defined(name)
		if err != nil {
			return err
		}
		if !scope.Window.Empty() {
			if err := db.index(context.Background(), t, t.Stream.TimeColumn); err != nil {
				return err
			}
		}
		within := inScope(t, scope)
		if t.Stream.Entity {
			change.Swept, err = db.change(fmt.Sprintf("UPDATE %s SET %s = ?1 WHERE %s AND %s < ?1 AND %[2]s IS NULL",
				Quote(name), deletedColumn, within, asOfColumn), millis(since))
		} else {
			change.Swept, err = db.change(fmt.Sprintf("DELETE FROM %s WHERE %s AND %s < ?1 AND EXISTS (SELECT 1 FROM %[1]s WHERE %[2]s AND %[3]s >= ?1)",
				Quote(name), within, asOfColumn), millis(since))
			t.rows -= change.Swept
		}
		change.Rows = t.rows
		return err
	})
	return change, err
}

func inScope(t *table, scope sources.Scope) string {
	condition := "1"
	if !scope.Window.Empty() {
		f := t.shape.fields[t.Stream.TimeColumn]
		condition = fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", Quote(f.column),
			literal(scope.Window.From.UTC().Format(f.Type.Layout())), literal(scope.Window.To.UTC().Format(f.Type.Layout())))
	}
	if scope.Only.Column != "" {
		condition += fmt.Sprintf(" AND %s IN (%s)", t.shape.quoted(scope.Only.Column), integerList(scope.Only.Values))
	}
	return condition
}
