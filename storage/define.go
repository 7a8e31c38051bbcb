package storage

import (
	"context"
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

// Define creates the table or adds what it lacks.
func (db *DB) Define(wanted Table) (change Change, err error) {
	name := wanted.Name()
	err = db.write(func() error {
		if err := db.checkOwner(name, wanted.Source); err != nil {
			return err
		}
		if edit := db.edits[name]; edit != "" {
			return editedProblem(edit)
		}
		t, err := db.makeOrExtend(wanted, &change)
		if err != nil {
			return err
		}
		change.KeyIgnored = len(t.shape.Key) == 0 && len(t.Stream.Key) > 0
		if err := db.checkKey(t); err != nil {
			return err
		}
		// Each row of the entities looks itself up in their feeds.
		if by := t.tombstones(); by != nil {
			if err := db.index(context.Background(), t, by.KeyColumn); err != nil {
				return err
			}
		}
		if err := db.notePrivacy(t); err != nil {
			return err
		}
		if err := db.defineViews(t); err != nil {
			return err
		}
		change.Columns, change.Warnings, db.notices = t.shape.Names(), db.notices, nil
		return nil
	})
	if t := db.tables[name]; t != nil {
		change.Rows = t.rows
	}
	return change, err
}

func (db *DB) makeOrExtend(wanted Table, change *Change) (*table, error) {
	name, columns := wanted.Name(), slices.Concat(wanted.Stream.Columns, wanted.Columns)
	r, err := file.RecordOf(db.conn, name)
	if r == nil && err == nil {
		r, err = db.adopt(name)
	}
	if err != nil {
		return nil, err
	}
	t := db.tables[name]
	if t == nil {
		t = &table{}
		if r != nil {
			t.rows, t.committedRows = r.Rows, r.Rows
		}
		db.tables[name] = t
	}
	t.Table = wanted
	if t.shape, err = file.ReadShape(db.conn, name); err != nil {
		return nil, err
	}
	if r == nil {
		if err := db.create(t, columns); err != nil {
			t.shape = nil
			return nil, err
		}
	}
	t.used = true
	if change.NewColumns, err = db.extend(t, columns); err != nil {
		return nil, err
	}
	if err := db.retype(t, columns); err != nil {
		return nil, err
	}
	if err := db.addMarkColumns(name, &t.Stream, t.shape); err != nil {
		return nil, err
	}
	r, err = file.RecordOf(db.conn, name)
	if err != nil || (r.Source != "" && !r.Layout.KeyUnknown && !r.Layout.Unmarked) {
		return t, err
	}
	r.Source = t.Source
	if err := db.finishMending(t, r); err != nil {
		return nil, err
	}
	return t, db.storeLayout(r)
}

// adopt takes back a table that is as we made it, though all notes of it are gone. It gives nil for any other.
func (db *DB) adopt(name string) (*file.Record, error) {
	f, err := file.Reconstruct(db.conn, name, "", false)
	if f == nil {
		return nil, err
	}
	db.editsUncommitted = true
	return f.Record, db.noteFinding(f)
}

// definedTable returns a table that Define has seen and nobody has edited, with its shape.
func (db *DB) definedTable(name string) (t *table, err error) {
	if edit := db.edits[name]; edit != "" {
		return nil, editedProblem(edit)
	}
	t = db.tables[name]
	if t == nil {
		return nil, fmt.Errorf("table %s was not defined", name)
	}
	if t.shape == nil {
		r, err := file.RecordOf(db.conn, name)
		if err != nil {
			return nil, err
		}
		if r == nil || r.Layout.KeyUnknown {
			return nil, editedProblem(name + " was dropped or rebuilt by hand")
		}
		if t.shape, err = file.ReadShape(db.conn, name); err != nil {
			return nil, err
		}
	}
	t.used = true
	return t, nil
}

func (db *DB) create(t *table, columns []row.Column) error {
	if len(t.shape.Taken) > 0 {
		return &problem.Problem{
			What: fmt.Sprintf("%s already has a table or view %s that is not this stream's", db.conn.Path, t.Name()),
			Next: "rename it, or give the source another name",
		}
	}
	key := t.Stream.Key
	var definitions []string
	for _, c := range columns {
		inKey := slices.Contains(key, c.Name)
		if t.shape.Has(c.Name) || (len(t.shape.Order) >= MaxColumns && !inKey) {
			continue
		}
		f := t.shape.Add(c)
		definition := strings.TrimSpace(sqltext.Quote(f.SQLName) + " " + file.SQLType(c.Type))
		if inKey && c.Type == row.Integer && t.Stream.Kind == sources.Cursor {
			definition = sqltext.Quote(f.SQLName) + " INT" // Not the rowid, which could not keep a tap's key that does not fit.
		}
		if inKey {
			definition += " NOT NULL"
		}
		definitions = append(definitions, definition)
		if err := db.recordField(t, f); err != nil {
			return err
		}
	}
	if t.Stream.Entity {
		definitions = append(definitions, file.DeletedColumn+" TEXT")
	}
	if t.Stream.MergedBy != nil {
		definitions = append(definitions, file.MergedColumn+" "+file.SQLType(t.shape.Fields[key[0]].Type))
	}
	definitions = append(definitions, file.AsOfColumn+" TEXT")
	if len(key) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+t.shape.QuotedList(key)+")")
	}
	err := db.conn.Exec(fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", sqltext.Quote(t.Name()), strings.Join(definitions, ",\n  ")))
	if err != nil {
		return err
	}
	t.rows = 0
	if t.shape, err = file.ReadShape(db.conn, t.Name()); err != nil {
		return err
	}
	return db.storeLayout(&file.Record{Name: t.Name(), Source: t.Source})
}

// extend adds the columns that the table lacks, and returns those that its rows predate.
func (db *DB) extend(t *table, columns []row.Column) (added []string, err error) {
	shape := t.shape
	known := func(c row.Column) bool { return shape.Has(c.Name) || shape.Overflow[c.Name] }
	if !slices.ContainsFunc(columns, func(c row.Column) bool { return !known(c) }) {
		return nil, nil
	}
	r, err := file.RecordOf(db.conn, t.Name())
	if err != nil {
		return nil, err
	}
	alter := func(name, kind string) error {
		if t.rows > 0 {
			added = append(added, name)
		}
		return db.conn.Exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", sqltext.Quote(t.Name()), sqltext.Quote(name), kind))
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
			err = db.recordField(t, f)
			if err == nil && !unnamed[f.SQLName] {
				err = alter(f.SQLName, file.SQLType(c.Type))
			}
		case len(shape.Order)+len(shape.Overflow) >= row.MaxFields:
			err = row.TooManyFields(c.Name)
		default:
			shape.Overflow[c.Name] = true
			if !shape.Taken[file.ExtraColumn] {
				err = alter(names.Claim(shape.Taken, file.ExtraColumn), "TEXT")
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(unnamed) > 0 {
		r.Layout.Unnamed = slices.DeleteFunc(r.Layout.Unnamed, func(name string) bool { return shape.Taken[name] })
		if t.shape, err = file.ReadShape(db.conn, t.Name()); err != nil {
			return nil, err
		}
	}
	return added, db.storeLayout(r)
}

func (db *DB) recordField(t *table, f file.Field) error {
	return db.conn.Exec("REPLACE INTO _columns (table_name, column_name, source_name, type) VALUES (?, ?, ?, ?)", t.Name(), f.SQLName, f.Name, string(f.Type))
}
