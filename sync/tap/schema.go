// Package tap has tapdeck act as a Singer tap: a sink that writes messages, and a catalog.
package tap

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sources/singer"
)

// The fields that the tap adds.
const (
	deletedField = "_sdc_deleted_at"
	// markField repeats it, since targets built on the Meltano SDK drop that one unless they are told to keep it.
	markField = "_deleted_at"
	// misfitsField is JSON text: an object of the values that went out as null because they are not of their field's type.
	misfitsField = "_sdc_misfits"
)

var deletedColumn, markColumn = row.Column{Name: deletedField, Type: row.TimeMicros}, row.Column{Name: markField, Type: row.TimeMicros}

// field is a column as Singer has it. Its type never changes, and Any goes out as text.
type field struct {
	name string
	kind row.Type
}

func fieldOf(c row.Column) field { return field{c.Name, cmp.Or(c.Declared, c.Type)} }

// columnsOf is what a stream's first schema has, and so what discovery lists.
func columnsOf(stream sources.Stream, described []row.Column) []row.Column {
	added := []row.Column{{Name: misfitsField, Type: row.Text}}
	if stream.DeletedBy != nil || stream.MergedBy != nil || isReadWhole(stream) {
		added = append(added, deletedColumn)
	}
	columns := row.MergeColumns(stream.Columns, described, added)
	if slices.ContainsFunc(columns, func(c row.Column) bool { return c.Name == deletedField }) {
		return row.MergeColumns(columns, []row.Column{markColumn})
	}
	return columns
}

func isAdded(name string) bool {
	return name == deletedField || name == markField || name == misfitsField
}

// jsonTypes gives the types and the format that JSON Schema has for the field's values.
func (f field) jsonTypes() (types []string, format string) {
	switch f.kind {
	case row.Integer, row.Number, row.Boolean:
		return []string{string(f.kind)}, ""
	case row.JSON:
		return []string{"object", "array"}, ""
	case row.List:
		return []string{"array"}, ""
	case row.Date:
		return []string{"string"}, "date"
	case row.Time, row.TimeMillis, row.TimeMicros:
		return []string{"string"}, "date-time"
	default:
		return []string{"string"}, ""
	}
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
		if !slices.Contains(key, f.name) {
			types = append(types, "null")
		}
		e.FieldStart(f.name)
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
		if f.kind != row.List {
			text(singer.TypeKeyword, string(f.kind))
		}
		e.ObjEnd()
	}
	e.ObjEnd()
	e.ObjEnd()
	return e.Bytes()
}

// replicationKeys is the field that dates the rows of a stream that is read incrementally.
func replicationKeys(stream sources.Stream, fields []field) []string {
	if stream.Kind == sources.Snapshot || !slices.ContainsFunc(fields, func(f field) bool { return f.name == stream.TimeColumn }) {
		return []string{}
	}
	return []string{stream.TimeColumn}
}
