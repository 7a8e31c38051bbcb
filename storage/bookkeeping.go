package storage

import (
	"fmt"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// restoreBookkeeping makes again those of our own tables that were dropped or rebuilt.
func (db *DB) restoreBookkeeping(version int) error {
	usable, err := file.UsableBookkeeping(db.conn, version)
	formats, _ := file.Bookkeeping()
	for i := 0; err == nil && i < len(formats[version]); i++ {
		if t := formats[version][i]; !usable[t.Name] {
			err = db.remake(t)
		}
	}
	return err
}

func (db *DB) remake(t file.OwnTable) error {
	found, err := file.StructureOf(db.conn, t.Name)
	if err != nil {
		return err
	}
	if len(found.Columns) == 0 {
		db.notices = append(db.notices, t.Name+" was dropped or renamed by hand, and is made again")
		return db.conn.Exec(t.SQL)
	}
	aside, err := db.moveAside(t.Name)
	if err != nil {
		return err
	}
	db.notices = append(db.notices, fmt.Sprintf("%s was altered by hand, and is made again; the old one is kept as %s", t.Name, aside))
	var names []string
	for _, c := range t.Columns {
		if !found.Has(c.Name) {
			return db.conn.Exec(t.SQL)
		}
		names = append(names, c.Name)
	}
	return db.conn.Exec(fmt.Sprintf("%s; INSERT OR IGNORE INTO %s SELECT %s FROM %s", t.SQL, t.Name, file.QuoteAll(names), sqltext.Quote(aside)))
}

func (db *DB) restoreColumnNames(table string) error {
	return db.conn.Exec(`INSERT OR IGNORE INTO _columns (table_name, column_name, source_name, type)
		SELECT table_name, c.value ->> 'name', coalesce(c.value ->> 'field', ''), c.value ->> 'type'
		FROM _tables, json_each(layout, '$.columns') c WHERE table_name = ? AND c.value ->> 'type' IS NOT NULL`, table)
}
