package storage

import (
	"errors"

	"github.com/mattn/go-sqlite3"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// Write upserts rows, adding columns as needed. An older copy never overwrites a newer one.
func (db *DB) Write(name string, batch *row.Batch) (change Change, err error) {
	err = db.tx.write(func() error {
		t, err := db.tables.defined(name)
		if err != nil {
			return err
		}
		if err := db.Privacy.keepOut(t, batch); err != nil {
			return err
		}
		width := len(t.shape.Order)
		if change.NewColumns, err = db.schema.extend(t, batch.Columns); err != nil {
			return err
		}
		if len(t.shape.Order) > width {
			change.Columns = t.shape.Names()
		}
		if batch.DeletedAt != "" {
			if err := db.schema.addMarkColumns(name, &sources.Stream{Entity: true}, t.shape); err != nil {
				return err
			}
		}
		if keepsDigits(t, batch) {
			if err := db.schema.addExtraColumn(t); err != nil {
				return err
			}
		}
		err = db.load(t, batch)
		if by := t.tombstones(); by != nil && err == nil {
			err = db.feeds.apply(t, by, batch)
		}
		change.Rows, change.Warnings = t.rows, db.notices.take()
		return err
	})
	return change, err
}

// laterPassCache lasts until the table is indexed. Changed rows touch its indexes all over, and its versions too.
const laterPassCache = "PRAGMA cache_size = -24576"

// load upserts the rows, and then takes out those that are known to be gone.
func (db *DB) load(t *table, batch *row.Batch) error {
	d, err := db.Versions.datingOf(t, batch)
	if err != nil {
		return err
	}
	var wanted []trigger
	if d != nil {
		wanted = d.triggers()
		if err := db.conn.Exec(laterPassCache); err != nil {
			return err
		}
	}
	before, deletes := t.rows, hasDeletions(batch)
	if deletes {
		wanted, err = append(wanted, deletionTriggers(t.Name())...), db.conn.Exec(deletionList)
	}
	if err := errors.Join(err, db.triggers.set(t.Name(), wanted), db.Totals.follow(t.Name(), t.rows)); err != nil {
		return err
	}
	if err := db.upsert(t, batch, upsertOf(t, batch, d, deletes)); err != nil {
		return err
	}
	added := t.rows > before
	if deletes {
		err = db.removeListed(t, batch)
	}
	if err == nil && added && (t.Stream.DeletedBy != nil || t.Stream.MergedBy != nil) {
		err = db.feeds.removeGone(t, keysIn(batch, t.Stream.Key[0]), removal{at: batch.AsOf, arrivedGone: true})
	}
	if err == nil && added && d != nil {
		err = db.settleNew(t, d, batch)
	}
	return err
}

func (db *DB) upsert(t *table, batch *row.Batch, u upsert) error {
	loader, err := db.loaderFor(t, batch, u)
	if err != nil {
		return err
	}
	defer db.binder.Reset(nil)
	if err := db.binder.bind(t, batch); err != nil {
		return err
	}
	inserted, err := loader.Load(&db.binder.Bindings, millis(batch.AsOf))
	t.rows += inserted
	if err == nil { // A full disk ends the transaction, and with it the lock.
		db.tx.flusher.wrote(len(batch.Text()))
	} else if failure, _ := errors.AsType[sqlite3.Error](err); failure.Code == sqlite3.ErrMismatch {
		return row.BadKey(t.Name(), "whose "+t.Stream.Key[0]+" is not a whole number")
	}
	return err
}
