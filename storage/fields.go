package storage

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

// Readmit returns the fields that were kept out of a table's rows and are excluded no longer, and forgets that they were.
func (db *DB) Readmit(table string, excluded sources.Exclusion) (sources.Exclusion, error) {
	records, err := file.StoredRecords(db.conn, "table_name = ?", table)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	r := records[table]
	readmitted := slices.DeleteFunc(slices.Clone(r.Layout.Excluded), excluded.Has)
	if len(readmitted) == 0 {
		return nil, nil
	}
	r.Layout.Excluded = slices.DeleteFunc(r.Layout.Excluded, func(field string) bool { return !excluded.Has(field) })
	return readmitted, db.storeRecord(r)
}

// OriginalFields are those that a table was made with. Columns that were added later come after `_as_of`.
func (db *DB) OriginalFields(table string) (fields []string, err error) {
	records, err := file.StoredRecords(db.conn, "table_name = ?", table)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	for _, c := range records[table].Layout.Columns {
		if c.Name == file.AsOfColumn {
			break
		} else if c.Field != "" {
			fields = append(fields, c.Field)
		}
	}
	return fields, nil
}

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
