package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"

	"tapdeck/sources"
	"tapdeck/storage/internal/sqlite"
)

// Result is a query under way. It holds the file as of one moment, and so lets
// the WAL grow, until it is closed. It gives values as they are stored.
type Result struct {
	// SQL is the statement alone, without a semicolon. Tables are those that it reads, through views too.
	SQL    string
	Tables []string
	// Warnings are about what the statement may not mean.
	Warnings []string

	reader  *Reader
	ctx     context.Context
	cursor  *sqlite.Cursor
	columns []Column
	values  []Value
	end     error
}

// Query starts one statement that only reads. A Reader runs one at a time, so this closes the one before.
func (r *Reader) Query(ctx context.Context, query string) (*Result, error) {
	return r.query(ctx, query, nil, nil)
}

func (r *Reader) query(ctx context.Context, query string, params Params, zone *time.Location) (*Result, error) {
	if strings.ContainsRune(query, 0) {
		return nil, &QueryError{"the SQL holds a NUL character"}
	}
	if r.direct == nil {
		return nil, errClosed
	}
	r.result.Close()
	schema, err := r.schema()
	if err != nil {
		return nil, r.explain(err)
	}
	r.functions.Now = time.Now()
	r.functions.Zone = cmp.Or(zone, storedZone(&r.session), time.UTC)
	r.tables = nil
	statement, rest, err := r.direct.Prepare(query)
	if err != nil {
		return nil, r.advise(r.queryFailure(err), schema, query)
	}
	result := &Result{SQL: strings.TrimRight(query[:len(query)-len(rest)], "; \t\r\n"), Tables: slices.Clone(r.tables), reader: r, ctx: ctx}
	if err = r.checkStatement(statement, rest); err == nil {
		err = params.bind(statement, query)
	}
	if err == nil {
		err = result.review(schema, params, len(statement.Parameters()))
	}
	if err == nil {
		result.cursor, err = statement.Open(ctx)
	}
	if err != nil {
		statement.Close()
		return nil, err
	}
	result.columns = make([]Column, statement.Width())
	for i := range result.columns {
		result.columns[i].Name, result.columns[i].Declared = statement.Column(i)
	}
	r.result = result
	return result, nil
}

func (r *Result) review(s schema, params Params, parameters int) (err error) {
	if r.Tables, err = r.reader.tablesRead(s, r.SQL, parameters, r.Tables); err != nil {
		return r.reader.explain(err)
	}
	r.reader.functions.Layout = r.reader.widestTime(r.Tables)
	r.Warnings, err = r.reader.checkQuotes(s, r.SQL)
	r.Warnings = append(r.Warnings, r.reader.checkTimes(s, r.SQL, params)...)
	if err == nil {
		err = checkModelsZone(r, s)
	}
	return err
}

// widestTime is the layout for times that are to be compared with those of the tables: as text, 00.000Z comes before 00Z.
func (r *Reader) widestTime(tables []string) string {
	widest := sources.Time.Layout()
	for _, table := range tables {
		types, _ := column[sources.Type](&r.session, "SELECT DISTINCT type FROM _columns WHERE table_name = ? AND type GLOB 'time*'", table) // It may be any SQLite file.
		for _, t := range types {
			if len(t.Layout()) > len(widest) {
				widest = t.Layout()
			}
		}
	}
	return widest
}

// tryPrepare prepares a statement only to see whether it can be.
func (r *Reader) tryPrepare(query string) error {
	statement, _, err := r.direct.Prepare(query)
	statement.Close()
	return r.queryFailure(err)
}

func (r *Reader) checkStatement(statement *sqlite.Statement, rest string) error {
	switch {
	case statement == nil:
		return &QueryError{"there is no SQL statement to run"}
	case !statement.IsQuery():
		return errReadOnly
	}
	next, _, err := r.direct.Prepare(rest)
	if next.Close(); next != nil || err != nil {
		return &QueryError{"give one statement at a time"}
	}
	return nil
}

// queryFailure tells a mistake in the query from a fault of the file.
func (r *Reader) queryFailure(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code {
	case sqlite3.ErrAuth, sqlite3.ErrReadonly:
		return errReadOnly
	case sqlite3.ErrError, sqlite3.ErrTooBig, sqlite3.ErrMismatch:
		if failure.Message == "no such module: fts5" {
			return &QueryError{failure.Message + "; this tapdeck was built without it: use a release, or `go install -tags sqlite_fts5 .`"}
		}
		return &QueryError{failure.Message}
	default:
		return r.explain(failure.Unwrap())
	}
}

// Columns implements Rows.
func (r *Result) Columns() []Column { return r.columns }

// Next implements Rows.
func (r *Result) Next() ([]Value, error) {
	if r.end != nil {
		return nil, r.end
	}
	cells, text, err := r.cursor.Fetch()
	if r.end = r.ctx.Err(); r.end != nil {
		return nil, r.end
	}
	if r.end = r.reader.access.undisturbed(); r.end != nil {
		return nil, r.end
	}
	if r.end = r.reader.queryFailure(err); len(cells) == 0 {
		return nil, r.end
	}
	r.values = r.values[:0]
	for _, cell := range cells {
		kind, bits, bytes := cell.Value(text)
		r.values = append(r.values, Value{Kind(kind), bits, bytes})
	}
	return r.values, nil
}

// Close ends the query. The bytes of its values are gone afterwards. Closing again does nothing.
func (r *Result) Close() {
	if r == nil || r.cursor == nil {
		return
	}
	r.cursor.Close()
	r.cursor, r.end = nil, errClosed
}
