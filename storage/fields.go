package storage

import (
	"slices"

	"tapdeck/sources"
)

// Readmit returns the fields that were kept out of a table's rows and are excluded no longer, and forgets that they were.
func (db *DB) Readmit(table string, excluded sources.Exclusion) (sources.Exclusion, error) {
	records, err := db.storedRecords("table_name = ?", table)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	r := records[table]
	readmitted := slices.DeleteFunc(slices.Clone(r.layout.Excluded), excluded.Has)
	if len(readmitted) == 0 {
		return nil, nil
	}
	r.layout.Excluded = slices.DeleteFunc(r.layout.Excluded, func(field string) bool { return !excluded.Has(field) })
	return readmitted, db.storeRecord(r)
}

// OriginalFields are those that a table was made with. Columns that were added later come after `_as_of`.
func (db *DB) OriginalFields(table string) (fields []string, err error) {
	records, err := db.storedRecords("table_name = ?", table)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	for _, c := range records[table].layout.Columns {
		if c.Name == asOfColumn {
			break
		} else if c.Field != "" {
			fields = append(fields, c.Field)
		}
	}
	return fields, nil
}
