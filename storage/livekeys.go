package storage

import "fmt"

// SampleKeys returns the keys of some live entities, spread evenly over a table with a key of one column.
// It returns none if the file or the table cannot be read.
func SampleKeys(path, table string, most int) []string {
	r, err := OpenReader(path)
	if err != nil {
		return nil
	}
	defer func() { _ = r.Close() }()
	key, _ := r.keyOf(table)
	if len(key) != 1 {
		return nil
	}
	keys, _ := column[string](&r.session, fmt.Sprintf(`WITH ends(low, high) AS (SELECT (SELECT min(_rowid_) FROM %[1]s), (SELECT max(_rowid_) FROM %[1]s)),
		steps(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM steps WHERE n < ?1)
		SELECT DISTINCT (SELECT CAST(t.%[2]s AS TEXT) FROM %[1]s t
			WHERE t._rowid_ >= ends.low + (ends.high - ends.low) * steps.n / ?1 AND t.%[3]s IS NULL ORDER BY t._rowid_ LIMIT 1) AS found
		FROM ends, steps WHERE found IS NOT NULL`, Quote(table), Quote(key[0]), deletedColumn), most-1)
	return keys
}
