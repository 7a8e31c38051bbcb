package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
)

const (
	// MaxColumns is how many fields get a column. SQLite stops at 2,000.
	MaxColumns = 1500

	asOfColumn    = "_as_of"
	deletedColumn = "_deleted_at"
	extraColumn   = "_extra"
)

// table is a Table in use.
type table struct {
	Table
	rows, committedRows int64
	// shape is nil until it is read from the file, and again after a rollback.
	shape *shape
}

// shape is a table's columns as the file has them.
type shape struct {
	// fields are keyed by the API's spelling; order lists them as created.
	fields map[string]field
	order  []field
	// taken holds every column's name, those that a user has added too.
	taken map[string]bool
	key   []string
	// overflow are the fields seen in this run that went to `_extra`.
	overflow map[string]bool
}

// field is a column that holds one of the API's fields.
type field struct {
	sources.Column
	column string
}

// sqlType avoids TIMESTAMP, BOOLEAN and JSON, by which drivers and SQLite would change values.
func sqlType(t sources.Type) string {
	switch t {
	case sources.Any:
		return ""
	case sources.Integer, sources.Boolean:
		return "INTEGER"
	case sources.Number:
		return "NUMERIC"
	default:
		return "TEXT"
	}
}

// Define creates the table or adds what it lacks.
func (db *DB) Define(wanted Table) (change Change, err error) {
	name := wanted.Name()
	t := db.tables[name]
	if t == nil {
		t = &table{rows: db.counted[name], committedRows: db.counted[name]}
		db.tables[name] = t
	}
	t.Table = wanted
	err = db.write(func() (err error) {
		if t.shape, err = db.readShape(name); err != nil {
			return err
		}
		columns := slices.Concat(wanted.Stream.Columns, wanted.Columns)
		if len(t.shape.order) == 0 && !t.shape.taken[asOfColumn] {
			err = db.create(t, columns)
		}
		if err == nil {
			change.NewColumns, err = db.extend(t, columns)
		}
		if err != nil {
			return err
		}
		change.KeyIgnored = len(t.shape.key) == 0 && len(t.Stream.Key) > 0
		if err := db.checkKey(t); err != nil {
			return err
		}
		// Each row of the entities looks itself up in their delete feed.
		if t.Deletes != nil {
			if err := db.index(context.Background(), t, t.Deletes.DeletedBy.KeyColumn); err != nil {
				return err
			}
		}
		change.Columns = t.shape.names()
		return db.defineViews(t)
	})
	change.Rows = t.rows
	return change, err
}

// defined returns a table that Define has seen, with its shape.
func (db *DB) defined(name string) (t *table, err error) {
	if t = db.tables[name]; t == nil {
		return nil, fmt.Errorf("table %s was not defined", name)
	}
	if t.shape == nil {
		t.shape, err = db.readShape(name)
	}
	return t, err
}

// readShape gives a shape without fields if there is no such table.
func (s *session) readShape(name string) (*shape, error) {
	shape := &shape{fields: map[string]field{}, taken: map[string]bool{}, overflow: map[string]bool{}}
	var f field
	var isField, inKey bool
	err := s.each(`
		SELECT i.name, coalesce(c.source_name, ''), coalesce(c.type, ''), c.type IS NOT NULL, i.pk > 0
		FROM pragma_table_info(?1) i LEFT JOIN _columns c ON c.table_name = ?1 AND c.column_name = i.name ORDER BY i.cid`,
		[]any{name}, []any{&f.column, &f.Name, &f.Type, &isField, &inKey}, func() error {
			shape.taken[strings.ToLower(f.column)] = true
			if isField {
				shape.fields[f.Name], shape.order = f, append(shape.order, f)
			}
			if inKey {
				shape.key = append(shape.key, f.Name)
			}
			return nil
		})
	return shape, err
}

