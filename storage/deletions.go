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

// An entity and its line in a delete feed may arrive in either order, so the
// writing of each looks for the other.

// deletionOf is the SQL for when the feed says that the row with this key went, or "".
func (db *DB) deletionOf(t *table, key string) (string, error) {
	by := t.Stream.DeletedBy
	if by == nil {
		return "", nil
	}
	name := t.Source + "_" + by.Stream
	feed, err := db.shapeOf(name)
	if err != nil || len(feed.order) == 0 || db.size(name) == 0 {
		return "", err
	}
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)", feed.quoted(by.TimeColumn), Quote(name), feed.quoted(by.KeyColumn), key), nil
}

// loadDeletions loads rows of a delete feed and marks the entities that they name.
func (db *DB) loadDeletions(feed *table, batch *sources.Batch) error {
	before, err := scalar[int64](&db.session, "SELECT coalesce(max(_rowid_), 0) FROM "+Quote(feed.Name()))
	if err != nil {
		return err
	}
	if err := db.load(feed, batch); err != nil {
		return err
	}
	name, by := feed.Source+"_"+feed.Deletes.Name, feed.Deletes.DeletedBy
	entities, err := db.shapeOf(name)
	if err != nil || len(entities.order) == 0 {
		return err
	}
	return db.exec(fmt.Sprintf("UPDATE %s AS e SET %s = f.%s FROM %s f WHERE f._rowid_ > ? AND e.%s = f.%s AND e.%[2]s IS NULL",
		Quote(name), deletedColumn, feed.shape.quoted(by.TimeColumn), Quote(feed.Name()),
		entities.quoted(feed.Deletes.Key[0]), feed.shape.quoted(by.KeyColumn)), before)
}

// shapeOf and size serve tables that this run may not have defined.
func (db *DB) shapeOf(name string) (*shape, error) {
	if t := db.tables[name]; t != nil && t.shape != nil {
		return t.shape, nil
	}
	return db.readShape(name)
}

func (db *DB) size(name string) int64 {
	if t := db.tables[name]; t != nil {
		return t.rows
	}
	return db.counted[name]
}
