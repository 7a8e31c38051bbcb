package tap

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/storage"
)

// stream is one stream on its way out. Its schema grows with what its rows turn out to hold.
type stream struct {
	name     string
	declared sources.Stream
	wanted   map[string]bool
	fields   []field
	// places indexes fields by name.
	places     map[string]int
	schemaSent bool
	rows       int64
	encoder    jx.Encoder
}

// place returns the index of each column among the fields, or -1 if it is not wanted.
func (t *stream) place(columns []sources.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		at, known := t.places[c.Name]
		switch {
		case t.wanted != nil && !t.wanted[c.Name] && !slices.Contains(t.declared.Key, c.Name):
			at = -1
		case !known:
			at, t.places[c.Name], t.fields, t.schemaSent = len(t.fields), len(t.fields), append(t.fields, field{Column: c}), false
		case t.fields[at].Type != c.Type && t.fields[at].Type != sources.Any:
			t.fields[at].Type, t.schemaSent = sources.Any, false
		}
		places[i] = at
	}
	return places
}

// admit widens the schema for the values that do not fit it, and refuses a row without its key.
func (t *stream) admit(batch *sources.Batch, places []int) error {
	if len(t.fields) > sources.MaxFields {
		return sources.TooManyFields(t.fields[len(t.fields)-1].Name)
	}
	loosen := func(at int) {
		if at >= 0 && !t.fields[at].loose {
			t.fields[at].loose, t.schemaSent = true, false
		}
	}
	for _, column := range batch.Misfits {
		loosen(places[column])
	}
	inKey := make([]bool, len(batch.Columns))
	for i, c := range batch.Columns {
		inKey[i] = slices.Contains(t.declared.Key, c.Name)
	}
	for row := range batch.Len() {
		keyValues := 0
		for _, cell := range batch.Row(row) {
			if inKey[cell.Column] {
				keyValues++
			}
			if cell.Kind == sources.JSONValue && !isNested(batch.Bytes(cell)) {
				loosen(places[cell.Column])
			}
		}
		if keyValues < len(t.declared.Key) {
			return sources.BadKey(t.name, fmt.Sprintf("without its key %q", t.declared.Key))
		}
	}
	return nil
}

func isNested(value []byte) bool { return value[0] == '{' || value[0] == '[' }

func (t *stream) writeRecords(out io.Writer, batch *sources.Batch, places []int) error {
	e, extracted := &t.encoder, batch.AsOf.UTC().Format(sources.MillisLayout)
	values := make([]*sources.Cell, len(t.fields))
	for row := range batch.Len() {
		e.Reset()
		e.ObjStart()
		for _, member := range [...][2]string{{"type", "RECORD"}, {"stream", t.name}, {"time_extracted", extracted}} {
			e.FieldStart(member[0])
			e.Str(member[1])
		}
		e.FieldStart("record")
		e.ObjStart()
		cells := batch.Row(row)
		clear(values)
		for i, cell := range cells {
			if at := places[cell.Column]; at >= 0 {
				values[at] = &cells[i]
			}
		}
		// Nulls are spelled out: some targets go by the place of a field, and some leave a missing one as it was.
		for at, f := range t.fields {
			if e.FieldStart(f.Name); values[at] == nil {
				e.Null()
			} else {
				f.encode(e, batch, *values[at])
			}
		}
		e.ObjEnd()
		e.ObjEnd()
		if _, err := out.Write(append(e.Bytes(), '\n')); err != nil {
			return err
		}
		t.rows++
	}
	return nil
}

func (f field) encode(e *jx.Encoder, batch *sources.Batch, cell sources.Cell) {
	switch {
	case cell.Kind == sources.FloatValue:
		e.Raw(storage.RealValue(cell.Float()).Append(nil))
	case cell.Kind != sources.JSONValue:
		batch.EncodeJSON(e, cell)
	case (f.Type == sources.JSON || f.Type == sources.Any) && isNested(batch.Bytes(cell)):
		// In JSON a line break can only be white space. Map also mends broken UTF-8.
		e.Raw(bytes.Map(func(r rune) rune {
			if r == '\n' || r == '\r' {
				return ' '
			}
			return r
		}, batch.Bytes(cell)))
	default:
		e.ByteStrEscape(batch.Bytes(cell))
	}
}
