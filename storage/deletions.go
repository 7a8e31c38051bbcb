package storage

import (
	"fmt"

	"tapdeck/sources"
)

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
