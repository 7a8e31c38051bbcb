package storage

// #include "cursor.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/mattn/go-sqlite3"
)

// A batch of a result ends at this many values or this much text.
const batchValues, batchText = 4096, 256 << 10

// Result is a query under way. It holds the file as of one moment, and so lets
// the WAL grow, until it is closed. Like the loader it crosses into C once per
// batch; it also gives values as they are stored, where the driver would convert some.
type Result struct {
	// SQL is the statement alone, without a semicolon. Tables are those that it reads, through views too.
	SQL    string
	Tables []string
	// Warnings are about what the statement may not mean.
	Warnings []string

	reader  *Reader
	ctx     context.Context
	cursor  *C.cursor
	unwatch func()
	columns []Column
	cells   []C.cell
	values  []Value
	end     error
}

// Query starts one statement that only reads. A Reader runs one at a time, so this closes the one before.
func (r *Reader) Query(ctx context.Context, query string) (*Result, error) {
	if strings.ContainsRune(query, 0) {
		return nil, &QueryError{"the SQL holds a NUL character"}
	}
	if r.db == nil {
		return nil, errClosed
	}
	r.result.Close()
	schema, err := r.schema()
	if err != nil {
		return nil, r.explain(err)
	}
	r.tables = nil
	statement, rest, err := r.prepare(query)
	if err != nil {
		return nil, r.advise(err, schema, query)
	}
	result := &Result{SQL: strings.TrimRight(query[:len(query)-len(rest)], "; \t\r\n"), Tables: slices.Clone(r.tables), reader: r, ctx: ctx}
	if err = r.vet(statement, rest); err == nil {
		err = result.review(schema)
	}
	if err == nil {
		if result.cursor = C.cursor_open(r.db, statement); result.cursor == nil {
			err = errors.New("out of memory")
		}
	}
	if err != nil {
		C.sqlite3_finalize(statement)
		return nil, err
	}
	for i := range C.sqlite3_column_count(statement) {
		result.columns = append(result.columns, Column{
			Name: C.GoString(C.sqlite3_column_name(statement, i)), Declared: C.GoString(C.sqlite3_column_decltype(statement, i)),
		})
	}
	result.cells = make([]C.cell, batchValues)
	result.watch()
	r.result = result
	return result, nil
}

func (r *Result) review(s schema) (err error) {
	if r.Tables, err = r.reader.tablesRead(s, r.SQL, r.Tables); err != nil {
		return r.reader.explain(err)
	}
	r.Warnings, err = r.reader.checkQuotes(s, r.SQL)
	return err
}

// try prepares a statement only to see whether it can be.
func (r *Reader) try(query string) error {
	statement, _, err := r.prepare(query)
	C.sqlite3_finalize(statement)
	return err
}

func (r *Reader) keepLog() { C.keep_log(r.db) }

func (r *Reader) prepare(query string) (statement *C.sqlite3_stmt, rest string, err error) {
	text := C.CString(query)
	defer C.free(unsafe.Pointer(text))
	var tail *C.char
	if status := C.sqlite3_prepare_v2(r.db, text, -1, &statement, &tail); status != 0 { //nolint:gocritic // It misreads the code that cgo generates.
		return nil, "", r.queryFailure(status)
	}
	return statement, C.GoString(tail), nil
}

func (r *Reader) vet(statement *C.sqlite3_stmt, rest string) error {
	switch {
	case statement == nil:
		return &QueryError{"there is no SQL statement to run"}
	case C.sqlite3_stmt_readonly(statement) == 0 || C.sqlite3_column_count(statement) == 0:
		return errReadOnly
	}
	if last := C.sqlite3_bind_parameter_count(statement); last > 0 {
		name := cmp.Or(C.GoString(C.sqlite3_bind_parameter_name(statement, last)), "?")
		return &QueryError{"the parameter " + name + " is unbound, and would be null; write its value in the SQL"}
	}
	next, _, err := r.prepare(rest)
	if C.sqlite3_finalize(next); next != nil || err != nil {
		return &QueryError{"give one statement at a time"}
	}
	return nil
}

func (r *Reader) queryFailure(status C.int) error {
	switch code := sqlite3.ErrNo(uint8(status)); code {
	case sqlite3.ErrAuth, sqlite3.ErrReadonly:
		return errReadOnly
	case sqlite3.ErrError, sqlite3.ErrTooBig, sqlite3.ErrMismatch:
		return &QueryError{C.GoString(C.sqlite3_errmsg(r.db))}
	default:
		return r.explain(sqlite3.Error{Code: code})
	}
}

// watch has the end of the context stop SQLite, wherever it is.
func (r *Result) watch() {
	stopped := make(chan struct{})
	cancel := context.AfterFunc(r.ctx, func() {
		C.cursor_stop(r.cursor)
		close(stopped)
	})
	r.unwatch = func() {
		if !cancel() {
			<-stopped
		}
	}
}

// Columns implements Rows.
func (r *Result) Columns() []Column { return r.columns }

// Next implements Rows.
func (r *Result) Next() ([]Value, error) {
	if r.end != nil {
		return nil, r.end
	}
	switch status := C.cursor_fetch(r.cursor, &r.cells[0], C.int(len(r.cells)/len(r.columns)), batchText); {
	case r.ctx.Err() != nil:
		r.end = r.ctx.Err()
		return nil, r.end
	case status == C.SQLITE_DONE:
		r.end = io.EOF
	case status != C.SQLITE_ROW:
		r.end = r.reader.queryFailure(status)
	}
	if err := r.reader.access.undisturbed(); err != nil {
		r.end = err
		return nil, err
	}
	if r.cursor.rows == 0 {
		return nil, r.end
	}
	text := unsafe.Slice((*byte)(unsafe.Pointer(r.cursor.text)), r.cursor.text_length)
	r.values = r.values[:0]
	for _, cell := range r.cells[:int(r.cursor.rows)*len(r.columns)] {
		v := Value{Kind: Kind(cell.kind % C.SQLITE_NULL), bits: int64(cell.bits)}
		if v.Kind >= Text {
			v.bits, v.Bytes = 0, text[cell.bits:][:cell.length:cell.length]
		}
		r.values = append(r.values, v)
	}
	return r.values, nil
}

// Close ends the query. The bytes of its values are gone afterwards. Closing again does nothing.
func (r *Result) Close() {
	if r == nil || r.cursor == nil {
		return
	}
	r.unwatch()
	C.cursor_close(r.reader.db, r.cursor)
	r.cursor, r.end = nil, errClosed
}
