package storage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/sqltext"
)

// Page returns some fields of the next live rows, as text.
func (s *StoredRows) Page(of Table, page sources.HeldPage) (rows [][]string, err error) {
	t, err := s.asItStands(of, append(slices.Clone(page.Fields), page.Time)...)
	if err != nil {
		return nil, err
	} else if t == nil {
		return nil, &problem.Problem{What: of.Name() + " has lost a column that another stream is looked up by", Next: "sync again"}
	}
	values := make([]string, len(page.Fields))
	var columns []string
	var targets, args []any
	for i, field := range page.Fields {
		columns, targets = append(columns, "coalesce(CAST("+t.shape.Quoted(field)+" AS TEXT), '')"), append(targets, &values[i])
	}
	key, where := t.shape.Quoted(page.Fields[0]), t.liveIn(row.Scope{})
	if page.After != "" {
		where, args = where+" AND "+key+" > ?", append(args, page.After)
	}
	if page.Time != "" {
		where += fmt.Sprintf(" AND (%[1]s IS NULL OR (%[1]s >= ? AND %[1]s < ?))", t.shape.Quoted(page.Time))
		args = append(args, page.Window.From.UTC().Format(time.RFC3339), page.Window.To.UTC().Format(time.RFC3339))
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d", strings.Join(columns, ", "), sqltext.Quote(t.Name()), where, key, page.Most)
	err = s.conn.Each(query, args, targets, func() error {
		rows = append(rows, slices.Clone(values))
		return nil
	})
	return rows, s.conn.Explain(err)
}
