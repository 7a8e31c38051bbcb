package models

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// liveAndDeleted has the table and then, if it has versions, a subquery of the rows that were deleted and have not returned.
func liveAndDeleted(conn *file.Conn, table string, shape *file.Shape) ([]string, error) {
	live := sqltext.Quote(table)
	versions, err := file.VersionsOf(conn, table)
	if versions == "" || len(shape.Key) == 0 {
		return []string{live}, err
	}
	var sameKey []string
	for _, field := range shape.Key {
		sameKey = append(sameKey, fmt.Sprintf("other.%s = gone.%[1]s", shape.Quoted(field)))
	}
	return []string{live, fmt.Sprintf(`(SELECT * FROM %s gone WHERE gone._deleted_at IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM %s other WHERE %s)
    AND NOT EXISTS (SELECT 1 FROM %[1]s other WHERE %[3]s AND other._valid_to > gone._valid_to))`,
		sqltext.Quote(versions), live, strings.Join(sameKey, " AND "))}, nil
}

// withDeleted has one row for each key, live or deleted, with those of the fields that the table has.
func withDeleted(conn *file.Conn, table string, shape *file.Shape, fields []string) (string, error) {
	parts, err := liveAndDeleted(conn, table, shape)
	if len(parts) == 1 {
		return parts[0], err
	}
	fields = slices.DeleteFunc(slices.Concat(shape.Key, fields), func(field string) bool { return !shape.Has(field) })
	return fmt.Sprintf("(SELECT %s FROM %s UNION ALL SELECT %[1]s FROM %[3]s)", shape.QuotedList(fields), parts[0], parts[1]), nil
}
