package storage

import (
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

// ColumnNames tells the names that a file's tables have for fields, or will give them.
type ColumnNames struct{ conn *file.Conn }

// OpenColumnNames takes a file that need not exist.
func OpenColumnNames(path string) ColumnNames {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return ColumnNames{}
	}
	return ColumnNames{conn}
}

// Close lets go of the file.
func (n ColumnNames) Close() {
	if n.conn != nil {
		_ = n.conn.Close()
	}
}

// Of gives the names in the order of the fields.
func (n ColumnNames) Of(table string, fields []row.Column) (names []string) {
	known := &file.Shape{Fields: map[string]file.Field{}, Taken: map[string]bool{}}
	if n.conn != nil {
		if stored, err := file.ReadShape(n.conn, table); err == nil {
			known = stored
		}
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
