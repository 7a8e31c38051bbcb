package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// EndOfTime closes a window that has no end.
var EndOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Excerpt is some of a table's live rows and columns. Each field that is set narrows it, but for the last two.
type Excerpt struct {
	Table   Table
	Window  span.Range
	Only    row.Match
	Without sources.Prefixed
	// Since leaves out the rows that were last read before it.
	Since  time.Time
	Fields []row.Column
	// Emails and View add columns to its SQL: the lead's address, and the members of the view's JSON.
	Emails *LeadEmails
	View   *sources.View
}

// open gives a connection that the caller closes.
func (x Excerpt) open(path string) (*file.Conn, *table, error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return nil, nil, err
	}
	s, err := file.ReadShape(conn, x.Table.Name())
	if err == nil && !x.Window.Empty() && s.Fields[x.Table.Stream.TimeColumn].Type.Layout() == "" {
		err = fmt.Errorf("%s has no column of times, so dates cannot narrow it", x.Table.Name())
	}
	if err != nil {
		return nil, nil, errors.Join(err, conn.Close())
	}
	return conn, &table{Table: x.Table, shape: s}, nil
}

// SQL is the query that gives the excerpt from a file, in order of time if it has a window.
func (x Excerpt) SQL(path string) (string, error) {
	conn, t, err := x.open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	s := t.shape
	var columns []string
	for _, f := range s.Order {
		if x.has(f.Name) {
			columns = append(columns, sqltext.Quote(f.SQLName))
		}
	}
	spills := x.Fields == nil || slices.ContainsFunc(x.Fields, func(c row.Column) bool { return !s.Has(c.Name) })
	if spills && s.Taken[file.ExtraColumn] {
		columns = append(columns, file.ExtraColumn)
	}
	add := func(expression, name string) {
		columns = append(columns, expression+" AS "+sqltext.Quote(names.Claim(s.Taken, name)))
	}
	var email, with, join string
	if x.Emails != nil {
		if email, with, join, err = x.Emails.column(conn, s); err != nil {
			return "", err
		}
		add(email, "email")
	}
	if x.View != nil && x.has(x.View.JSON) {
		fields := x.Table.Exclude.Without(x.View.Fields)
		for _, f := range fields[:min(len(fields), MaxColumns)] {
			add(typed(member(objectIn(t, x.View.JSON), f.Name), f.Type), names.SnakeCase(f.Name))
		}
	}
	condition := x.picks(t)
	if !x.Window.Empty() {
		condition += " ORDER BY " + s.Quoted(x.Table.Stream.TimeColumn)
	}
	return fmt.Sprintf("%sSELECT %s FROM %s t%s WHERE %s", with, strings.Join(columns, ", "), sqltext.Quote(x.Table.Name()), join, condition), nil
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
