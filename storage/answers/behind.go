package answers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/period"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
)

// Behind gives what lies behind a row of a section's table, as the answer's rows: query has it, up to so many rows.
func (f File) Behind(ctx context.Context, s Section, row []query.Value, most int) (Table, error) {
	sql, p := withKeys(s, row), s.Period
	if !takesPeriod(sql) {
		p = period.Period{Zone: p.Zone}
	}
	t, _, err := f.Run(ctx, fmt.Sprintf("SELECT * FROM (%s\n) LIMIT %d", strings.TrimRight(sql, "; "), most), nil, p)
	return t, err
}

// withKeys spells the row's values in place of the parameters, since Params has no null and takes '42' for 42.
func withKeys(s Section, row []query.Value) string {
	sql := s.Rows
	for _, t := range slices.Backward(sqltext.Code(sql)) {
		if at := s.Table.Column(t.Source[1:]); at >= 0 && strings.ContainsAny(t.Source[:1], ":@$") && !periodWord.MatchString(t.Source) {
			sql = sql[:t.Start] + literal(row[at]) + sql[t.End:]
		}
	}
	return sql
}

func literal(v query.Value) string {
	switch {
	case v.IsNumber():
		return "(" + v.String() + ")"
	case v.Kind == query.Text:
		return file.Literal(string(v.Bytes))
	case v.Kind == query.Blob:
		return fmt.Sprintf("x'%x'", v.Bytes)
	default:
		return "NULL"
	}
}
