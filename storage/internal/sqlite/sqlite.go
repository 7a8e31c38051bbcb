// Package sqlite crosses into C once for a batch of rows, where the driver would
// for each value or row. It works on a connection that the driver has opened.
package sqlite

// #include "sqlite.h"
// #include <stdlib.h>
// static void keep_log(sqlite3 *db) { sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, (int *)0); }
import "C"

import (
	"database/sql"
	"errors"
	"reflect"
	"unsafe"

	"github.com/mattn/go-sqlite3"
)

// Error is SQLite's message, around the driver's error for its code.
type Error struct {
	Code    sqlite3.ErrNo
	Message string
	// Offset is the byte of the SQL at which the mistake is, or -1.
	Offset int
}

func (e *Error) Error() string { return e.Message + " (" + e.Code.Error() + ")" }
func (e *Error) Unwrap() error { return sqlite3.Error{Code: e.Code} }

// Conn is valid while the driver's connection is open, for the goroutine that uses that.
type Conn struct{ db *C.sqlite3 }

// Borrow takes the connection's handle, which the driver keeps in a private field.
func Borrow(conn *sql.Conn) (c *Conn, err error) {
	err = conn.Raw(func(driver any) error {
		field := reflect.ValueOf(driver).Elem().FieldByName("db")
		if field.Kind() != reflect.Pointer {
			return errors.New("this version of go-sqlite3 keeps its handle elsewhere")
		}
		c = &Conn{(*C.sqlite3)(field.UnsafePointer())}
		return nil
	})
	return c, err
}

// InTransaction is false also once SQLite has rolled back by itself.
func (c *Conn) InTransaction() bool { return C.sqlite3_get_autocommit(c.db) == 0 }

// IsTable reports a stored table, not a view, in the schema as the latest statement saw it. Asking sqlite_schema would read all of it.
func (c *Conn) IsTable(name string) bool {
	schema, table := C.CString("main"), C.CString(name)
	defer C.free(unsafe.Pointer(schema))
	defer C.free(unsafe.Pointer(table))
	return C.sqlite3_table_column_metadata(c.db, schema, table, nil, nil, nil, nil, nil, nil) == C.SQLITE_OK
}

// KeepLog stops the connection from checkpointing and removing the log as it closes.
func (c *Conn) KeepLog() { C.keep_log(c.db) }

func (c *Conn) failure(status C.int) error {
	return &Error{sqlite3.ErrNo(uint8(status)), C.GoString(C.sqlite3_errmsg(c.db)), int(C.sqlite3_error_offset(c.db))}
}

// Statement must be closed before its connection.
type Statement struct {
	conn   *Conn
	handle *C.sqlite3_stmt
}

// Prepare compiles the first statement of the text. It gives nil if there is none.
func (c *Conn) Prepare(query string) (s *Statement, rest string, err error) {
	text := C.CString(query)
	defer C.free(unsafe.Pointer(text))
	var handle *C.sqlite3_stmt
	var tail *C.char
	if status := C.sqlite3_prepare_v2(c.db, text, -1, &handle, &tail); status != C.SQLITE_OK { //nolint:gocritic // It misreads the code that cgo generates.
		return nil, "", c.failure(status)
	} else if handle != nil {
		s = &Statement{c, handle}
	}
	return s, C.GoString(tail), nil
}

// IsQuery reports a statement that has columns and changes nothing in the file.
func (s *Statement) IsQuery() bool { return C.sqlite3_stmt_readonly(s.handle) != 0 && s.Width() > 0 }

// Width is the number of columns.
func (s *Statement) Width() int { return int(C.sqlite3_column_count(s.handle)) }

// Column has a declared type if it comes straight from a table.
func (s *Statement) Column(i int) (name, declared string) {
	return C.GoString(C.sqlite3_column_name(s.handle, C.int(i))), C.GoString(C.sqlite3_column_decltype(s.handle, C.int(i)))
}

// Parameters are in the order of their numbers, from 1. A bare `?` has no name.
func (s *Statement) Parameters() []string {
	names := make([]string, C.sqlite3_bind_parameter_count(s.handle))
	for i := range names {
		names[i] = C.GoString(C.sqlite3_bind_parameter_name(s.handle, C.int(i+1)))
	}
	return names
}

// Bind gives a parameter an int64, a float64 or a string.
func (s *Statement) Bind(number int, value any) error {
	var status C.int
	switch value := value.(type) {
	case int64:
		status = C.sqlite3_bind_int64(s.handle, C.int(number), C.longlong(value))
	case float64:
		status = C.sqlite3_bind_double(s.handle, C.int(number), C.double(value))
	case string:
		status = C.sqlite3_bind_text(s.handle, C.int(number), C.CString(value), C.int(len(value)), (*[0]byte)(C.free))
	}
	return s.conn.check(status)
}

// Close may be called once, or on nil.
func (s *Statement) Close() {
	if s != nil {
		C.sqlite3_finalize(s.handle)
	}
}
