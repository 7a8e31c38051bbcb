package storage

import (
	"fmt"
	"slices"

	"tapdeck/internal/problem"
)

// checkKey refuses a key under which rows that differ could overwrite each other. A table without one loses nothing, so it stays as it is.
func (db *DB) checkKey(t *table) error {
	if t.Stream.KeyUnknown && len(t.shape.Key) > 0 {
		db.notices = append(db.notices, fmt.Sprintf("the source has not declared a key for %s, so it goes by the table's, %q: a row replaces any with the same key", t.Name(), t.shape.Key))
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
		What: fmt.Sprintf("the key of %s in %s is %q, but the source now declares %s", t.Name(), db.conn.Path, have, declared),
		Next: "give the source another name, so that it fills a new table",
	}
}
