package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Define creates the table or adds what it lacks.
func (db *DB) Define(wanted Table) (change Change, err error) {
	name := wanted.Name()
	err = db.tx.write(func() error {
		if err := checkOwner(db.conn, name, wanted.Source); err != nil {
			return err
		}
		if edit := db.tables.edited[name]; edit != "" {
			return editedProblem(edit)
		}
		t, err := db.makeOrExtend(wanted, &change)
		if err != nil {
			return err
		}
		change.KeyIgnored = len(t.shape.Key) == 0 && len(t.Stream.Key) > 0
		if err := db.schema.checkKey(t); err != nil {
			return err
		}
		if err := db.schema.noteEvents(t); err != nil {
			return err
		}
		if err := db.Versions.define(t); err != nil {
			return err
		}
		// Each row of the entities looks itself up in their feeds.
		if by := t.tombstones(); by != nil {
			if err := db.schema.index(context.Background(), t, by.KeyColumn); err != nil {
				return err
			}
		}
		if err := db.Privacy.notePrivacy(t); err != nil {
			return err
		}
		if err := db.journal.applyExclusions(t.Source, t.Exclude); err != nil {
			return err
		}
		if err := db.Views.defineViews(t); err != nil {
			return err
		}
		change.Columns, change.Warnings = t.shape.Names(), db.notices.take()
		return nil
	})
	if t := db.tables.byName[name]; t != nil {
		change.Rows = t.rows
	}
	return change, err
}

func (db *DB) makeOrExtend(wanted Table, change *Change) (*table, error) {
	name, columns := wanted.Name(), db.Privacy.Forgotten().withoutTheirColumns(slices.Concat(wanted.Stream.Columns, wanted.Columns))
	r, err := file.RecordOf(db.conn, name)
	if r == nil && err == nil {
		if err := db.Versions.giveWay(name); err != nil {
			return nil, err
		}
		r, err = db.Edits.adopt(name)
	}
	if err != nil {
		return nil, err
	}
	t := db.tables.byName[name]
	if t == nil {
		t = &table{}
		if r != nil {
			t.rows, t.committedRows = r.Rows, r.Rows
		}
		db.tables.byName[name] = t
	}
	t.Table = wanted
	if t.shape, err = file.ReadShape(db.conn, name); err != nil {
		return nil, err
	}
	if r == nil {
		if err := db.schema.create(t, columns); err != nil {
			t.shape = nil
			return nil, err
		}
	}
	t.used = true
	if change.NewColumns, err = db.schema.extend(t, columns); err != nil {
		return nil, err
	}
	if err := db.schema.retype(t, columns); err != nil {
		return nil, err
	}
	if err := db.schema.addMarkColumns(name, &t.Stream, t.shape); err != nil {
		return nil, err
	}
	r, err = file.RecordOf(db.conn, name)
	if err != nil || (r.Source != "" && !r.Layout.KeyUnknown && !r.Layout.Unmarked) {
		return t, err
	}
	r.Source = t.Source
	return t, db.Edits.finishRepair(t, r)
}

// noteEvents lets a reader, which has no config, leave out the events after some time.
func (s *schema) noteEvents(t *table) error {
	if t.Stream.Entity {
		return nil
	}
	r, err := file.RecordOf(s.conn, t.Name())
	if err != nil || (r.Layout.EventTime == t.Stream.TimeColumn && r.Layout.Mutable == t.Stream.Mutable) {
		return err
	}
	r.Layout.EventTime, r.Layout.Mutable = t.Stream.TimeColumn, t.Stream.Mutable
	return storeRecord(s.conn, r)
}

func (s *schema) create(t *table, columns []row.Column) error {
	if len(t.shape.Taken) > 0 {
		return &problem.Problem{
			What: fmt.Sprintf("%s already has a table or view %s that is not this stream's", s.conn.Path, t.Name()),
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
		if err := s.recordField(t, f); err != nil {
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
	err := s.conn.Exec(fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", sqltext.Quote(t.Name()), strings.Join(definitions, ",\n  ")))
	if err != nil {
		return err
	}
	t.rows = 0
	if t.shape, err = file.ReadShape(s.conn, t.Name()); err != nil {
		return err
	}
	return storeLayout(s.conn, &file.Record{Name: t.Name(), Source: t.Source})
}

// checkOwner keeps apart source a with stream b_c and source a_b with stream c.
func checkOwner(conn *file.Conn, table, source string) error {
	owner, err := file.Scalar[string](conn, "SELECT source FROM _tables WHERE table_name = ?", table)
	if err != nil || owner == "" || owner == source {
		return err
	}
	return &problem.Problem{
		What: fmt.Sprintf("the table %s in %s holds the stream %s of the source %s, so the source %s cannot fill it too",
			table, conn.Path, strings.TrimPrefix(table, owner+"_"), owner, source),
		Next: "give the source " + source + " another name",
	}
}
