package models

import (
	"fmt"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// lastKnown looks up one field by key. It names fewer tables than withDeleted, and SQLite allows a statement only a thousand.
func lastKnown(conn *file.Conn, table string, shape *file.Shape, field, key string) (string, error) {
	if !shape.Has(field) || len(shape.Key) == 0 {
		return "NULL", nil
	}
	lookUp := func(table string) string {
		return fmt.Sprintf("SELECT known.%s FROM %s known WHERE known.%s = %s", shape.Quoted(field), sqltext.Quote(table), shape.Quoted(shape.Key[0]), key)
	}
	versions, err := file.VersionsOf(conn, table)
	if versions == "" {
		return "(" + lookUp(table) + ")", err
	}
	return fmt.Sprintf("coalesce((%s),\n    (%s AND known._deleted_at IS NOT NULL ORDER BY known._valid_to DESC LIMIT 1))", lookUp(table), lookUp(versions)), nil
}
