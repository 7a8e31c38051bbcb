package storage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// EndOfTime closes a window that has no end.
var EndOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Excerpt is some of a table's live rows and columns. Each field that is set narrows it.
type Excerpt struct {
	Table   Table
	Window  span.Range
	Only    row.Match
	Without sources.Prefixed
	// Since leaves out the rows that were last read before it.
	Since  time.Time
	Fields []row.Column
}

// SQL is the query that gives the excerpt from a file, in order of time if it has a window.
func (x Excerpt) SQL(path string) (string, error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	s, err := file.ReadShape(conn, x.Table.Name())
	if err != nil {
		return "", err
	}
	t, timeField := &table{Table: x.Table, shape: s}, x.Table.Stream.TimeColumn
	if !x.Window.Empty() && s.Fields[timeField].Type.Layout() == "" {
		return "", fmt.Errorf("%s has no column of times, so dates cannot narrow it", x.Table.Name())
	}
	var columns []string
	spills := x.Fields == nil
	for _, f := range s.Order {
		if x.has(f.Name) {
			columns = append(columns, sqltext.Quote(f.SQLName))
		}
	}
	spills = spills || slices.ContainsFunc(x.Fields, func(c row.Column) bool { return !s.Has(c.Name) })
	if spills && s.Taken[file.ExtraColumn] {
		columns = append(columns, file.ExtraColumn)
	}
	condition := x.picks(t)
	if !x.Window.Empty() {
		condition += " ORDER BY " + s.Quoted(timeField)
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(columns, ", "), sqltext.Quote(x.Table.Name()), condition), nil
}

// has reports whether a field is among the excerpt's.
func (x Excerpt) has(field string) bool {
	return !x.Table.Exclude.Has(field) && (x.Fields == nil || slices.ContainsFunc(x.Fields, func(c row.Column) bool { return c.Name == field }))
}

// picks is the condition for the excerpt's rows.
func (x Excerpt) picks(t *table) string {
	condition := t.liveIn(row.Scope{Window: x.Window, Only: x.Only})
	if x.Without.Column != "" {
		condition += fmt.Sprintf(" AND instr(%s, %s) != 1", t.asText(x.Without.Column), file.Literal(x.Without.Prefix))
	}
	if !x.Since.IsZero() {
		condition += fmt.Sprintf(" AND %s >= %s", file.AsOfColumn, file.Literal(millis(x.Since)))
	}
	return condition
}
