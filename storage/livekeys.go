package storage

import (
	"fmt"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// SampleKeys returns the keys of some live entities, picked at random from a table with a key of one column.
// It returns none if the file or the table cannot be read.
func SampleKeys(path, table string, most int) []string {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return nil
	}
	defer func() { _ = conn.Close() }()
	key, _ := file.KeyOf(conn, table)
	if len(key) != 1 {
		return nil
	}
	// The inner query reads only an index.
	keys, _ := file.Column[string](conn, fmt.Sprintf(`SELECT CAST(%[2]s AS TEXT) FROM %[1]s
		WHERE _rowid_ IN (SELECT _rowid_ FROM %[1]s ORDER BY random() LIMIT ?) AND %[3]s IS NULL`, sqltext.Quote(table), sqltext.Quote(key[0]), file.DeletedColumn), most)
	return keys
}
