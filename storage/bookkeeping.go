package storage

import (
	"fmt"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// restoreBookkeeping makes again those of our own tables that were dropped or rebuilt.
func (e *Edits) restoreBookkeeping(version int) error {
	usable, err := file.UsableBookkeeping(e.conn, version)
	formats, _ := file.Bookkeeping()
	for i := 0; err == nil && i < len(formats[version]); i++ {
		if t := formats[version][i]; !usable[t.Name] {
			err = e.remake(t)
		}
	}
	return err
}

func (e *Edits) remake(t file.OwnTable) error {
	found, err := file.StructureOf(e.conn, t.Name)
	if err != nil {
		return err
	}
	if len(found.Columns) == 0 {
		e.notices.add(t.Name + " was dropped or renamed by hand, and is made again")
		return e.conn.Exec(t.SQL)
	}
	aside, err := moveAside(e.conn, t.Name)
	if err != nil {
		return err
	}
	e.notices.add(fmt.Sprintf("%s was altered by hand, and is made again; the old one is kept as %s", t.Name, aside))
	var names []string
	for _, c := range t.Columns {
		if !found.Has(c.Name) {
			return e.conn.Exec(t.SQL)
		}
		names = append(names, c.Name)
	}
	return e.conn.Exec(fmt.Sprintf("%s; INSERT OR IGNORE INTO %s SELECT %s FROM %s", t.SQL, t.Name, file.QuoteAll(names), sqltext.Quote(aside)))
}

func (e *Edits) restoreColumnNames(table string) error {
	return e.conn.Exec(`INSERT OR IGNORE INTO _columns (table_name, column_name, source_name, type)
		SELECT table_name, c.value ->> 'name', coalesce(c.value ->> 'field', ''), c.value ->> 'type'
		FROM _tables, json_each(layout, '$.columns') c WHERE table_name = ? AND c.value ->> 'type' IS NOT NULL`, table)
}
