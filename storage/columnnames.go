package storage

import (
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

// ColumnNames gives the names that a table has for the fields, or will give them. The file need not exist.
func ColumnNames(path, table string, fields []row.Column) (names []string) {
	known := &file.Shape{Fields: map[string]file.Field{}, Taken: map[string]bool{}}
	if conn, err := file.OpenReadOnly(path); err == nil {
		if stored, err := file.ReadShape(conn, table); err == nil {
			known = stored
		}
		_ = conn.Close()
	}
	for _, c := range fields {
		f, found := known.Fields[c.Name]
		if !found && len(known.Order) >= MaxColumns {
			f.SQLName = file.ExtraColumn
		} else if !found {
			f = known.Add(c)
		}
		names = append(names, f.SQLName)
	}
	return names
}
