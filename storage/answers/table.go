package answers

import (
	"io"
	"slices"

	"tapdeck/storage/query"
)

// Table is a result that is held whole.
type Table struct {
	Names []string
	Rows  [][]query.Value
	// Warnings are about what the query may not mean.
	Warnings []string
}

// Column returns the place of a column, or -1.
func (t Table) Column(name string) int { return slices.Index(t.Names, name) }

// Stream gives the rows to a writer.
func (t Table) Stream() query.Rows { return &tableRows{table: t} }

type tableRows struct {
	table Table
	next  int
}

func (r *tableRows) Columns() (columns []query.Column) {
	for _, name := range r.table.Names {
		columns = append(columns, query.Column{Name: name})
	}
	return columns
}

func (r *tableRows) Next() ([]query.Value, error) {
	if r.next == len(r.table.Rows) {
		return nil, io.EOF
	}
	r.next++
	return r.table.Rows[r.next-1], nil
}
