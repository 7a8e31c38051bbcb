package tap

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-faster/jx"

	"tapdeck/sources/row"
	"tapdeck/storage/query"
)

// value is one cell of a batch. The zero value is null.
type value struct {
	batch *row.Batch
	row.Cell
}

func (v value) isNull() bool { return v.batch == nil }

// text spells the value: text as it is, and all else as JSON.
func (v value) text() []byte {
	switch {
	case v.isNull():
		return nil
	case v.Kind == row.IntValue:
		return strconv.AppendInt(nil, v.Int(), 10)
	case v.Kind == row.FloatValue:
		return query.RealValue(v.Float()).Append(nil)
	case v.Kind == row.BoolValue:
		return strconv.AppendBool(nil, v.Int() != 0)
	default:
		return v.batch.Bytes(v.Cell)
	}
}

// encode writes the value as the given type. If that would change it, it writes nothing and reports false.
func (v value) encode(e *jx.Encoder, as row.Type) bool {
	if v.Kind == row.IntValue && (as == row.Integer || as == row.Number) {
		e.Int64(v.Int())
		return true
	}
	text := v.text()
	switch as {
	case row.Integer:
		n, whole := row.ParseInteger(text)
		if !whole || !jx.Valid(text) { // "007" is no number.
			return false
		}
		e.Int64(n)
	case row.Number:
		if _, exact := row.ParseDecimal(text); (!exact && v.Kind != row.LongFraction) || !jx.Valid(text) {
			return false
		}
		e.Raw(text)
	case row.Boolean:
		if string(text) != "true" && string(text) != "false" {
			return false
		}
		e.Raw(text)
	case row.JSON, row.List:
		if v.Kind != row.JSONValue || (text[0] != '[' && (text[0] != '{' || as == row.List)) {
			return false
		}
		e.Raw(onOneLine(text))
	case row.Date, row.Time, row.TimeMillis, row.TimeMicros:
		if !v.isTime(as, text) {
			return false
		}
		e.ByteStr(text)
	default:
		e.ByteStrEscape(text)
	}
	return true
}

// isTime takes only what a column of times has brought to its stored form.
func (v value) isTime(as row.Type, text []byte) bool {
	layout := time.RFC3339
	if as == row.Date {
		layout = time.DateOnly
	} else if v.batch.Columns[v.Column].Type == as && len(v.batch.Misfits) == 0 && v.Kind == row.TextValue {
		return true
	}
	t, err := time.Parse(layout, string(text))
	year := t.UTC().Year()
	return err == nil && year >= 0 && year <= 9999 && !bytes.ContainsRune(text, ',')
}

// onOneLine also repairs broken UTF-8. In JSON a line break can only be white space.
func onOneLine(nested []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if r == '\n' || r == '\r' {
			return ' '
		}
		return r
	}, nested)
}

// valueIn returns the named field of a batch's row.
func valueIn(batch *row.Batch, row int, name string) (v value) {
	for _, cell := range batch.Row(row) {
		if batch.Columns[cell.Column].Name == name {
			v = value{batch, cell}
		}
	}
	return v
}
