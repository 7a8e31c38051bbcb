package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// ownTable is one of our bookkeeping tables as the migrations make it.
type ownTable struct {
	name, sql string
	structure
}

// bookkeeping lists our own tables for each format, as running the migrations in memory gives them.
var bookkeeping = sync.OnceValues(func() (formats [][]ownTable, err error) {
	var s session
	defer func() { err = errors.Join(err, s.disconnect()) }()
	if err := s.open(":memory:"); err != nil {
		return nil, err
	}
	formats = make([][]ownTable, len(migrations)+1)
	for i, migration := range migrations {
		var t ownTable
		err = errors.Join(err, s.exec(migration), s.each("SELECT name, sql FROM sqlite_schema WHERE type = 'table'", nil, []any{&t.name, &t.sql}, func() (err error) {
			t.structure, err = s.structureOf(t.name)
			formats[i+1] = append(formats[i+1], t)
			return err
		}))
	}
	return formats, err
})

// usableBookkeeping tells which of our own tables are there, with their columns and their key.
func (s *session) usableBookkeeping(version int) (map[string]bool, error) {
	formats, err := bookkeeping()
	if err != nil {
		return nil, err
	}
	usable := map[string]bool{}
	for _, t := range formats[version] {
		found, err := s.structureOf(t.name)
		if err != nil {
			return nil, err
		}
		usable[t.name] = sameNames(found.key, t.key) && !found.withoutRowid && !slices.ContainsFunc(t.columns, func(c layoutColumn) bool { return !found.has(c.Name) })
	}
	return usable, nil
}

// restoreBookkeeping makes again those of our own tables that were dropped or rebuilt.
func (db *DB) restoreBookkeeping(version int) error {
	usable, err := db.usableBookkeeping(version)
	formats, _ := bookkeeping()
	for i := 0; err == nil && i < len(formats[version]); i++ {
		if t := formats[version][i]; !usable[t.name] {
			err = db.remake(t)
		}
	}
	return err
}

func (db *DB) remake(t ownTable) error {
	found, err := db.structureOf(t.name)
	if err != nil {
		return err
	}
	if len(found.columns) == 0 {
		db.notices = append(db.notices, t.name+" was dropped or renamed by hand, and is made again")
		return db.exec(t.sql)
	}
	aside, err := db.moveAside(t.name)
	if err != nil {
		return err
	}
	db.notices = append(db.notices, fmt.Sprintf("%s was altered by hand, and is made again; the old one is kept as %s", t.name, aside))
	var names []string
	for _, c := range t.columns {
		if !found.has(c.Name) {
			return db.exec(t.sql)
		}
		names = append(names, c.Name)
	}
	return db.exec(fmt.Sprintf("%s; INSERT OR IGNORE INTO %s SELECT %s FROM %s", t.sql, t.name, quotedNames(names), Quote(aside)))
}

func (db *DB) restoreColumnNames(table string) error {
	return db.exec(`INSERT OR IGNORE INTO _columns (table_name, column_name, source_name, type)
		SELECT table_name, c.value ->> 'name', coalesce(c.value ->> 'field', ''), c.value ->> 'type'
		FROM _tables, json_each(layout, '$.columns') c WHERE table_name = ? AND c.value ->> 'type' IS NOT NULL`, table)
}

func quotedNames(columns []string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}
