package file

import (
	"fmt"
	"maps"
	"slices"

	"tapdeck/storage/sqltext"
)

// Until format 3 a deleted row stayed in its table, with a mark in `_deleted_at`.

// IsMarked is the condition for such a row.
const IsMarked = DeletedColumn + " IS NOT NULL"

// The times between which a marked row held, as SQL. A mark that is no time, or lies far ahead, gives an empty range.
const (
	MarkedFrom = "coalesce(" + AsOfColumn + ", '1970-01-01T00:00:00.000Z')"
	MarkedTo   = "max(" + MarkedFrom + ", coalesce(iif(" + DeletedColumn + " < date('now', '+1 month'), strftime('%Y-%m-%dT%H:%M:%fZ', " + DeletedColumn + "), NULL), ''))"
)

// MarkedTable is a table of an old file that may have marked rows.
type MarkedTable struct {
	Structure
	// Versions is the name that its versions will get, or "" if it has no key.
	Name, Versions string
}

// MarkedTables finds none in a file of a later format, or of another program. It reads no rows.
func MarkedTables(conn *Conn) (tables []MarkedTable, err error) {
	version, _ := conn.FormatVersion()
	if version < 1 || version > 2 {
		return nil, nil
	}
	usable, err := UsableBookkeeping(conn, version)
	if err != nil {
		return nil, err
	}
	claimed, err := ClaimedTables(conn, usable)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(claimed)) {
		t := MarkedTable{Name: name}
		if t.Structure, err = StructureOf(conn, name); err != nil {
			return nil, err
		}
		if !t.Has(DeletedColumn) || !t.Has(AsOfColumn) {
			continue
		}
		if len(t.Key) > 0 {
			if t.Versions, err = FreeVersionsName(conn, name); err != nil {
				return nil, err
			}
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// CountMarked counts the rows that are no longer live.
func (t MarkedTable) CountMarked(conn *Conn) (int64, error) {
	return Scalar[int64](conn, fmt.Sprintf("SELECT count(*) FROM main.%s WHERE %s", sqltext.Quote(t.Name), IsMarked))
}
