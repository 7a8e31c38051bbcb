package answers

import (
	"context"
	"time"

	"tapdeck/internal/period"
	"tapdeck/storage/query"
)

// File is a database to take answers from.
type File struct {
	Path string
	// Now decides whether a period is still running.
	Now time.Time
}

// maxRows bounds what is held in memory.
const maxRows = 1_000_000

// Run gives a query's rows for one period, and how much of that the file has.
func (f File) Run(ctx context.Context, sql string, params query.Params, p period.Period) (t Table, c Coverage, err error) {
	request := query.Request{SQL: sql, Params: params.During(p.Range), Zone: p.Zone}
	err = query.Read(ctx, f.Path, request, func(result *query.Result) error {
		t.Warnings, c = result.Warnings, coverageOf(result, p, f.Now)
		for _, column := range result.Columns() {
			t.Names = append(t.Names, column.Name)
		}
		return query.EachRow(result, func(row []query.Value) error {
			if len(t.Rows) == maxRows {
				return &query.Error{Message: "the answer has over a million rows; choose a shorter period"}
			}
			t.Rows = append(t.Rows, query.Keep(row))
			return nil
		})
	})
	return t, c, err
}
