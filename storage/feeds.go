package storage

import (
	"fmt"
	"slices"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// An entity and its line in a feed of deletions or merges may arrive in either
// order, so the writing of each looks for the other.

// feeds applies the streams of deletions and merges to the tables of their entities.
type feeds struct {
	tables  *openTables
	schema  *schema
	remover *remover
}

// marksOf looks up in the feeds the entity whose key the SQL gives.
func (fs *feeds) marksOf(of Table, key string) (m marks, err error) {
	for _, by := range []*sources.Tombstones{of.Stream.DeletedBy, of.Stream.MergedBy} {
		if by == nil {
			continue
		}
		// An extract's table goes by the feed that extracts have read, too.
		for _, extract := range slices.Compact([]bool{false, of.Extract}) {
			name := Table{Source: of.Source, Stream: sources.Stream{Name: by.Stream}, Extract: extract}.Name()
			feed, err := fs.tables.filledShape(name)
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
func (fs *feeds) markDeleted(source string, entities *sources.Stream, keys []byte) error {
	if entities.DeletedBy == nil && entities.MergedBy == nil {
		return nil
	}
	name := source + "_" + entities.Name
	shape, err := fs.tables.filledShape(name)
	if err != nil || shape == nil || !shape.Has(entities.Key[0]) {
		return err
	}
	if err := fs.schema.addMarkColumns(name, entities, shape); err != nil {
		return err
	}
	key := "e." + shape.Quoted(entities.Key[0])
	m, err := fs.marksOf(Table{Source: source, Stream: *entities}, key)
	if err != nil || m.deletedAt == "" {
		return err
	}
	rows := removal{table: name, where: m.deletedAt + " IS NOT NULL", marks: m}
	if keys != nil {
		rows.where += " AND " + key + " IN (SELECT +value FROM json_each(?))"
		rows.args = []any{string(keys)}
	}
	_, err = fs.remover.remove(rows)
	return err
}

// deletionTime is the SQL for `_deleted_at`, given a row's own word on it. One that is no time gives the time of arrival.
func deletionTime(value string) string {
	return fmt.Sprintf("iif(%s != '', coalesce(strftime('%%Y-%%m-%%dT%%H:%%M:%%fZ', %[1]s, 'auto'), ?%d), NULL)", value, asOfParameter)
}

// keptIfDeleted is the SQL for a column's new value, where a deletion keeps what it does not bring.
func keptIfDeleted(column string) string {
	return fmt.Sprintf("iif(excluded.%s IS NULL, excluded.%s, coalesce(excluded.%[2]s, %[2]s))", file.DeletedColumn, column)
}
