package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Relation is a table or a view.
type Relation struct {
	Name   string
	IsView bool
	// HasRowids is false for a view, and for a user's table WITHOUT ROWID.
	HasRowids bool
	Columns   []Column
}

// Catalog lists the file's tables and views by name, tapdeck's own last.
func Catalog(path string) (relations []Relation, err error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	var next Relation
	relations, err = file.Collect(r.conn, &next, `SELECT name, type = 'view', type = 'table' AND NOT wr FROM pragma_table_list
		WHERE schema = 'main' AND name NOT GLOB 'sqlite_*' ORDER BY name GLOB '_*', name`, nil, &next.Name, &next.IsView, &next.HasRowids)
	for _, name := range r.comingVersions() {
		at := slices.IndexFunc(relations, func(other Relation) bool { return other.Name > name || strings.HasPrefix(other.Name, "_") })
		relations = slices.Insert(relations, max(at, 0), Relation{Name: name})
	}
	for i := range relations {
		relations[i].HasRowids = relations[i].HasRowids && !r.isShadowed(relations[i].Name)
		var c Column
		// A user's view may be broken; browsing it will say how.
		relations[i].Columns, _ = file.Collect(r.conn, &c, "SELECT name, type FROM pragma_table_info(?)", []any{relations[i].Name}, &c.Name, &c.Declared)
	}
	return relations, r.conn.Explain(err)
}

// Count counts the rows of a table or view.
func Count(ctx context.Context, path, name string) (rows int64, err error) {
	page, err := readPage(ctx, path, Request{SQL: "SELECT count(*) FROM " + sqltext.Quote(name)}, 0, 1)
	if err != nil {
		return 0, err
	}
	return page.Rows[0][0].Int(), nil
}

// Profile sums up one column of a result.
type Profile struct {
	Rows, Nulls, Distinct int64
	Least, Greatest       Value
	// Top are the commonest values, commonest first.
	Top []Frequency
}

// Frequency is how many rows have a value.
type Frequency struct {
	Value Value
	Rows  int64
}

// ProfileColumn reads the whole result, in flat memory.
func ProfileColumn(ctx context.Context, path string, request Request, column int) (p Profile, err error) {
	err = Read(ctx, path, request, func(r *Result) error {
		if strings.HasPrefix(strings.ToUpper(strings.TrimSpace(r.SQL)), "PRAGMA") {
			return &Error{"only a SELECT can be summed up; try SELECT * FROM pragma_…"}
		}
		// The columns get new names, because theirs may repeat.
		names := make([]string, len(r.Columns()))
		for i := range names {
			names[i] = fmt.Sprint("c", i)
		}
		request.SQL = fmt.Sprintf("WITH _profiled (%s) AS (%s\n) SELECT c%d, count(*) FROM _profiled GROUP BY 1 ORDER BY 1", strings.Join(names, ", "), r.SQL, column)
		return nil
	})
	if err != nil {
		return p, err
	}
	err = Read(ctx, path, request, func(r *Result) error {
		return EachRow(r, func(row []Value) error {
			p.add(Frequency{Keep(row)[0], row[1].Int()})
			return nil
		})
	})
	return p, err
}

// add takes the groups in order of value.
func (p *Profile) add(f Frequency) {
	const topValues = 10
	p.Rows += f.Rows
	if f.Value.Kind == Null {
		p.Nulls = f.Rows
		return
	}
	p.Distinct++
	if p.Distinct == 1 {
		p.Least = f.Value
	}
	p.Greatest = f.Value
	place := len(p.Top)
	for place > 0 && p.Top[place-1].Rows < f.Rows {
		place--
	}
	p.Top = slices.Insert(p.Top, place, f)
	p.Top = p.Top[:min(len(p.Top), topValues)]
}
