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
	conn     *file.Conn
	tables   *openTables
	versions *Versions
	remover  *remover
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

// apply follows a batch of a feed, whose entities this run may not have defined.
func (fs *feeds) apply(feed *table, by *sources.Tombstones, batch *row.Batch) error {
	of := Table{Source: feed.Source, Stream: *feed.Deletes}
	keys := keysIn(batch, by.KeyColumn)
	r, err := file.RecordOf(fs.conn, of.Name())
	if r == nil || keys == nil || r.Layout.KeyUnknown || fs.tables.edited[of.Name()] != "" {
		return err
	}
	stored, err := fs.tables.stored(of.Name())
	if err != nil || !stored.shape.Has(of.Stream.Key[0]) {
		return err
	}
	if err := fs.removeGone(&table{Table: of, shape: stored.shape}, keys, removal{at: batch.AsOf}); err != nil {
		return err
	}
	// A deletion that is on record may turn out to be a merge, and a survivor may be merged in its turn.
	h, err := fs.versions.of(of.Name())
	if h == nil || err != nil {
		return err
	}
	key := "e." + stored.shape.Quoted(of.Stream.Key[0])
	m, err := fs.marksOf(of, key)
	if err != nil || m.deletedAt == "" {
		return err
	}
	return fs.conn.Exec(fmt.Sprintf("UPDATE %s AS e SET %s = coalesce(%s, %[2]s), %[4]s = coalesce(%s, %[4]s) WHERE %[6]s IN (SELECT +value FROM json_each(?)) AND %[2]s IS NOT NULL",
		sqltext.Quote(h.Versions), file.DeletedColumn, m.deletedAt, file.MergedColumn, orNull(m.mergedInto), key), string(keys))
}

// removeGone removes the entities that the feeds name: all of them, or those whose keys are in the JSON array.
// how has the removal's time, and whether the rows have only just arrived.
func (fs *feeds) removeGone(t *table, keys []byte, how removal) (err error) {
	if len(t.Stream.Key) == 0 {
		return nil
	}
	key := "e." + t.shape.Quoted(t.Stream.Key[0])
	if how.marks, err = fs.marksOf(t.Table, key); err != nil || how.marks.deletedAt == "" {
		return err
	}
	how.table, how.reason, how.where = t.Name(), deleted, how.marks.deletedAt+" IS NOT NULL"
	if keys != nil {
		how.where, how.args = key+" IN (SELECT +value FROM json_each(?)) AND "+how.where, []any{string(keys)}
	}
	_, err = fs.remover.remove(how)
	return err
}
