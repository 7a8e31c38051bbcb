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
		change.KeyIgnored = len(t.shape.key) == 0 && len(t.Stream.Key) > 0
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
		change.Columns, change.Warnings, db.notices = t.shape.names(), db.notices, nil
		return nil
	})
	if t := db.tables[name]; t != nil {
		change.Rows = t.rows
	}
	return change, err
}

func (db *DB) makeOrExtend(wanted Table, change *Change) (*table, error) {
	name, columns := wanted.Name(), slices.Concat(wanted.Stream.Columns, wanted.Columns)
	r, err := db.recordOf(name)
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
			t.rows, t.committedRows = r.rows, r.rows
		}
		db.tables[name] = t
	}
	t.Table = wanted
	if t.shape, err = db.readShape(name); err != nil {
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
	r, err = db.recordOf(name)
	if err != nil || (r.source != "" && !r.layout.KeyUnknown && !r.layout.Unmarked) {
		return t, err
	}
	r.source = t.Source
	if err := db.finishMending(t, r); err != nil {
		return nil, err
	}
	return t, db.storeLayout(r)
}

// adopt takes back a table that is as we made it, though all notes of it are gone. It gives nil for any other.
func (db *DB) adopt(name string) (*record, error) {
	f, err := db.reconstruct(name, "", false)
	if f == nil {
		return nil, err
	}
	db.editsUncommitted = true
	return f.record, db.noteFinding(f)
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
		r, err := db.recordOf(name)
		if err != nil {
			return nil, err
		}
		if r == nil || r.layout.KeyUnknown {
			return nil, editedProblem(name + " was dropped or rebuilt by hand")
		}
		if t.shape, err = db.readShape(name); err != nil {
			return nil, err
		}
	}
	t.used = true
	return t, nil
}

func (db *DB) create(t *table, columns []row.Column) error {
	if len(t.shape.taken) > 0 {
		return &problem.Problem{
			What: fmt.Sprintf("%s already has a table or view %s that is not this stream's", db.path, t.Name()),
			Next: "rename it, or give the source another name",
		}
	}
	key := t.Stream.Key
	var definitions []string
	for _, c := range columns {
		inKey := slices.Contains(key, c.Name)
		if t.shape.has(c.Name) || (len(t.shape.order) >= MaxColumns && !inKey) {
			continue
		}
		f := t.shape.add(c)
		definition := strings.TrimSpace(Quote(f.column) + " " + sqlType(c.Type))
		if inKey && c.Type == row.Integer && t.Stream.Kind == sources.Cursor {
			definition = Quote(f.column) + " INT" // Not the rowid, which could not keep a tap's key that does not fit.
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
		definitions = append(definitions, deletedColumn+" TEXT")
	}
	if t.Stream.MergedBy != nil {
		definitions = append(definitions, mergedColumn+" "+sqlType(t.shape.fields[key[0]].Type))
	}
	definitions = append(definitions, asOfColumn+" TEXT")
	if len(key) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+t.shape.quotedList(key)+")")
	}
	err := db.exec(fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", Quote(t.Name()), strings.Join(definitions, ",\n  ")))
	if err != nil {
		return err
	}
	t.rows = 0
	if t.shape, err = db.readShape(t.Name()); err != nil {
		return err
	}
	return db.storeLayout(&record{name: t.Name(), source: t.Source})
}

// extend adds the columns that the table lacks, and returns those that its rows predate.
func (db *DB) extend(t *table, columns []row.Column) (added []string, err error) {
	shape := t.shape
	known := func(c row.Column) bool { return shape.has(c.Name) || shape.overflow[c.Name] }
	if !slices.ContainsFunc(columns, func(c row.Column) bool { return !known(c) }) {
		return nil, nil
	}
	r, err := db.recordOf(t.Name())
	if err != nil {
		return nil, err
	}
	alter := func(name, kind string) error {
		if t.rows > 0 {
			added = append(added, name)
		}
		return db.exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", Quote(t.Name()), Quote(name), kind))
	}
	for _, name := range rowidNames {
		shape.taken[name] = true
	}
	// An unnamed column is there for the field that would be given its name.
	unnamed := map[string]bool{}
	for _, name := range r.layout.Unnamed {
		unnamed[name], shape.taken[name] = shape.taken[name], false
	}
	for _, c := range columns {
		switch {
		case known(c):
		case len(shape.order) < MaxColumns:
			f := shape.add(c)
			err = db.recordField(t, f)
			if err == nil && !unnamed[f.column] {
				err = alter(f.column, sqlType(c.Type))
			}
		case len(shape.order)+len(shape.overflow) >= row.MaxFields:
			err = row.TooManyFields(c.Name)
		default:
			shape.overflow[c.Name] = true
			if !shape.taken[extraColumn] {
				err = alter(names.Claim(shape.taken, extraColumn), "TEXT")
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(unnamed) > 0 {
		r.layout.Unnamed = slices.DeleteFunc(r.layout.Unnamed, func(name string) bool { return shape.taken[name] })
		if t.shape, err = db.readShape(t.Name()); err != nil {
			return nil, err
		}
	}
	return added, db.storeLayout(r)
}

func (db *DB) recordField(t *table, f field) error {
	return db.exec("REPLACE INTO _columns (table_name, column_name, source_name, type) VALUES (?, ?, ?, ?)", t.Name(), f.column, f.Name, string(f.Type))
}
