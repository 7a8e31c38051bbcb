package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
)

// record is a table's row in `_tables`: how the last commit left it. Whatever differs from it is an edit.
type record struct {
	// source is "" if an old file does not tell.
	name, source string
	rows         int64
	// ends identifies the first and the last row, which gives away most edits that keep the count.
	ends   string
	layout layout
	// edit is one that was noticed and is not yet mended.
	edit string
}

// layout is our part of a table. Its JSON is part of the file format.
type layout struct {
	// Columns are in the table's order. They repeat `_columns`, so that each can be made again from the other.
	Columns []layoutColumn `json:"columns"`
	Key     []string       `json:"key,omitempty"`
	// Unnamed are columns that were there when the names of the fields were lost. A field of the same name takes one over.
	Unnamed []string `json:"unnamed,omitempty"`
	// KeyUnknown and Unmarked leave to Define what takes the stream's declaration: the key, and the marks from its feeds.
	KeyUnknown bool `json:"key_unknown,omitempty"`
	Unmarked   bool `json:"unmarked,omitempty"`
	// People lets a person be forgotten without the config. Excluded is the `exclude_fields` that the rows were last held to.
	People   sources.People    `json:"people,omitzero"`
	Excluded sources.Exclusion `json:"excluded,omitempty"`
}

// layoutColumn is one column. Only a field's has a Type.
type layoutColumn struct {
	Name     string  `json:"name"`
	Declared string  `json:"declared,omitempty"`
	Field    string  `json:"field,omitempty"`
	Type     *string `json:"type,omitempty"`
}

var ownColumns = []string{asOfColumn, deletedColumn, mergedColumn, extraColumn}

// structure is a table as SQLite has it, with names in lower case. It has no columns if there is no such table.
type structure struct {
	columns []layoutColumn
	// key is the primary key or, without one, the index that stands in for it.
	key          []string
	withoutRowid bool
	// asMade is false for a table that another program has created.
	asMade bool
}

func (s structure) has(column string) bool { return slices.ContainsFunc(s.columns, named(column)) }

func named(name string) func(layoutColumn) bool {
	return func(c layoutColumn) bool { return c.Name == name }
}

// keyIndex is no column's index, since every column has a name.
func keyIndex(table string) string { return table + "__" }

func (s *session) structureOf(table string) (found structure, err error) {
	sql, err := scalar[string](s, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE", table)
	if sql == "" {
		return found, err
	}
	found.asMade = strings.HasPrefix(sql, "CREATE TABLE "+Quote(table)+" (\n  \"") ||
		strings.HasPrefix(sql, "CREATE TABLE "+Quote(table)+" (\n  "+asOfColumn) // Its records came without a schema.
	var c layoutColumn
	if found.columns, err = collect(s, &c, "SELECT lower(name), type FROM pragma_table_info(?)", []any{table}, &c.Name, &c.Declared); err != nil {
		return found, err
	}
	if found.key, err = s.keyOf(table); err != nil {
		return found, err
	}
	// Only the key of a table with rowids ends in one.
	found.withoutRowid, err = scalar[bool](s, `SELECT 1 FROM pragma_index_list(?) l
		WHERE origin = 'pk' AND NOT EXISTS (SELECT 1 FROM pragma_index_xinfo(l.name) WHERE cid = -1)`, table)
	return found, err
}

func (s *session) keyOf(table string) ([]string, error) {
	key, err := column[string](s, "SELECT lower(name) FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)
	if err != nil || len(key) > 0 {
		return key, err
	}
	return column[string](s, `SELECT lower(i.name) FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l.name = ? AND l."unique" ORDER BY i.seqno`, table, keyIndex(table))
}

// fieldsOf gives a table's rows in `_columns`.
func (s *session) fieldsOf(table string) ([]layoutColumn, error) {
	var c layoutColumn
	return collect(s, &c, "SELECT column_name, source_name, type FROM _columns WHERE table_name = ? ORDER BY rowid", []any{table}, &c.Name, &c.Field, &c.Type)
}

// follow takes the layout from the table as it stands.
func (l *layout) follow(found structure, fields []layoutColumn) {
	byName := map[string]layoutColumn{}
	for _, f := range fields {
		byName[f.Name] = f
	}
	l.Columns, l.Key = nil, found.key
	for _, c := range found.columns {
		f, isField := byName[c.Name]
		if isField || slices.Contains(ownColumns, c.Name) {
			c.Field, c.Type = f.Field, f.Type
			l.Columns = append(l.Columns, c)
		}
	}
}

// endsOf goes by values, since VACUUM may renumber rows.
func (s *session) endsOf(table string, key []string) (string, error) {
	if len(key) == 0 {
		key = []string{asOfColumn}
	}
	values := make([]string, len(key))
	for i, name := range key {
		values[i] = "quote(" + Quote(name) + ")"
	}
	row := fmt.Sprintf("SELECT %s FROM %s ORDER BY _rowid_", strings.Join(values, " || ',' || "), Quote(table))
	return scalar[string](s, fmt.Sprintf("SELECT coalesce((%s LIMIT 1) || ' ' || (%[1]s DESC LIMIT 1), '')", row))
}

// storedRecords skips a row that cannot be read, which then counts as lost.
func (s *session) storedRecords(condition string, args ...any) (map[string]*record, error) {
	records := map[string]*record{}
	var next record
	var encoded string
	err := s.each("SELECT table_name, source, CAST(row_count AS INTEGER), ends, layout, coalesce(edit, '') FROM _tables WHERE "+condition, args,
		[]any{&next.name, &next.source, &next.rows, &next.ends, &encoded, &next.edit}, func() error {
			if r := next; json.Unmarshal([]byte(encoded), &r.layout) == nil {
				records[r.name] = &r
			}
			return nil
		})
	return records, err
}

// recordOf is nil for a table that is not ours.
func (s *session) recordOf(table string) (*record, error) {
	records, err := s.storedRecords("table_name = ?", table)
	return records[table], err
}

func (db *DB) storeRecord(r *record) error {
	encoded, err := json.Marshal(r.layout)
	var stream string
	if r.source != "" {
		stream = strings.TrimPrefix(strings.TrimPrefix(r.name, extractPrefix), r.source+"_")
	}
	return errors.Join(err, db.exec("REPLACE INTO _tables (table_name, source, stream, row_count, ends, edit, layout) VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?)",
		r.name, r.source, stream, r.rows, r.ends, r.edit, string(encoded)))
}

// storeLayout follows a change that we have made to a table's columns or key.
func (db *DB) storeLayout(r *record) error {
	found, err := db.structureOf(r.name)
	fields, fieldsErr := db.fieldsOf(r.name)
	if err := errors.Join(err, fieldsErr); err != nil {
		return err
	}
	r.layout.follow(found, fields)
	if r.ends, err = db.endsOf(r.name, found.key); err != nil {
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
		key, err := db.keyOf(name)
		if err != nil {
			return err
		}
		ends, err := db.endsOf(name, key)
		if err != nil {
			return err
		}
		if err := db.exec("UPDATE _tables SET row_count = ?1, ends = ?2 WHERE table_name = ?3 AND (row_count, ends) != (?1, ?2)", t.rows, ends, name); err != nil {
			return err
		}
	}
	return nil
}
