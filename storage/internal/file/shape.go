package file

import (
	"slices"

	"tapdeck/internal/names"
	"tapdeck/sources/row"
	"tapdeck/storage/sqltext"
)

// The columns that tapdeck adds to the fields.
const (
	AsOfColumn    = "_as_of"
	SinceColumn   = "_since"
	DeletedColumn = "_deleted_at"
	MergedColumn  = "_merged_into"
	ExtraColumn   = "_extra"
)

// Shape is a table's columns as the file has them.
type Shape struct {
	// Fields are keyed by the API's spelling; order lists them as created.
	Fields map[string]Field
	Order  []Field
	// Taken holds every column's name, those that a user has added too.
	Taken map[string]bool
	Key   []string
	// Overflow are the fields seen in this run that went to `_extra`.
	Overflow map[string]bool
}

// Field is a column that holds one of the API's fields.
type Field struct {
	row.Column
	SQLName string
}

// SQLType avoids TIMESTAMP, BOOLEAN and JSON, by which drivers and SQLite would change values.
func SQLType(t row.Type) string {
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

// ReadShape gives a shape without fields if there is no such table.
func ReadShape(conn *Conn, name string) (*Shape, error) {
	shape := &Shape{Fields: map[string]Field{}, Taken: map[string]bool{}, Overflow: map[string]bool{}}
	key, err := KeyOf(conn, name)
	if err != nil {
		return nil, err
	}
	var f Field
	var isField bool
	err = conn.Each(`
		SELECT lower(i.name), coalesce(c.source_name, ''), coalesce(c.type, ''), c.type IS NOT NULL
		FROM pragma_table_info(?1, 'main') i LEFT JOIN _columns c ON c.table_name = ?1 AND c.column_name = lower(i.name) ORDER BY i.cid`,
		[]any{name}, []any{&f.SQLName, &f.Name, &f.Type, &isField}, func() error {
			shape.Taken[f.SQLName] = true
			if isField {
				shape.Fields[f.Name], shape.Order = f, append(shape.Order, f)
			}
			if isField && slices.Contains(key, f.SQLName) {
				shape.Key = append(shape.Key, f.Name)
			}
			return nil
		})
	return shape, err
}

// Has reports whether there is a column for it.
func (s *Shape) Has(field string) bool {
	_, has := s.Fields[field]
	return has
}

// Add names a new field's column. A name in use gets a suffix, which `_columns` then keeps for good.
func (s *Shape) Add(c row.Column) Field {
	name := names.SnakeCase(c.Name)
	if c.Name == row.DerivedKey {
		name = c.Name
	}
	f := Field{Column: c, SQLName: names.Claim(s.Taken, name)}
	s.Fields[c.Name], s.Order = f, append(s.Order, f)
	return f
}

// Names are the fields' columns, in order.
func (s *Shape) Names() []string {
	names := make([]string, len(s.Order))
	for i, f := range s.Order {
		names[i] = f.SQLName
	}
	return names
}

// Quoted is a field's column in SQL.
func (s *Shape) Quoted(field string) string { return sqltext.Quote(s.Fields[field].SQLName) }

// QuotedList is the fields' columns in SQL.
func (s *Shape) QuotedList(fields []string) string {
	columns := make([]string, len(fields))
	for i, name := range fields {
		columns[i] = s.Fields[name].SQLName
	}
	return QuoteAll(columns)
}

// RowidNames are free for the columns of a new table, but SQLite will not add one later. Our own SQL says _rowid_, which is no field's column.
var RowidNames = []string{"oid", "rowid"}
