package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"tapdeck/sources"
	"tapdeck/storage/sqltext"
)

// Record is a table's row in `_tables`: how the last commit left it. Whatever differs from it is an edit.
type Record struct {
	// Source is "" if an old file does not tell.
	Name, Source string
	Rows         int64
	// Ends identifies the first and the last row, which gives away most edits that keep the count.
	Ends   string
	Layout Layout
	// Edit is one that was noticed and is not yet repaired.
	Edit string
}

// Layout is our part of a table. Its JSON is part of the file format.
type Layout struct {
	// Columns are in the table's order. They repeat `_columns`, so that each can be made again from the other.
	Columns []LayoutColumn `json:"columns"`
	Key     []string       `json:"key,omitempty"`
	// Unnamed are columns that were there when the names of the fields were lost. A field of the same name takes one over.
	Unnamed []string `json:"unnamed,omitempty"`
	// KeyUnknown and Unmarked leave to Define what takes the stream's declaration: the key, and the marks from its feeds.
	KeyUnknown bool `json:"key_unknown,omitempty"`
	Unmarked   bool `json:"unmarked,omitempty"`
	// People lets a person be forgotten without the config. Excluded is the `exclude_fields` that was last applied to the rows.
	People   sources.People    `json:"people,omitzero"`
	Excluded sources.Exclusion `json:"excluded,omitempty"`
	// Screened are the names that were last looked for inside the rows' values, aliases among them.
	Screened sources.Exclusion `json:"screened,omitempty"`
	// EventTime is the field that dates a table of events. Mutable events, such as hourly totals, can still change.
	EventTime string `json:"event_time,omitempty"`
	Mutable   bool   `json:"mutable,omitempty"`
	// Versions names the table of versions, if there is one.
	Versions string `json:"versions,omitempty"`
	// VersionCount is how many versions there were when a pass last ended. Only an edit by hand makes them fewer.
	VersionCount int64 `json:"version_count,omitempty"`
	// Unread has the columns that rows were stored without, each with the latest `_as_of` of such a row, or "" until the column is read.
	Unread map[string]string `json:"unread,omitempty"`
}

// NoteUnread records that no stored row has been read for the columns.
func (l *Layout) NoteUnread(columns ...string) {
	for _, name := range columns {
		if l.Unread == nil {
			l.Unread = map[string]string{}
		}
		l.Unread[name] = ""
	}
}

// LayoutColumn is one column. Only a field's has a Type.
type LayoutColumn struct {
	Name     string  `json:"name"`
	Declared string  `json:"declared,omitempty"`
	Field    string  `json:"field,omitempty"`
	Type     *string `json:"type,omitempty"`
}

// OwnColumns are those that hold no field.
var OwnColumns = []string{AsOfColumn, SinceColumn, DeletedColumn, MergedColumn, ExtraColumn}

// Structure is a table as SQLite has it, with names in lower case. It has no columns if there is no such table.
type Structure struct {
	Columns []LayoutColumn
	// Key is the primary key or, without one, the index that stands in for it.
	Key          []string
	WithoutRowid bool
}

// Has reports whether there is a column for it.
func (s Structure) Has(column string) bool {
	return slices.ContainsFunc(s.Columns, Named(column))
}

