package sqlite

// #include "loader.h"
import "C"

import "unsafe"

// Bindings are the parameters of many rows. One that a row leaves out is null.
type Bindings struct {
	// Bytes is what Text and Blob take spans of.
	Bytes []byte
	list  []C.binding
}

// Reset drops all rows.
func (b *Bindings) Reset(bytes []byte) { b.list, b.Bytes = b.list[:0], bytes }

func (b *Bindings) add(kind C.uint16_t, parameter uint16, bits int64, length int) {
	b.list = append(b.list, C.binding{kind: kind, parameter: C.uint16_t(parameter), length: C.uint32_t(length), bits: C.int64_t(bits)})
}

// Int binds an integer.
func (b *Bindings) Int(to uint16, n int64) { b.add(C.BIND_INT, to, n, 0) }

// Float binds the float64 that has these bits.
func (b *Bindings) Float(to uint16, bits int64) { b.add(C.BIND_FLOAT, to, bits, 0) }

// Text binds a span as text.
func (b *Bindings) Text(to uint16, start, length int) { b.add(C.BIND_TEXT, to, int64(start), length) }

// Blob binds a span as a blob.
func (b *Bindings) Blob(to uint16, start, length int) { b.add(C.BIND_BLOB, to, int64(start), length) }

// EndRow starts the next row.
func (b *Bindings) EndRow() { b.add(C.END_ROW, 0, 0, 0) }

// Load runs the statement for each row, with the same text as one shared parameter, and counts the rows that it inserted.
func (s *Statement) Load(rows *Bindings, shared uint16, text string) (int64, error) {
	var inserted C.int64_t
	status := C.load_rows(s.conn.db, s.handle, unsafe.SliceData(rows.list), C.int(len(rows.list)), (*C.char)(unsafe.Pointer(unsafe.SliceData(rows.Bytes))),
		C.int(shared), (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.int(len(text)), &inserted)
	if status != C.SQLITE_OK {
		return 0, s.conn.failure(status)
	}
	return int64(inserted), nil
}
