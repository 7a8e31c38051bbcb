package storage

// #include "loader.h"
import "C"

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/mattn/go-sqlite3"
)

// loader hands SQLite a whole batch in one call into C. Through the driver,
// every value would cost a call, an allocation and a copy, which together
// take longer than SQLite needs to store it.
type loader struct {
	db *C.sqlite3
	// statements holds each table's latest upsert.
	statements map[string]prepared

	bindings []C.binding
	text     []byte
}

type prepared struct {
	sql       string
	statement *C.sqlite3_stmt
}

func newLoader(conn *sql.Conn) (*loader, error) {
	db, err := handleOf(conn)
	return &loader{db: db, statements: map[string]prepared{}}, err
}

// handle is a connection as C has it.
type handle = *C.sqlite3

// handleOf borrows the connection's handle, which the driver keeps in a private field.
func handleOf(conn *sql.Conn) (db handle, err error) {
	err = conn.Raw(func(driver any) error {
		field := reflect.ValueOf(driver).Elem().FieldByName("db")
		if field.Kind() != reflect.Pointer {
			return errors.New("this version of go-sqlite3 keeps its handle elsewhere")
		}
		db = handle(field.UnsafePointer())
		return nil
	})
	return db, err
}

func (l *loader) addInt(parameter uint16, n int64) {
	l.bindings = append(l.bindings, C.binding{kind: C.BIND_INT, parameter: C.uint16_t(parameter), bits: C.int64_t(n)})
}

func (l *loader) addFloat(parameter uint16, bits int64) {
	l.bindings = append(l.bindings, C.binding{kind: C.BIND_FLOAT, parameter: C.uint16_t(parameter), bits: C.int64_t(bits)})
}

// addText and addBlob take a span of l.text.
func (l *loader) addText(parameter uint16, start, length int) {
	l.bindings = append(l.bindings, C.binding{kind: C.BIND_TEXT, parameter: C.uint16_t(parameter), length: C.uint32_t(length), bits: C.int64_t(start)})
}

func (l *loader) addBlob(parameter uint16, start, length int) {
	l.addText(parameter, start, length)
	l.bindings[len(l.bindings)-1].kind = C.BIND_BLOB
}

func (l *loader) endRow() { l.bindings = append(l.bindings, C.binding{kind: C.END_ROW}) }

// run executes the statement for each row that was added, and counts those that were new.
func (l *loader) run(table, sql, asOf string) (int64, error) {
	defer func() { l.text = nil }()
	p := l.statements[table]
	if p.sql != sql {
		C.sqlite3_finalize(p.statement)
		delete(l.statements, table)
		var statement *C.sqlite3_stmt
		if status := C.sqlite3_prepare_v2(l.db, cText(sql), C.int(len(sql)), &statement, nil); status != 0 { //nolint:gocritic // It misreads the code that cgo generates.
			return 0, l.failure(status)
		}
		p = prepared{sql, statement}
		l.statements[table] = p
	}
	var inserted C.int64_t
	status := C.load_rows(l.db, p.statement, unsafe.SliceData(l.bindings), C.int(len(l.bindings)),
		(*C.char)(unsafe.Pointer(unsafe.SliceData(l.text))), asOfParameter, cText(asOf), C.int(len(asOf)), &inserted)
	if status != 0 {
		return 0, l.failure(status)
	}
	return int64(inserted), nil
}

func cText(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text))) }

func (l *loader) failure(status C.int) error {
	return fmt.Errorf("%s (%w)", C.GoString(C.sqlite3_errmsg(l.db)), sqlite3.Error{Code: sqlite3.ErrNo(uint8(status))})
}

func (l *loader) inTransaction() bool { return C.sqlite3_get_autocommit(l.db) == 0 }

func (l *loader) close() {
	if l == nil {
		return
	}
	for _, p := range l.statements {
		C.sqlite3_finalize(p.statement)
	}
	clear(l.statements)
}
