package query

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"

	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

// Result is a query under way. It holds the file as of one moment, and so lets
// the WAL grow, until it is closed. It gives values as they are stored.
type Result struct {
	// SQL is the statement alone, without a semicolon. Tables are those that it reads, through views too.
	SQL    string
	Tables []string
	// Warnings are about what the statement may not mean.
	Warnings []string
	// Note says, for a query of the past, between which syncs its time lies.
	Note string

	// moment is a read that stays unfinished, so that no sync changes a table between the query's compiling and its rows.
	moment  *sql.Rows
	reader  *Reader
	ctx     context.Context
	cursor  *sqlite.Cursor
	columns []Column
	values  []Value
	end     error
	saved   func() (storage.Saved, []string, error)
}

// Run starts one statement that only reads. A Reader runs one at a time, so this closes the one before.
func (r *Reader) Run(ctx context.Context, request Request) (*Result, error) {
	if strings.ContainsRune(request.SQL, 0) {
		return nil, &Error{"the SQL holds a NUL character; take it out"}
	}
	var err error
	if request.SQL, err = sqltext.Plain(request.SQL); err != nil {
		return nil, &Error{err.Error()}
	}
	return r.begin(ctx, func(result *Result) error {
		r.functions.Now, r.functions.Zone = cmp.Or(request.AsOf, time.Now()), cmp.Or(request.Zone, file.StoredZone(r.conn), time.UTC)
		return result.start(request)
	})
}

// ownQuery is Run for SQL that we wrote. It skips the checks of a user's, whose cost grows with the number of tables.
func (r *Reader) ownQuery(ctx context.Context, query string) (*Result, error) {
	return r.begin(ctx, func(result *Result) error {
		r.tables = nil
		statement, _, err := r.conn.Direct.Prepare(query)
		if err != nil {
			return r.queryFailure(err)
		}
		result.SQL, result.columns = query, columnsOf(statement)
		if result.cursor, err = statement.Open(ctx); err != nil {
			statement.Close()
		}
		return err
	})
}

func columnsOf(statement *sqlite.Statement) []Column {
	columns := make([]Column, statement.Width())
	for i := range columns {
		columns[i].Name, columns[i].Declared = statement.Column(i)
	}
	return columns
}

// begin holds the file as of one moment, in which start opens the result's cursor.
func (r *Reader) begin(ctx context.Context, start func(*Result) error) (*Result, error) {
	if r.closed {
		return nil, errClosed
	}
	r.result.Close()
	moment, err := r.conn.SQL.QueryContext(context.Background(), "SELECT count(*) FROM sqlite_schema")
	if err != nil {
		return nil, r.conn.Explain(err)
	}
	result := &Result{reader: r, ctx: ctx, moment: moment}
	result.saved = result.readSaved
	if moment.Next() {
		err = start(result)
	} else {
		err = r.conn.Explain(moment.Err())
	}
	if err != nil {
		_ = moment.Close()
		return nil, err
	}
	r.result = result
	return result, nil
}

func (r *Result) start(request Request) (err error) {
	reader, query, params := r.reader, request.SQL, request.Params
	schema, err := reader.schema()
	if err != nil {
		return reader.conn.Explain(err)
	}
	if query, err = expandDuring(reader.conn, query, params, cmp.Or(file.StoredZone(reader.conn), time.UTC)); err != nil {
		return err
	}
	if query, err = expandFieldVersions(reader.conn, query, params); err != nil {
		return err
	}
	reader.tables = nil
	statement, rest, err := reader.conn.Direct.Prepare(query)
	if err != nil {
		return reader.advise(reader.queryFailure(err), schema, query)
	}
	defer func() {
		if err != nil {
			statement.Close()
		}
	}()
	r.SQL, r.Tables = strings.TrimRight(query[:len(query)-len(rest)], "; \t\r\n"), slices.Clone(reader.tables)
	if err := reader.checkStatement(statement, rest); err != nil {
		return err
	}
	values, err := params.valuesFor(statement, query)
	if err != nil {
		return err
	}
	r.columns = columnsOf(statement)
	if r.Tables, err = reader.tablesRead(schema, r.SQL, len(statement.Parameters()), r.Tables); err != nil {
		return reader.conn.Explain(err)
	}
	reader.functions.Layout = reader.widestTime(r.Tables)
	run, err := r.review(schema, values)
	if err != nil {
		return err
	}
	if !request.AsOf.IsZero() {
		if run, err = r.goBack(request.AsOf, schema, run); err != nil {
			return err
		}
	}
	if run != r.SQL || !request.AsOf.IsZero() {
		statement.Close()
		if statement, _, err = reader.conn.Direct.Prepare(run); err != nil {
			return reader.queryFailure(err)
		}
	}
	if err := values.bind(statement); err != nil {
		return err
	}
	r.cursor, err = statement.Open(r.ctx)
	return err
}

// widestTime is the layout for times that are to be compared with those of the tables: as text, 00.000Z comes before 00Z.
func (r *Reader) widestTime(tables []string) string {
	widest := row.Time.Layout()
	for _, table := range tables {
		types, _ := file.Column[row.Type](r.conn, "SELECT DISTINCT type FROM _columns WHERE table_name = ? AND type GLOB 'time*'", file.Versioned(r.conn, table)) // It may be any SQLite file.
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
	statement, _, err := r.conn.Direct.Prepare(query)
	statement.Close()
	return r.queryFailure(err)
}

func (r *Reader) checkStatement(statement *sqlite.Statement, rest string) error {
	switch {
	case statement == nil:
		return &Error{"there is no SQL statement to run; write one, such as SELECT * FROM marketo_leads"}
	case !statement.IsQuery():
		return errReadOnly
	}
	next, _, err := r.conn.Direct.Prepare(rest)
	next.Close()
	if next != nil || err != nil {
		return &Error{"give one statement at a time"}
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
			return &Error{failure.Message + "; this tapdeck was built without it: use a release, or `go install -tags sqlite_fts5 .`"}
		}
		return &Error{failure.Message}
	default:
		return r.conn.Explain(failure.Unwrap())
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
	r.end = r.ctx.Err()
	if r.end != nil {
		return nil, r.end
	}
	r.end = r.reader.conn.Undisturbed()
	if r.end != nil {
		return nil, r.end
	}
	r.end = r.reader.queryFailure(err)
	if len(cells) == 0 {
		return nil, r.end
	}
	r.values = slices.Grow(r.values[:0], len(cells))[:len(cells)]
	for i, cell := range cells {
		// Field by field: building a Value and copying it stalls the processor.
		v := &r.values[i]
		kind, bits, bytes := cell.Value(text)
		v.Kind, v.bits, v.Bytes = Kind(kind), bits, bytes
	}
	return r.values, nil
}

// Close ends the query. The bytes of its values are gone afterwards. Closing again does nothing.
func (r *Result) Close() {
	if r == nil || r.cursor == nil {
		return
	}
	r.cursor.Close()
	_ = r.moment.Close()
	r.cursor, r.end = nil, errClosed
}
