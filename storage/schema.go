package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// MaxColumns is how many fields get a column. SQLite stops at 2,000.
const MaxColumns = 1500

// schema creates tables and changes their columns, types and indexes.
type schema struct {
	conn    *file.Conn
	notices *notices
}

func (im Import) create(conn *file.Conn, table string) error {
	definitions := make([]string, len(im.Columns))
	for i, c := range im.Columns {
		declared := file.SQLType(c.Type)
		// The table is not in `_columns`, so only its declaration tells an export that 0 and 1 are booleans.
		if c.Type == row.Boolean {
			declared = "BOOLEAN"
		}
		definitions[i] = sqltext.Quote(c.Name) + " " + declared
	}
	return conn.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", table, strings.Join(definitions, ", ")))
}

// extend adds the columns that the table lacks, and returns those that its rows predate.
func (s *schema) extend(t *table, columns []row.Column) (added []string, err error) {
	shape := t.shape
	known := func(c row.Column) bool { return shape.Has(c.Name) || shape.Overflow[c.Name] }
	if !slices.ContainsFunc(columns, func(c row.Column) bool { return !known(c) }) {
		return nil, nil
	}
	r, err := file.RecordOf(s.conn, t.Name())
	if err != nil {
		return nil, err
	}
	var definitions []string
	add := func(name, kind string) {
		if t.rows > 0 {
			added = append(added, name)
		}
		definitions = append(definitions, strings.TrimSpace(sqltext.Quote(name)+" "+kind))
	}
	for _, name := range file.RowidNames {
		shape.Taken[name] = true
	}
	// An unnamed column is there for the field that would be given its name.
	unnamed := map[string]bool{}
	for _, name := range r.Layout.Unnamed {
		unnamed[name], shape.Taken[name] = shape.Taken[name], false
	}
	for _, c := range columns {
		switch {
		case known(c):
		case len(shape.Order) < MaxColumns:
			f := shape.Add(c)
			err = s.recordField(t, f)
			if !unnamed[f.SQLName] {
				add(f.SQLName, file.SQLType(c.Type))
			}
		case len(shape.Order)+len(shape.Overflow) >= row.MaxFields:
			err = row.TooManyFields(c.Name)
		default:
			shape.Overflow[c.Name] = true
			if !shape.Taken[file.ExtraColumn] {
				add(names.Claim(shape.Taken, file.ExtraColumn), "TEXT")
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if err := file.AddColumns(s.conn, t.Name(), definitions...); err != nil {
		return nil, err
	}
	if len(unnamed) > 0 {
		r.Layout.Unnamed = slices.DeleteFunc(r.Layout.Unnamed, func(name string) bool { return shape.Taken[name] })
		if t.shape, err = file.ReadShape(s.conn, t.Name()); err != nil {
			return nil, err
		}
	}
	return added, storeLayout(s.conn, r)
}

func (s *schema) recordField(t *table, f file.Field) error {
	return s.conn.Exec("REPLACE INTO _columns (table_name, column_name, source_name, type) VALUES (?, ?, ?, ?)", t.Name(), f.SQLName, f.Name, string(f.Type))
}

// addMarkColumns gives a table of entities the columns that it lacks for its marks.
func (s *schema) addMarkColumns(name string, entities *sources.Stream, shape *file.Shape) error {
	var definitions []string
	add := func(column, kind string) {
		if !shape.Taken[column] {
			shape.Taken[column] = true
			definitions = append(definitions, column+" "+kind)
		}
	}
	if entities.Entity {
		add(file.DeletedColumn, "TEXT")
	}
	if entities.MergedBy != nil {
		add(file.MergedColumn, file.SQLType(shape.Fields[entities.Key[0]].Type))
	}
	if len(definitions) == 0 {
		return nil
	}
	r, err := file.RecordOf(s.conn, name)
	if err != nil {
		return err
	}
	if err := file.AddColumns(s.conn, name, definitions...); err != nil {
		return err
	}
	r.Layout.Unmarked = true
	return storeLayout(s.conn, r)
}

// addExtraColumn gives the table `_extra` if it lacks it.
func (s *schema) addExtraColumn(t *table) error {
	if t.shape.Taken[file.ExtraColumn] {
		return nil
	}
	r, err := file.RecordOf(s.conn, t.Name())
	if err != nil {
		return err
	}
	if err := s.conn.Exec(addExtra(t.Name())); err != nil {
		return err
	}
	t.shape.Taken[file.ExtraColumn] = true
	return storeLayout(s.conn, r)
}

// checkKey refuses a key under which rows that differ could overwrite each other. A table without one loses nothing, so it stays as it is.
func (s *schema) checkKey(t *table) error {
	if t.Stream.KeyUnknown && len(t.shape.Key) > 0 {
		s.notices.add(fmt.Sprintf("the source has not declared a key for %s, so it goes by the table's, %q: a row replaces any with the same key", t.Name(), t.shape.Key))
	}
	if len(t.shape.Key) == 0 || t.Stream.KeyUnknown {
		t.Stream.Key = t.shape.Key
	}
	have, want := slices.Sorted(slices.Values(t.shape.Key)), slices.Sorted(slices.Values(t.Stream.Key))
	if slices.Equal(have, want) {
		return nil
	}
	declared := fmt.Sprintf("%q", want)
	if len(want) == 0 {
		declared = "no key, so rows that share it would overwrite each other"
	}
	return &problem.Problem{
		What: fmt.Sprintf("the key of %s in %s is %q, but the source now declares %s", t.Name(), s.conn.Path, have, declared),
		Next: "give the source another name, so that it fills a new table",
	}
}

func storeRecord(conn *file.Conn, r *file.Record) error {
	encoded, err := json.Marshal(r.Layout)
	var stream string
	if r.Source != "" {
		stream = strings.TrimPrefix(strings.TrimPrefix(r.Name, extractPrefix), r.Source+"_")
	}
	return errors.Join(err, conn.Exec("REPLACE INTO _tables (table_name, source, stream, row_count, ends, edit, layout) VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?)",
		r.Name, r.Source, stream, r.Rows, r.Ends, r.Edit, string(encoded)))
}

// storeLayout follows a change that we have made to a table's columns or key, in its record and its versions.
func storeLayout(conn *file.Conn, r *file.Record) error {
	found, err := file.StructureOf(conn, r.Name)
	fields, fieldsErr := file.FieldsOf(conn, r.Name)
	if err := errors.Join(err, fieldsErr); err != nil {
		return err
	}
	r.Layout.Follow(found, fields)
	if r.Ends, err = file.EndsOf(conn, r.Name, found.Key); err != nil {
		return err
	}
	if r.Layout.Versions != "" && len(found.Key) > 0 {
		gained, err := file.MakeVersions(conn, r)
		if err != nil {
			return err
		}
		r.Layout.NoteUnread(gained...)
	}
	return storeRecord(conn, r)
}
