package sqlite

// #include "cursor.h"
import "C"

import (
	"context"
	"errors"
	"io"
	"unsafe"
)

// A batch ends at this many values or this much text.
const batchValues, batchText = 4096, 256 << 10

// Cell is one value as it is stored, where the driver would convert some.
type Cell C.cell

// Value gives SQLite's number for the type, but 0 for null, and either the number's bits or a span of the batch's text.
func (c Cell) Value(text []byte) (kind uint8, bits int64, bytes []byte) {
	kind = uint8(c.kind % C.SQLITE_NULL)
	if kind >= C.SQLITE_TEXT {
		return kind, 0, text[c.bits:][:c.length:c.length]
	}
	return kind, int64(c.bits), nil
}

// Cursor is a query under way. A connection has one at a time.
type Cursor struct {
	statement *Statement
	state     *C.cursor
	width     int
	cells     []Cell
	// stopped is closed once the context's end has reached state, unless unwatch came first.
	stopped chan struct{}
	unwatch func() bool
}

// Open starts a query, which the end of the context stops wherever it is. The cursor takes over the statement.
func (s *Statement) Open(ctx context.Context) (*Cursor, error) {
	c := &Cursor{statement: s, state: C.cursor_open(s.conn.db, s.handle), width: s.Width(), cells: make([]Cell, batchValues), stopped: make(chan struct{})}
	if c.state == nil {
		return nil, errors.New("out of memory")
	}
	c.unwatch = context.AfterFunc(ctx, func() {
		C.cursor_stop(c.state)
		close(c.stopped)
	})
	return c, nil
}

// Fetch returns whole rows, valid until the next call. The last may come with an error, which is io.EOF at the end.
func (c *Cursor) Fetch() (cells []Cell, text []byte, err error) {
	if status := C.cursor_fetch(c.state, (*C.cell)(&c.cells[0]), C.int(c.width), C.int(len(c.cells)/c.width), batchText); status == C.SQLITE_DONE {
		err = io.EOF
	} else if status == C.SQLITE_SCHEMA {
		err = errors.New("a table's columns changed as the query started; run it again")
	} else if status != C.SQLITE_ROW {
		err = c.statement.conn.failure(status)
	}
	return c.cells[:int(c.state.rows)*c.width], unsafe.Slice((*byte)(unsafe.Pointer(c.state.text)), c.state.text_length), err
}

// Close frees the text of the last batch. It may be called once.
func (c *Cursor) Close() {
	if !c.unwatch() {
		<-c.stopped
	}
	C.cursor_close(c.statement.conn.db, c.state)
}
