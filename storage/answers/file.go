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
	// AsOf is as in query.Request.
	AsOf time.Time
}

// maxRows bounds what is held in memory.
const maxRows = 1_000_000

var errTooManyRows = &query.Error{Message: "the answer has over a million rows; choose a shorter period"}

// Run gives a query's rows for one period, and how much of that the file has.
func (f File) Run(ctx context.Context, sql string, params query.Params, p period.Period) (Table, Coverage, error) {
	r, err := f.open(Read("", "", sql), params)
	if err != nil {
		return Table{}, Coverage{}, err
	}
	defer r.close()
	t, err := r.run(ctx, sql, p)
	return t, r.fetched.coverage(p, f.Now), err
}

// runner runs one answer's queries on one connection.
type runner struct {
	File
	reader *query.Reader
	answer Answer
	params query.Params
	// fetched is as the first query found it, so that nothing counts as whole that came later.
	fetched fetched
	began   bool
}

func (f File) open(a Answer, params query.Params) (*runner, error) {
	reader, err := query.OpenReader(f.Path)
	return &runner{File: f, reader: reader, answer: a, params: params}, err
}

func (r *runner) close() { _ = r.reader.Close() }

func (r *runner) run(ctx context.Context, sql string, p period.Period) (t Table, err error) {
	request := query.Request{SQL: sql, Params: r.params, Zone: p.Zone, AsOf: r.AsOf}
	if !p.Empty() {
		request.Params = r.params.During(p.Range)
	}
	result, err := r.reader.Run(ctx, request)
	if err != nil {
		return t, err
	}
	defer result.Close()
	if !r.began {
		r.fetched, r.began = fetchedFor(r.answer, result), true
	}
	t.Warnings = result.Warnings
	for _, column := range result.Columns() {
		t.Names = append(t.Names, column.Name)
	}
	err = query.EachRow(result, func(row []query.Value) error {
		if len(t.Rows) == maxRows {
			return errTooManyRows
		}
		t.Rows = append(t.Rows, query.Keep(row))
		return nil
	})
	return t, err
}
