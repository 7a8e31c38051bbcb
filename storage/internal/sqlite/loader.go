package sqlite

// #include "loader.h"
import "C"

import "unsafe"

// Bindings are the parameters of many rows. One that a row leaves out is null.
type Bindings struct {
	// Bytes is what Text and Blob take spans of.
	Bytes []byte
	list  []C.binding
	ends  []int
}

// Reset drops all rows.
func (b *Bindings) Reset(bytes []byte) { b.list, b.ends, b.Bytes = b.list[:0], b.ends[:0], bytes }

// Kind is the type that a value is bound as.
type Kind uint16

// The kinds.
const (
	BindInt   Kind = C.BIND_INT
	BindFloat Kind = C.BIND_FLOAT
	BindText  Kind = C.BIND_TEXT
	BindBlob  Kind = C.BIND_BLOB
)

// Add binds a number's bits, or a span that has its start in the high half and its length in the low.
func (b *Bindings) Add(kind Kind, to uint16, bits int64) {
	b.list = append(b.list, C.binding{kind: C.uint16_t(kind), parameter: C.uint16_t(to), bits: C.int64_t(bits)})
}

// Int binds an integer.
func (b *Bindings) Int(to uint16, n int64) { b.Add(BindInt, to, n) }

// Float binds the float64 that has these bits.
func (b *Bindings) Float(to uint16, bits int64) { b.Add(BindFloat, to, bits) }

// Text binds a span as text.
func (b *Bindings) Text(to uint16, start, length int) {
	b.Add(BindText, to, int64(start)<<32|int64(length))
}

// Blob binds a span as a blob.
func (b *Bindings) Blob(to uint16, start, length int) {
	b.Add(BindBlob, to, int64(start)<<32|int64(length))
}

// EndRow starts the next row.
func (b *Bindings) EndRow() {
	b.Add(C.END_ROW, 0, 0)
	b.ends = append(b.ends, len(b.list))
}

// SharedParameter is the one that has the same text in every row.
const SharedParameter = C.SHARED_PARAMETER

// Loader inserts rows into a table.
type Loader struct {
	Table string
	// One takes a row. Many, if set, takes ManyRows, and the numbers of each one's parameters are Stride above the last's.
	One, Many        *Statement
	ManyRows, Stride int
}

// Load counts the rows that were new to the table.
func (l *Loader) Load(rows *Bindings, shared string) (int64, error) {
	var inserted C.int64_t
	table := []byte(l.Table + "\x00")
	load := func(s *Statement, rowsPerStep int, list []C.binding) error {
		return s.conn.check(C.load_rows(s.conn.db, s.handle, C.int(rowsPerStep), C.int(max(l.Stride, 1)), unsafe.SliceData(list), C.int(len(list)),
			(*C.char)(unsafe.Pointer(unsafe.SliceData(rows.Bytes))), (*C.char)(unsafe.Pointer(unsafe.StringData(shared))), C.int(len(shared)),
			(*C.char)(unsafe.Pointer(unsafe.SliceData(table))), &inserted))
	}
	split := 0
	if l.Many != nil && len(rows.ends) >= l.ManyRows {
		split = rows.ends[len(rows.ends)-len(rows.ends)%l.ManyRows-1]
		if err := load(l.Many, l.ManyRows, rows.list[:split]); err != nil {
			return 0, err
		}
	}
	if err := load(l.One, 1, rows.list[split:]); err != nil {
		return 0, err
	}
	return int64(inserted), nil
}

// Close leaves it empty.
func (l *Loader) Close() {
	l.One.Close()
	l.Many.Close()
	*l = Loader{}
}
