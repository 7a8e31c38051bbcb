// Package tap has tapdeck act as a Singer tap: a sink that writes messages, and a catalog.
package tap

import (
	"encoding/json"
	"slices"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/singer"
)

// field is a column as Singer has it.
type field struct {
	sources.Column
	// loose means that text which does not fit the type has turned up.
	loose bool
}

func fieldsOf(columns []sources.Column) []field {
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i].Column = c
	}
	return fields
}

// jsonTypes gives the types and the format that JSON Schema has for the field's values.
func (f field) jsonTypes() (types []string, format string) {
	switch f.Type {
	case sources.Any:
		return []string{"string", "number", "boolean", "object", "array"}, ""
	case sources.Integer, sources.Number, sources.Boolean:
		types = []string{string(f.Type)}
	case sources.JSON:
		types = []string{"object", "array"}
	case sources.Text:
		return []string{"string"}, ""
	case sources.Date:
		types, format = []string{"string"}, "date"
	default:
		types, format = []string{"string"}, "date-time"
	}
	if f.loose {
		return slices.Compact(append(types, "string")), ""
	}
	return types, format
}

func schemaOf(fields []field, key []string) json.RawMessage {
	var e jx.Encoder
	text := func(name, value string) { e.Field(name, func(*jx.Encoder) { e.StrEscape(value) }) }
	e.ObjStart()
	text("type", "object")
	e.FieldStart("properties")
	e.ObjStart()
	for _, f := range fields {
		types, format := f.jsonTypes()
		if !slices.Contains(key, f.Name) {
			types = append(types, "null")
		}
		e.FieldStart(f.Name)
		e.ObjStart()
		e.FieldStart("type")
		e.Arr(func(*jx.Encoder) {
			for _, name := range types {
				e.Str(name)
			}
		})
		if format != "" {
			text("format", format)
		}
		if slices.Contains(types, "array") {
			// Some targets cannot do without it.
			e.FieldStart("items")
			e.ObjEmpty()
		}
		text(singer.TypeKeyword, string(f.Type))
		e.ObjEnd()
	}
	e.ObjEnd()
	e.ObjEnd()
	return e.Bytes()
}

// replicationKeys is the field that dates the rows of a stream that is read incrementally.
func replicationKeys(stream sources.Stream, fields []field) []string {
	if stream.Kind == sources.Snapshot || !slices.ContainsFunc(fields, func(f field) bool { return f.Name == stream.TimeColumn }) {
		return []string{}
	}
	return []string{stream.TimeColumn}
}
