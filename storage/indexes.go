package storage

import (
	"context"
	"errors"
	"fmt"
	"math"

	"tapdeck/storage/sqltext"
)

// Index adds the indexes on a table's time and join columns that it lacks. Sorting
// a loaded table once is far cheaper than keeping them up through its first load.
func (db *DB) Index(ctx context.Context, name string) error {
	return db.tx.write(func() error {
		t, err := db.tables.defined(name)
		if err != nil {
			return err
		}
		// SQLite sorts in pieces of the cache's size, and then holds a page of each. Small ones fit the processor's cache.
		kB := max(1536, int(math.Sqrt(float64(t.rows)))/2)
		defer db.tx.flusher.keepSyncing()()
		return errors.Join(db.conn.Exec(fmt.Sprint("PRAGMA cache_size = ", -kB)),
			db.schema.index(ctx, t, append([]string{t.Stream.TimeColumn}, t.Stream.Joins...)...),
			db.conn.Exec(usualCache))
	})
}

func (s *schema) index(ctx context.Context, t *table, fields ...string) error {
	for _, name := range fields {
		f, exists := t.shape.Fields[name]
		if !exists || name == "" || (len(t.Stream.Key) > 0 && name == t.Stream.Key[0]) {
			continue
		}
		// No table's name has two underscores in a row.
		index := sqltext.Quote(t.Name() + "__" + f.SQLName)
		if _, err := s.conn.SQL.ExecContext(ctx, fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (%s)", index, sqltext.Quote(t.Name()), sqltext.Quote(f.SQLName))); err != nil {
			return err
		}
	}
	return nil
}
