package storage

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
)

// binder turns batches into the parameters of their upserts.
type binder struct{ sqlite.Bindings }

// target is where the values of one of a batch's columns go.
type target struct {
	// parameter is 0 for a field that goes to `_extra`.
	parameter uint16
	// keyBit is set for a column of the key.
	keyBit  uint64
	numeric bool
	textual bool
	// unchanged has a bit for each kind of value that is bound as the batch holds it.
	unchanged uint8
}

// boundAs is indexed by a cell's kind. Looking it up is far cheaper than a branch, which rows with many nulls make hard to predict.
var boundAs = [8]sqlite.Kind{
	row.IntValue: sqlite.BindInt, row.BoolValue: sqlite.BindInt, row.FloatValue: sqlite.BindFloat,
	row.TextValue: sqlite.BindText, row.JSONValue: sqlite.BindText,
}

func targetOf(parameter uint16, f file.Field) target {
	to := target{parameter: parameter, numeric: isNumeric(f.Type), textual: file.SQLType(f.Type) == "TEXT", unchanged: 1<<row.IntValue | 1<<row.BoolValue}
	if !to.textual {
		to.unchanged |= 1 << row.FloatValue
	}
	if !to.numeric {
		to.unchanged |= 1<<row.TextValue | 1<<row.JSONValue
	}
	return to
}

// rounds reports whether the column holds only the nearest real to the cell.
func (to target) rounds(cell row.Cell) bool {
	return cell.Kind == row.LongFraction && !to.textual && to.keyBit == 0
}

func (b *binder) bind(t *table, batch *row.Batch) error {
	targets := make([]target, len(batch.Columns))
	next := uint16(firstParameter)
	for i, c := range batch.Columns {
		f, hasColumn := t.shape.Fields[c.Name]
		if !hasColumn {
			continue
		}
		targets[i] = targetOf(next, f)
		if place := slices.Index(t.Stream.Key, c.Name); place >= 0 {
			targets[i].keyBit = 1 << place
			if targets[i].numeric && slices.Contains(batch.Rounded, i) {
				return row.BadKey(t.Name(), "whose "+c.Name+" has more digits than a number can keep apart")
			}
		}
		next++
	}
	hasExtra := int(next-firstParameter) < len(targets) || keepsDigits(t, batch)
	wholeKey := uint64(1)<<len(t.Stream.Key) - 1

	b.Reset(batch.Text())
	for line := range batch.Len() {
		var key uint64
		for _, cell := range batch.Row(line) {
			to := &targets[cell.Column]
			key |= to.keyBit
			if to.unchanged>>cell.Kind&1 != 0 {
				b.Add(boundAs[cell.Kind], to.parameter, cell.Bits())
			} else if to.parameter != 0 {
				b.bindWithCare(*to, cell)
			}
		}
		if key != wholeKey {
			return row.BadKey(t.Name(), fmt.Sprintf("without its key %q", t.Stream.Key))
		}
		if hasExtra {
			b.bindExtra(targets, batch, line)
		}
		b.EndRow()
	}
	return nil
}

// bindWithCare takes a float or a text that its column might change.
func (b *binder) bindWithCare(to target, cell row.Cell) {
	switch start, length := cell.Span(); {
	case cell.Kind == row.FloatValue: // SQLite would round it to 15 digits.
		b.bindCopy(to.parameter, strconv.AppendFloat(nil, cell.Float(), 'g', -1, 64))
	case to.rounds(cell):
		nearest, _ := strconv.ParseFloat(string(b.Bytes[start:start+length]), 64)
		b.Float(to.parameter, int64(math.Float64bits(nearest)))
	case to.numeric && changedByAffinity(b.Bytes[start:start+length]):
		b.Blob(to.parameter, start, length)
	default:
		b.Text(to.parameter, start, length)
	}
}

func (b *binder) bindCopy(parameter uint16, text []byte) {
	b.Text(parameter, len(b.Bytes), len(text))
	b.Bytes = append(b.Bytes, text...)
}

var sqliteNumber = regexp.MustCompile(`^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*$`)

// changedByAffinity reports text that a numeric column would turn into a number
// spelled otherwise, such as 20 digits or `007`. Only a blob is safe from that.
func changedByAffinity(text []byte) bool {
	if !sqliteNumber.Match(text) {
		return false
	}
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return strconv.FormatInt(n, 10) != string(text)
	}
	f, _ := strconv.ParseFloat(string(text), 64)
	return !bytes.Contains(text, []byte(".")) || strconv.FormatFloat(f, 'f', -1, 64) != string(bytes.TrimRight(text, "0"))
}

// bindExtra gathers the fields that have no column, and the digits that a column cannot hold, into one JSON object.
func (b *binder) bindExtra(targets []target, batch *row.Batch, row int) {
	var e jx.Encoder
	present, empty := make([]bool, len(targets)), true
	e.ObjStart()
	for _, cell := range slices.Backward(batch.Row(row)) {
		if to := targets[cell.Column]; (to.parameter == 0 || to.rounds(cell)) && !present[cell.Column] {
			empty = false
			e.FieldStart(batch.Columns[cell.Column].Name)
			batch.EncodeJSON(&e, cell)
		}
		present[cell.Column] = true
	}
	for i := 0; batch.Partial && i < len(targets); i++ {
		if targets[i].parameter == 0 && !present[i] {
			empty = false
			e.FieldStart(batch.Columns[i].Name)
			e.Null()
		}
	}
	e.ObjEnd()
	if !empty {
		b.bindCopy(extraParameter, e.Bytes())
	}
}
