package storage

import (
	"fmt"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/functions"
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
	file, err := r.reader.schema()
	if err != nil {
		return nil, r.reader.explain(err)
	}
	var twin session
	defer func() { _ = twin.disconnect() }()
	if err := twin.open(":memory:"); err != nil {
		return nil, err
	}
	if _, err := functions.Add(twin.direct); err != nil {
		return nil, err
	}
	for _, d := range file.namedIn(r.SQL) {
		// A name may occur without being read, and be that of a broken view.
		if create, err := r.reader.twinOf(d); err == nil {
			_ = twin.exec(create)
		}
	}
	// A statement that needs more than plain tables, such as a full-text search, has no twin.
	statement, _, _ := twin.direct.Prepare(r.SQL)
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
		return scalar[string](&r.session, "SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = ?", d.name)
	}
	names, err := column[string](&r.session, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1", d.name)
	types := r.typesOf(d.name)
	for i, name := range names {
		names[i] = Quote(name)
		if types[strings.ToLower(name)] != "" {
			names[i] += " " + Quote(twinMark+string(types[strings.ToLower(name)]))
		}
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", Quote(d.name), strings.Join(names, ", ")), err
}

// typesOf goes by column name. Another program's file has no `_columns`, and so no types.
func (r *Reader) typesOf(table string) map[string]row.Type {
	types := map[string]row.Type{}
	fields, _ := r.fieldsOf(table)
	for _, f := range fields {
		types[f.Name] = row.Type(*f.Type)
	}
	if len(fields) > 0 {
		types[asOfColumn], types[deletedColumn] = row.TimeMicros, row.TimeMicros
	}
	return types
}