// Lacking names those of the columns that the table does not have.
func (s Structure) Lacking(columns []LayoutColumn) (names []string) {
	for _, c := range columns {
		if !s.Has(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Named matches a column by name.
func Named(name string) func(LayoutColumn) bool {
	return func(c LayoutColumn) bool { return c.Name == name }
}

// KeyIndex is no column's index, since every column has a name.
func KeyIndex(table string) string { return table + "__" }

// StructureOf asks SQLite about a stored table, whatever temporary view stands in front of it.
func StructureOf(conn *Conn, table string) (found Structure, err error) {
	var c LayoutColumn
	found.Columns, err = Collect(conn, &c, "SELECT lower(name), type FROM pragma_table_info(?, 'main')", []any{table}, &c.Name, &c.Declared)
	// A broken view has no columns to tell, which is no fault of a table's.
	if failure, _ := errors.AsType[sqlite3.Error](err); (err == nil || failure.Code == sqlite3.ErrError) && !conn.Direct.IsTable(table) {
		return Structure{}, nil
	} else if err != nil {
		return found, err
	}
	if found.Key, err = KeyOf(conn, table); err != nil {
		return found, err
	}
	// Only the key of a table with rowids ends in one.
	found.WithoutRowid, err = Scalar[bool](conn, `SELECT 1 FROM pragma_index_list(?, 'main') l
		WHERE origin = 'pk' AND NOT EXISTS (SELECT 1 FROM pragma_index_xinfo(l.name) WHERE cid = -1)`, table)
	return found, err
}

// isAsMade is false for a table that another program has created. It reads the whole schema, so it is asked only in doubt.
func isAsMade(conn *Conn, table string) (bool, error) {
	sql, err := Scalar[string](conn, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE", table)
	columns, ours := strings.CutPrefix(sql, "CREATE TABLE "+sqltext.Quote(table)+" (\n  ")
	// Where the records came without a schema, `_as_of` is first.
	return ours && (strings.HasPrefix(columns, `"`) || strings.HasPrefix(columns, AsOfColumn)), err
}

// KeyOf is a table's key, in lower case.
func KeyOf(conn *Conn, table string) ([]string, error) {
	key, err := Column[string](conn, "SELECT lower(name) FROM pragma_table_info(?, 'main') WHERE pk ORDER BY pk", table)
	if err != nil || len(key) > 0 {
		return key, err
	}
	return Column[string](conn, `SELECT lower(i.name) FROM pragma_index_list(?, 'main') l, pragma_index_info(l.name) i
		WHERE l.name = ? AND l."unique" ORDER BY i.seqno`, table, KeyIndex(table))
}

// FieldsOf gives a table's rows in `_columns`.
func FieldsOf(conn *Conn, table string) ([]LayoutColumn, error) {
	var c LayoutColumn
	return Collect(conn, &c, "SELECT column_name, source_name, type FROM _columns WHERE table_name = ? ORDER BY rowid", []any{table}, &c.Name, &c.Field, &c.Type)
}

// Follow takes the layout from the table as it stands.
func (l *Layout) Follow(found Structure, fields []LayoutColumn) {
	byName := map[string]LayoutColumn{}
	for _, f := range fields {
		byName[f.Name] = f
	}
	l.Columns, l.Key = nil, found.Key
	for _, c := range found.Columns {
		f, isField := byName[c.Name]
		if isField || slices.Contains(OwnColumns, c.Name) {
			c.Field, c.Type = f.Field, f.Type
			l.Columns = append(l.Columns, c)
		}
	}
}

// EndsOf goes by values, since VACUUM may renumber rows.
func EndsOf(conn *Conn, table string, key []string) (string, error) {
	if len(key) == 0 {
		key = []string{AsOfColumn}
	}
	values := make([]string, len(key))
	for i, name := range key {
		values[i] = "quote(" + sqltext.Quote(name) + ")"
	}
	row := fmt.Sprintf("SELECT %s FROM main.%s ORDER BY _rowid_", strings.Join(values, " || ',' || "), sqltext.Quote(table))
	return Scalar[string](conn, fmt.Sprintf("SELECT coalesce((%s LIMIT 1) || ' ' || (%[1]s DESC LIMIT 1), '')", row))
}

// StoredRecords skips a row that cannot be read, which then counts as lost.
func StoredRecords(conn *Conn, condition string, args ...any) (map[string]*Record, error) {
	records := map[string]*Record{}
	var next Record
	var encoded string
	err := conn.Each("SELECT table_name, source, CAST(row_count AS INTEGER), ends, layout, coalesce(edit, '') FROM _tables WHERE "+condition, args,
		[]any{&next.Name, &next.Source, &next.Rows, &next.Ends, &encoded, &next.Edit}, func() error {
			if r := next; json.Unmarshal([]byte(encoded), &r.Layout) == nil {
				records[r.Name] = &r
			}
			return nil
		})
	return records, err
}

// RecordOf is nil for a table that is not ours.
func RecordOf(conn *Conn, table string) (*Record, error) {
	records, err := StoredRecords(conn, "table_name = ?", table)
	return records[table], err
}
