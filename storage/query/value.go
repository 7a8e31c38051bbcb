package query

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"tapdeck/sources/row"
)

// Kind is the type of one value in SQLite, where a column may mix them.
type Kind uint8

// The kinds, which but for Null have SQLite's own numbers.
const (
	Null Kind = iota
	Integer
	Real
	Text
	Blob
)

// Value is one value of a result. The zero value is null.
type Value struct {
	Kind Kind
	bits int64
	// Bytes is a Text or a Blob.
	Bytes []byte
}

// IntegerValue returns an Integer.
func IntegerValue(n int64) Value { return Value{Kind: Integer, bits: n} }

// RealValue returns a Real.
func RealValue(f float64) Value { return Value{Kind: Real, bits: int64(math.Float64bits(f))} }

// Int returns an Integer.
func (v Value) Int() int64 { return v.bits }

// IsNumber reports an Integer or a Real.
func (v Value) IsNumber() bool { return v.Kind == Integer || v.Kind == Real }

// Float returns a Real, or the float nearest to an Integer.
func (v Value) Float() float64 {
	if v.Kind == Integer {
		return float64(v.bits)
	}
	return math.Float64frombits(uint64(v.bits))
}

// Time reads text that spells a time or a date.
func (v Value) Time() (time.Time, bool) {
	// What grouping by month, day, hour or minute leaves is the start of that.
	const start = "0000-01-01T00:00:00"
	text := bytes.TrimSuffix(v.Bytes, []byte("Z"))
	if slices.Contains([]int{len("2006-01"), len(time.DateOnly), len("2006-01-02T15"), len("2006-01-02T15:04")}, len(text)) {
		text = append(slices.Clip(text), start[len(text):]...)
		return row.ParseTime(text)
	}
	return row.ParseTime(v.Bytes)
}

// Append spells the value: a null as nothing, a real so that it reads back exactly, and a blob that is not text in hex.
func (v Value) Append(text []byte) []byte {
	switch {
	case v.Kind == Integer:
		return strconv.AppendInt(text, v.bits, 10)
	case v.Kind == Real:
		return appendReal(text, v.Float())
	case v.Kind == Blob && !utf8.Valid(v.Bytes):
		return hex.AppendEncode(text, v.Bytes)
	default:
		return append(text, v.Bytes...)
	}
}

func (v Value) String() string { return string(v.Append(nil)) }

func appendReal(text []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 0):
		// As SQLite has it, and a number to any reader of JSON.
		return append(strconv.AppendFloat(text, math.Copysign(9, f), 'f', 1, 64), "e+999"...)
	case size >= 1e21 || (size < 1e-6 && size > 0):
		return strconv.AppendFloat(text, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.AppendFloat(text, f, 'f', 1, 64)
	default:
		return strconv.AppendFloat(text, f, 'f', -1, 64)
	}
}

// Column is one column of a result. Declared is its type in its table, if it comes straight from one.
type Column struct{ Name, Declared string }

// Rows is a result that is read in batches.
type Rows interface {
	Columns() []Column
	// Next returns the values of one or more rows, row after row, or io.EOF. They are valid until the next call.
	Next() ([]Value, error)
}

// EachRow passes on the rows until they end or use fails. io.EOF from use is an early end.
func EachRow(rows Rows, use func(row []Value) error) error {
	for width := len(rows.Columns()); ; {
		values, err := rows.Next()
		for ; err == nil && len(values) > 0; values = values[width:] {
			err = use(values[:width:width])
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Keep copies a row, so that it outlives its batch.
func Keep(row []Value) []Value {
	row = slices.Clone(row)
	for i := range row {
		row[i].Bytes = bytes.Clone(row[i].Bytes)
	}
	return row
}

// KeptBytes is about how much memory a kept row takes.
func KeptBytes(row []Value) (size int) {
	const valueBytes = 40
	for _, v := range row {
		size += valueBytes + len(v.Bytes)
	}
	return size
}
