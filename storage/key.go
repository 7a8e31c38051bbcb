package storage

import (
	"fmt"
	"slices"

	"tapdeck/sources"
)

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
