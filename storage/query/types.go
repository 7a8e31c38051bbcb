package query

import (
	"fmt"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/functions"
	"tapdeck/storage/sqltext"
)

// declaredTypes are what the declarations in a user's table say beyond SQLite's own kinds.
var declaredTypes = map[string]row.Type{
	"BOOLEAN": row.Boolean, "BOOL": row.Boolean, "DATE": row.Date, "DATETIME": row.Time, "TIMESTAMP": row.Time,
}

// Types gives the type of each column that comes straight from a table, under any name and through views.
// The others get "". Call it before Next.
//
// SQLite tells a result column's declaration but not its table. So the statement is prepared
// once more, on empty tables whose declarations are the types.
func (r *Result) Types() ([]row.Type, error) {
	if r.cursor == nil {
		return nil, errClosed
	}
	all, err := r.reader.schema()
	if err != nil {
		return nil, r.reader.conn.Explain(err)
	}
	var twin file.Conn
	defer func() { _ = twin.Close() }()
	if err := twin.Open(":memory:"); err != nil {
		return nil, err
	}
	if _, err := functions.Add(twin.Direct); err != nil {
		return nil, err
	}
	for _, d := range all.namedIn(r.SQL) {
		// A name may occur without being read, and be that of a broken view.
		if create, err := r.reader.twinOf(d); err == nil {
			_ = twin.Exec(create)
		}
	}
	// A statement that needs more than plain tables, such as a full-text search, has no twin.
	statement, _, _ := twin.Direct.Prepare(r.SQL)
	defer statement.Close()
	types := make([]row.Type, len(r.columns))
	for i, c := range r.columns {
		types[i] = declaredTypes[strings.ToUpper(c.Declared)]
		if statement != nil && statement.Width() == len(types) {
			_, declared := statement.Column(i)
			if name, marked := strings.CutPrefix(declared, twinMark); marked {
				types[i] = row.Type(name)
			}
		}
	}
	return types, nil
}

const twinMark = "is_"

func (r *Reader) twinOf(d definition) (string, error) {
	if d.query != "" {
		return file.Scalar[string](r.conn, "SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = ?", d.name)
	}
	names, err := file.Column[string](r.conn, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1", d.name)
	types := r.typesOf(d.name)
	for i, name := range names {
		names[i] = sqltext.Quote(name)
		if types[strings.ToLower(name)] != "" {
			names[i] += " " + sqltext.Quote(twinMark+string(types[strings.ToLower(name)]))
		}
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", sqltext.Quote(d.name), strings.Join(names, ", ")), err
}

// typesOf goes by column name. Another program's file has no `_columns`, and so no types.
func (r *Reader) typesOf(table string) map[string]row.Type {
	types := map[string]row.Type{}
	fields, _ := file.FieldsOf(r.conn, file.Versioned(r.conn, table))
	for _, f := range fields {
		types[f.Name] = row.Type(*f.Type)
	}
	if len(fields) > 0 {
		types[file.AsOfColumn], types[file.DeletedColumn] = row.TimeMicros, row.TimeMicros
		for _, name := range []string{file.SinceColumn, file.ValidFromColumn, file.ValidToColumn} {
			types[name] = row.TimeMillis
		}
	}
	return types
}