// add names a new field's column. A name in use gets a suffix, which `_columns` then keeps for good.
func (s *shape) add(c sources.Column) field {
	name := sources.SnakeCase(c.Name)
	if c.Name == sources.DerivedKey {
		name = c.Name
	}
	f := field{Column: c, column: sources.Claim(s.taken, name)}
	s.fields[c.Name], s.order = f, append(s.order, f)
	return f
}

func (s *shape) names() []string {
	names := make([]string, len(s.order))
	for i, f := range s.order {
		names[i] = f.column
	}
	return names
}

func (s *shape) quoted(field string) string { return Quote(s.fields[field].column) }

func (s *shape) quotedList(fields []string) string {
	names := make([]string, len(fields))
	for i, name := range fields {
		names[i] = s.quoted(name)
	}
	return strings.Join(names, ", ")
}

func (db *DB) create(t *table, columns []sources.Column) error {
	if len(t.shape.taken) > 0 {
		return &sources.Problem{
			What: fmt.Sprintf("%s already has a table or view %s that is not this stream's", db.path, t.Name()),
			Next: "rename it, or give the source another name",
		}
	}
	key := t.Stream.Key
	var definitions []string
	for _, c := range columns {
		inKey := slices.Contains(key, c.Name)
		if _, known := t.shape.fields[c.Name]; known || (len(t.shape.order) >= MaxColumns && !inKey) {
			continue
		}
		f := t.shape.add(c)
		definition := strings.TrimSpace(Quote(f.column) + " " + sqlType(c.Type))
		if inKey && c.Type == sources.Integer && t.Stream.Kind == sources.Cursor {
			definition = Quote(f.column) + " INT" // Not the rowid, which could not keep a tap's key that does not fit.
		}
		if inKey {
			definition += " NOT NULL"
		}
		definitions = append(definitions, definition)
		if err := db.record(t, f); err != nil {
			return err
		}
	}
	if t.Stream.Entity {
		definitions = append(definitions, deletedColumn+" TEXT")
	}
	definitions = append(definitions, asOfColumn+" TEXT")
	if len(key) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+t.shape.quotedList(key)+")")
	}
	t.shape.key, t.rows = key, 0
	return db.exec(fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", Quote(t.Name()), strings.Join(definitions, ",\n  ")))
}

// extend adds the columns that the table lacks, and returns those that its rows predate.
func (db *DB) extend(t *table, columns []sources.Column) (added []string, err error) {
	shape := t.shape
	alter := func(name, kind string) error {
		if t.rows > 0 {
			added = append(added, name)
		}
		return db.exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", Quote(t.Name()), Quote(name), kind))
	}
	for _, c := range columns {
		_, known := shape.fields[c.Name]
		switch {
		case known || shape.overflow[c.Name]:
		case len(shape.order) < MaxColumns:
			f := shape.add(c)
			if err = db.record(t, f); err == nil {
				err = alter(f.column, sqlType(c.Type))
			}
		case len(shape.order)+len(shape.overflow) >= sources.MaxFields:
			err = sources.TooManyFields(c.Name)
		default:
			shape.overflow[c.Name] = true
			if !shape.taken[extraColumn] {
				err = alter(sources.Claim(shape.taken, extraColumn), "TEXT")
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

func (db *DB) record(t *table, f field) error {
	return db.exec("REPLACE INTO _columns VALUES (?, ?, ?, ?)", t.Name(), f.column, f.Name, string(f.Type))
}

// checkKey lets the file decide if only one of the two has a key, as happens with records that come before their schema.
func (db *DB) checkKey(t *table) error {
	if len(t.shape.key) == 0 || len(t.Stream.Key) == 0 {
		t.Stream.Key = t.shape.key
	}
	have, want := slices.Sorted(slices.Values(t.shape.key)), slices.Sorted(slices.Values(t.Stream.Key))
	if slices.Equal(have, want) {
		return nil
	}
	return &sources.Problem{
		What: fmt.Sprintf("the key of %s in %s is %q, but the source now declares %q", t.Name(), db.path, have, want),
		Next: "give the source another name, so that it fills a new table",
	}
}
