package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"tapdeck/sources"
)

// Write upserts rows, adding columns as needed. An older copy never overwrites a newer one.
func (db *DB) Write(name string, batch *sources.Batch) (change Change, err error) {
	err = db.write(func() error {
		t, err := db.definedTable(name)
		if err != nil {
			return err
		}
		if err := db.screen(t, batch); err != nil {
			return err
		}
		width := len(t.shape.order)
		if change.NewColumns, err = db.extend(t, batch.Columns); err != nil {
			return err
		}
		if len(t.shape.order) > width {
			change.Columns = t.shape.names()
		}
		if batch.DeletedAt != "" {
			if err := db.addMarkColumns(name, &sources.Stream{Entity: true}, t.shape); err != nil {
				return err
			}
		}
		err = db.load(t, batch)
		if by := t.tombstones(); by != nil && err == nil {
			err = db.markDeleted(t.Source, t.Deletes, keysIn(batch, by.KeyColumn))
		}
		change.Rows, change.Warnings, db.notices = t.rows, db.notices, nil
		return err
	})
	return change, err
}

func (db *DB) load(t *table, batch *sources.Batch) error {
	statement, err := db.upsertSQL(t, batch)
	if err != nil {
		return err
	}
	defer db.binder.Reset(nil)
	if err := db.binder.bind(t, batch); err != nil {
		return err
	}
	if statement != t.upsertSQL {
		t.closeUpsert()
		if t.upsert, _, err = db.direct.Prepare(statement); err != nil {
			return err
		}
		t.upsertSQL = statement
	}
	inserted, err := t.upsert.Load(&db.binder.Bindings, asOfParameter, millis(batch.AsOf))
	t.rows += inserted
	db.flusher.wrote(len(batch.Text()))
	if failure, _ := errors.AsType[sqlite3.Error](err); failure.Code == sqlite3.ErrMismatch {
		return sources.BadKey(t.Name(), "whose "+t.Stream.Key[0]+" is not a whole number")
	}
	return err
}

// The statement's parameters: `_as_of`, `_extra`, and then the batch's columns in their order.
const (
	asOfParameter  = 1
	extraParameter = 2
	firstParameter = 3
)

func (db *DB) upsertSQL(t *table, batch *sources.Batch) (string, error) {
	names, values := []string{asOfColumn}, []string{fmt.Sprint("?", asOfParameter)}
	updated := []string{asOfColumn}
	var keyValue, deletion string
	for _, c := range batch.Columns {
		f, hasColumn := t.shape.fields[c.Name]
		if !hasColumn {
			if c.Name == batch.DeletedAt {
				deletion = fmt.Sprintf("(?%d ->> %s)", extraParameter, literal(c.Name))
			}
			continue
		}
		parameter := fmt.Sprint("?", firstParameter+len(values)-1)
		names, values = append(names, Quote(f.column)), append(values, parameter)
		if c.Name == batch.DeletedAt {
			deletion = parameter
		}
		if slices.Contains(t.Stream.Key, c.Name) {
			keyValue = parameter
		} else if batch.Partial {
			updated = append(updated, Quote(f.column))
		}
	}
	overflows := len(names)-1 < len(batch.Columns)
	if !batch.Partial {
		for _, f := range t.shape.order {
			if !slices.Contains(t.Stream.Key, f.Name) {
				updated = append(updated, Quote(f.column))
			}
		}
	}
	if t.shape.taken[deletedColumn] && t.Stream.DeletedBy == nil {
		updated = append(updated, deletedColumn)
	}
	if t.shape.taken[extraColumn] && !batch.Partial {
		updated = append(updated, extraColumn)
	}
	for i, name := range updated {
		if updated[i] = name + " = excluded." + name; batch.DeletedAt != "" {
			updated[i] = name + " = " + keptIfDeleted(name)
		}
	}
	if overflows {
		extra := fmt.Sprint("?", extraParameter)
		if batch.Partial {
			// A partial row spells out its nulls, which a patch takes as removals.
			updated = append(updated, fmt.Sprintf("%s = json_patch(coalesce(%[1]s, '{}'), %s)", extraColumn, extra))
			extra = "json_patch('{}', " + extra + ")"
		}
		names, values = append(names, extraColumn), append(values, extra)
	}
	m, err := db.marksOf(t.Source, &t.Stream, keyValue)
	if batch.DeletedAt != "" {
		m.deletedAt = deletionTime(deletion)
	}
	if m.deletedAt != "" {
		names, values = append(names, deletedColumn), append(values, m.deletedAt)
	}
	if m.mergedInto != "" {
		names, values = append(names, mergedColumn), append(values, m.mergedInto)
	}
	statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", Quote(t.Name()), strings.Join(names, ", "), strings.Join(values, ", "))
	if len(t.Stream.Key) > 0 {
		statement += fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s WHERE excluded.%s >= coalesce(%[3]s, '')",
			t.shape.quotedList(t.Stream.Key), strings.Join(updated, ", "), asOfColumn)
	}
	return statement, err
}
