package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// An entity and its line in a feed of deletions or merges may arrive in either
// order, so the writing of each looks for the other.

// marks are the SQL for when the feeds say that an entity went, and into which other. Either may be "".
type marks struct{ deletedAt, mergedInto string }

func (db *DB) marksOf(of Table, key string) (m marks, err error) {
	for _, by := range []*sources.Tombstones{of.Stream.DeletedBy, of.Stream.MergedBy} {
		if by == nil {
			continue
		}
		// An extract's table goes by the feed that extracts have read, too.
		for _, extract := range slices.Compact([]bool{false, of.Extract}) {
			name := Table{Source: of.Source, Stream: sources.Stream{Name: by.Stream}, Extract: extract}.Name()
			feed, err := db.filledShape(name)
			if err != nil {
				return m, err
			}
			if feed == nil || !feed.Has(by.KeyColumn) || !feed.Has(by.TimeColumn) {
				continue
			}
			lookUp := func(field string) string {
				return fmt.Sprintf("(SELECT f.%s FROM %s f WHERE f.%s = %s)", feed.Quoted(field), sqltext.Quote(name), feed.Quoted(by.KeyColumn), key)
			}
			if m.deletedAt == "" {
				m.deletedAt = lookUp(by.TimeColumn)
			} else {
				m.deletedAt = fmt.Sprintf("coalesce(%s, %s)", m.deletedAt, lookUp(by.TimeColumn))
			}
			if by == of.Stream.MergedBy && feed.Has(by.IntoColumn) {
				m.mergedInto = lookUp(by.IntoColumn)
			}
		}
	}
	return m, nil
}

// tombstones is how the entities name this table, or nil if it is not their feed.
func (t Table) tombstones() *sources.Tombstones {
	if t.Deletes == nil {
		return nil
	}
	for _, by := range []*sources.Tombstones{t.Deletes.DeletedBy, t.Deletes.MergedBy} {
		if by != nil && by.Stream == t.Stream.Name {
			return by
		}
	}
	return nil
}

// keysIn gives one field of every row as a JSON array, or nil if the batch lacks it.
func keysIn(batch *row.Batch, field string) []byte {
	at := slices.IndexFunc(batch.Columns, func(c row.Column) bool { return c.Name == field })
	if at < 0 {
		return nil
	}
	var e jx.Encoder
	e.ArrStart()
	for row := range batch.Len() {
		for _, cell := range batch.Row(row) {
			if int(cell.Column) == at {
				batch.EncodeJSON(&e, cell)
			}
		}
	}
	e.ArrEnd()
	return e.Bytes()
}

// markDeleted applies the feeds to the entities whose keys are in the JSON array or, without one, to all.
func (db *DB) markDeleted(source string, entities *sources.Stream, keys []byte) error {
	if entities.DeletedBy == nil && entities.MergedBy == nil {
		return nil
	}
	name := source + "_" + entities.Name
	shape, err := db.filledShape(name)
	if err != nil || shape == nil || !shape.Has(entities.Key[0]) {
		return err
	}
	if err := db.addMarkColumns(name, entities, shape); err != nil {
		return err
	}
	key := "e." + shape.Quoted(entities.Key[0])
	m, err := db.marksOf(Table{Source: source, Stream: *entities}, key)
	if err != nil || m.deletedAt == "" {
		return err
	}
	changes := []string{file.DeletedColumn + " = " + m.deletedAt}
	if m.mergedInto != "" {
		changes = append(changes, file.MergedColumn+" = "+m.mergedInto)
	}
	statement := fmt.Sprintf("UPDATE %s AS e SET %s WHERE %s IS NOT NULL", sqltext.Quote(name), strings.Join(changes, ", "), m.deletedAt)
	if keys == nil {
		return db.conn.Exec(statement)
	}
	return db.conn.Exec(fmt.Sprintf("%s AND %s IN (SELECT +value FROM json_each(?))", statement, key), string(keys))
}

// addMarkColumns gives a table of entities the columns that it lacks for its marks.
func (db *DB) addMarkColumns(name string, entities *sources.Stream, shape *file.Shape) error {
	var statements string
	add := func(column, kind string) {
		if !shape.Taken[column] {
			shape.Taken[column] = true
			statements += fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s;", sqltext.Quote(name), column, kind)
		}
	}
	if entities.Entity {
		add(file.DeletedColumn, "TEXT")
	}
	if entities.MergedBy != nil {
		add(file.MergedColumn, file.SQLType(shape.Fields[entities.Key[0]].Type))
	}
	if statements == "" {
		return nil
	}
	r, err := file.RecordOf(db.conn, name)
	if err != nil {
		return err
	}
	if err := db.conn.Exec(statements); err != nil {
		return err
	}
	r.Layout.Unmarked = true
	return db.storeLayout(r)
}

// filledShape serves a table that this run may not have defined. It is nil unless the table has rows and
// can be trusted: one that is edited gets its marks, or gives them, when it is refilled.
func (db *DB) filledShape(name string) (*file.Shape, error) {
	t := db.tables[name]
	switch {
	case db.edits[name] != "" || (t != nil && t.rows == 0):
		return nil, nil
	case t != nil && t.shape != nil:
		return t.shape, nil
	case t == nil:
		if filled, err := file.Scalar[bool](db.conn, "SELECT row_count > 0 FROM _tables WHERE table_name = ?", name); !filled {
			return nil, err
		}
	}
	return file.ReadShape(db.conn, name)
}

// deletionTime is the SQL for `_deleted_at`, given a row's own word on it. One that is no time gives the time of arrival.
func deletionTime(value string) string {
	return fmt.Sprintf("iif(%s != '', coalesce(strftime('%%Y-%%m-%%dT%%H:%%M:%%fZ', %[1]s, 'auto'), ?%d), NULL)", value, asOfParameter)
}

// keptIfDeleted is the SQL for a column's new value, where a deletion keeps what it does not bring.
func keptIfDeleted(column string) string {
	return fmt.Sprintf("iif(excluded.%s IS NULL, excluded.%s, coalesce(excluded.%[2]s, %[2]s))", file.DeletedColumn, column)
}
