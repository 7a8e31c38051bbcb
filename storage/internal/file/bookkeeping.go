package file

import (
	"errors"
	"sync"
)

// OwnTable is one of our bookkeeping tables as the migrations make it.
type OwnTable struct {
	Name, SQL string
	Structure
}

// Bookkeeping lists our own tables for each format, as running the migrations in memory gives them.
var Bookkeeping = sync.OnceValues(func() (formats [][]OwnTable, err error) {
	var s Conn
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.Open(":memory:"); err != nil {
		return nil, err
	}
	formats = make([][]OwnTable, len(Migrations)+1)
	for i, migration := range Migrations {
		var t OwnTable
		err = errors.Join(err, s.Exec(migration), s.Each("SELECT name, sql FROM sqlite_schema WHERE type = 'table'", nil, []any{&t.Name, &t.SQL}, func() (err error) {
			t.Structure, err = StructureOf(&s, t.Name)
			formats[i+1] = append(formats[i+1], t)
			return err
		}))
	}
	return formats, err
})

// UsableBookkeeping tells which of our own tables are there, with their columns and their key.
func UsableBookkeeping(conn *Conn, version int) (map[string]bool, error) {
	formats, err := Bookkeeping()
	if err != nil {
		return nil, err
	}
	usable := map[string]bool{}
	for _, t := range formats[version] {
		found, err := StructureOf(conn, t.Name)
		if err != nil {
			return nil, err
		}
		usable[t.Name] = SameNames(found.Key, t.Key) && !found.WithoutRowid && found.Lacking(t.Columns) == nil
	}
	return usable, nil
}
