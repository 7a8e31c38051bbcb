package storage

import (
	"encoding/json"
	"errors"
	"strings"

	"tapdeck/storage/internal/file"
)

func (db *DB) storeRecord(r *file.Record) error {
	encoded, err := json.Marshal(r.Layout)
	var stream string
	if r.Source != "" {
		stream = strings.TrimPrefix(strings.TrimPrefix(r.Name, extractPrefix), r.Source+"_")
	}
	return errors.Join(err, db.conn.Exec("REPLACE INTO _tables (table_name, source, stream, row_count, ends, edit, layout) VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?)",
		r.Name, r.Source, stream, r.Rows, r.Ends, r.Edit, string(encoded)))
}

// storeLayout follows a change that we have made to a table's columns or key.
func (db *DB) storeLayout(r *file.Record) error {
	found, err := file.StructureOf(db.conn, r.Name)
	fields, fieldsErr := file.FieldsOf(db.conn, r.Name)
	if err := errors.Join(err, fieldsErr); err != nil {
		return err
	}
	r.Layout.Follow(found, fields)
	if r.Ends, err = file.EndsOf(db.conn, r.Name, found.Key); err != nil {
		return err
	}
	return db.storeRecord(r)
}

// storeSizes ends a transaction, for each table that it has used.
func (db *DB) storeSizes() error {
	for name, t := range db.tables {
		if !t.used {
			continue
		}
		key, err := file.KeyOf(db.conn, name)
		if err != nil {
			return err
		}
		ends, err := file.EndsOf(db.conn, name, key)
		if err != nil {
			return err
		}
		if err := db.conn.Exec("UPDATE _tables SET row_count = ?1, ends = ?2 WHERE table_name = ?3 AND (row_count, ends) != (?1, ?2)", t.rows, ends, name); err != nil {
			return err
		}
	}
	return nil
}
