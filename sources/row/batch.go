package row

import (
	"math"
	"sync"
	"time"

	"github.com/go-faster/jx"
)

// ValueKind is the type that one value has.
type ValueKind uint8

// The kinds of value. Null has none: a row simply lacks the cell.
const (
	IntValue ValueKind = iota
	FloatValue
	BoolValue
	TextValue
	JSONValue
	// LongFraction is the text of a number with a fraction, which has more digits than a float.
	LongFraction
)

// Cell is one value that is not null. It holds no pointer, so the garbage
// collector never scans a batch.
type Cell struct {
	// Column indexes Batch.Columns.
	Column int32
	Kind   ValueKind
	// bits is the number, or the offset and length of the text.
	bits uint64
}

// Int returns an IntValue, or a BoolValue as 0 or 1.
func (c Cell) Int() int64 { return int64(c.bits) }

// Float returns a FloatValue.
func (c Cell) Float() float64 { return math.Float64frombits(c.bits) }

// Bits are a number's, or a text's start in the high half and its length in the low.
func (c Cell) Bits() int64 { return int64(c.bits) }

// HasText reports whether Span and Batch.Bytes apply to the cell.
func (c Cell) HasText() bool {
	return c.Kind == TextValue || c.Kind == JSONValue || c.Kind == LongFraction
}

// Span returns where the cell's text lies in Batch.Text.
func (c Cell) Span() (start, length int) { return int(c.bits >> 32), int(c.bits & math.MaxUint32) }

// Batch is some rows of one stream, built by Rows.
type Batch struct {
	Columns []Column
	// Partial means that stored columns outside Columns were not asked for and
	// keep their values. Otherwise a row replaces the stored one whole.
	Partial bool
	// AsOf is when the source produced these rows. An older copy never
	// overwrites a newer one. If zero, the engine stamps the time of arrival.
	AsOf time.Time
	// Arrived, if set, is that time on the local clock, for rows that have waited since.
	Arrived time.Time
	// DeletedAt, if set, names the one of Columns that says when a row was deleted at the source.
	// A row with a value there is a deletion: it marks the stored row, whose values stay where it has
	// none. A row without is live. Both kinds may share a batch, and apply in order.
	DeletedAt string
	// More means that the batch was passed on for being full, so its rows may wait for those that follow.
	// A batch without it always ends such a series, and may be empty.
	More bool
	// Misfits indexes the Columns that hold a value of another type than theirs.
	Misfits []int
	// Rounded indexes those that hold a LongFraction.
	Rounded []int

	cells   []Cell
	rowEnds []int
	text    []byte
}

var spareBatches = sync.Pool{New: func() any { return new(Batch) }}

// Len is the number of rows.
func (b *Batch) Len() int { return len(b.rowEnds) }

// Row returns the cells of row i, in no set order. If a column repeats, the last cell counts.
func (b *Batch) Row(i int) []Cell {
	start := 0
	if i > 0 {
		start = b.rowEnds[i-1]
	}
	return b.cells[start:b.rowEnds[i]]
}

// Bytes returns a cell's text. It is valid until Release.
func (b *Batch) Bytes(c Cell) []byte {
	start, length := c.Span()
	return b.text[start : start+length]
}

// Text returns the text of all cells, for a sink that binds it without copying.
func (b *Batch) Text() []byte { return b.text[:len(b.text):len(b.text)] }

// Release lets the batch's memory be used again.
func (b *Batch) Release() {
	if cap(b.text) > 2*batchBytes {
		return // Grown by a huge row; not worth keeping.
	}
	*b = Batch{cells: b.cells[:0], rowEnds: b.rowEnds[:0], text: b.text[:0]}
	spareBatches.Put(b)
}

// EncodeJSON writes a cell as a JSON value. A LongFraction is a string, which no reader rounds.
func (b *Batch) EncodeJSON(e *jx.Encoder, c Cell) {
	switch c.Kind {
	case IntValue:
		e.Int64(c.Int())
	case FloatValue:
		e.Float64(c.Float())
	case BoolValue:
		e.Bool(c.Int() != 0)
	case TextValue, LongFraction:
		e.ByteStrEscape(b.Bytes(c))
	case JSONValue:
		e.Raw(b.Bytes(c))
	}
}
