package storage

import (
	"slices"

	"tapdeck/internal/names"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/sqlite"
)

const (
	// MaxColumns is how many fields get a column. SQLite stops at 2,000.
	MaxColumns = 1500

	asOfColumn    = "_as_of"
	deletedColumn = "_deleted_at"
	mergedColumn  = "_merged_into"
	extraColumn   = "_extra"
)

// rowidNames are free for the columns of a new table, but SQLite will not add one later. Our own SQL says _rowid_, which is no field's column.
var rowidNames = []string{"oid", "rowid"}

// table is a Table in use.
type table struct {
	Table
	rows, committedRows int64
	// used is set if the open transaction may have changed its rows.
	used bool
	// shape is nil until it is read from the file, and again after a rollback.
	shape *shape
	// loader is the latest, made from upsert.
	loader sqlite.Loader
	upsert upsert
}

// shape is a table's columns as the file has them.
type shape struct {
	// fields are keyed by the API's spelling; order lists them as created.
	fields map[string]field
	order  []field
	// taken holds every column's name, those that a user has added too.
	taken map[string]bool
	key   []string
	// overflow are the fields seen in this run that went to `_extra`.
	overflow map[string]bool
}

// field is a column that holds one of the API's fields.
type field struct {
	row.Column
	column string
}

// sqlType avoids TIMESTAMP, BOOLEAN and JSON, by which drivers and SQLite would change values.
func sqlType(t row.Type) string {
	switch t {
	case row.Any:
		return ""
	case row.Integer, row.Boolean:
		return "INTEGER"
	case row.Number:
		return "NUMERIC"
	default:
		return "TEXT"
	}
}

// readShape gives a shape without fields if there is no such table.
func (s *session) readShape(name string) (*shape, error) {
	shape := &shape{fields: map[string]field{}, taken: map[string]bool{}, overflow: map[string]bool{}}
	key, err := s.keyOf(name)
	if err != nil {
		return nil, err
	}
	var f field
	var isField bool
	err = s.each(`
		SELECT lower(i.name), coalesce(c.source_name, ''), coalesce(c.type, ''), c.type IS NOT NULL
		FROM pragma_table_info(?1) i LEFT JOIN _columns c ON c.table_name = ?1 AND c.column_name = lower(i.name) ORDER BY i.cid`,
		[]any{name}, []any{&f.column, &f.Name, &f.Type, &isField}, func() error {
			shape.taken[f.column] = true
			if isField {
				shape.fields[f.Name], shape.order = f, append(shape.order, f)
			}
			if isField && slices.Contains(key, f.column) {
				shape.key = append(shape.key, f.Name)
			}
			return nil
		})
	return shape, err
}

func (s *shape) has(field string) bool {
	_, has := s.fields[field]
	return has
}

// add names a new field's column. A name in use gets a suffix, which `_columns` then keeps for good.
func (s *shape) add(c row.Column) field {
	name := names.SnakeCase(c.Name)
	if c.Name == row.DerivedKey {
		name = c.Name
	}
	f := field{Column: c, column: names.Claim(s.taken, name)}
	s.fields[c.Name], s.order = f, append(s.order, f)
	return f
}

func (s *shape) names() []string {
	names := make([]string, len(s.order))
	for i, f := range s.order {
		names[i] = f.column
	}
	return names
}

func (s *shape) quoted(field string) string { return Quote(s.fields[field].column) }

func (s *shape) quotedList(fields []string) string {
	columns := make([]string, len(fields))
	for i, name := range fields {
		columns[i] = s.fields[name].column
	}
	return quotedNames(columns)
}
