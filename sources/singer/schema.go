package singer

import (
	"cmp"
	"encoding/json"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// TypeKeyword carries our own type in a JSON Schema, which cannot say how wide a time is.
const TypeKeyword = "x-tapdeck-type"

var ownTypes = []row.Type{
	row.Any, row.Text, row.Integer, row.Number, row.Boolean, row.Time, row.TimeMillis, row.TimeMicros, row.Date, row.JSON,
}

// declare makes a stream of a JSON Schema. original is the tap's name for it.
func declare(name, original string, schema []byte, key []string) sources.Stream {
	stream := sources.Stream{Name: name, Mutable: true, Doc: "One row per record of the tap's stream " + original + ".", Kind: sources.Cursor, Key: key}
	// A schema without properties declares no column, and its records bring their own.
	stream.Columns = newSchemaReader(schema).columns()
	for _, field := range key {
		stream.Columns = append(stream.Columns, row.Column{Name: field, Type: row.Any})
	}
	stream.Columns = row.MergeColumns(stream.Columns)
	return stream
}

// shape is what a schema says of a value. No types means that it says nothing of them.
type shape struct {
	// types are those allowed besides null. own is the value of TypeKeyword.
	types  []row.Type
	own    row.Type
	format string
}

func distinct[T cmp.Ordered](all []T) []T { return slices.Compact(slices.Sorted(slices.Values(all))) }

// and is the shape of a value that has both.
func (s shape) and(other shape) shape {
	both := shape{own: cmp.Or(s.own, other.own), format: cmp.Or(s.format, other.format)}
	within := func(narrow, wide []row.Type) []row.Type {
		return slices.DeleteFunc(slices.Clone(narrow), func(t row.Type) bool {
			return len(wide) > 0 && !slices.Contains(wide, t) && !slices.Contains(wide, row.Any) && !slices.Contains(wide, widerTypes[t])
		})
	}
	both.types = distinct(append(within(s.types, other.types), within(other.types, s.types)...))
	return both
}

var (
	widerTypes = map[row.Type]row.Type{row.Integer: row.Number, row.TimeMicros: row.Text, row.Date: row.Text}
	formats    = map[string]row.Type{"date-time": row.TimeMicros, "date": row.Date}
)

func (s shape) formatted() []row.Type {
	types := slices.Clone(s.types)
	if at := slices.Index(types, row.Text); at >= 0 {
		types[at] = cmp.Or(formats[s.format], row.Text)
	}
	return distinct(types)
}

func (s shape) columnType() row.Type {
	if s.own != "" {
		return s.own
	}
	types := s.formatted()
	switch {
	case len(types) == 1:
		return types[0]
	case slices.Equal(types, []row.Type{row.Integer, row.Number}):
		return row.Number
	case slices.Equal(types, []row.Type{row.Text, row.TimeMicros}):
		return row.TimeMicros // Taps allow plain text for the times that do not parse.
	default:
		return row.Any
	}
}

// plainShape follows no reference or combination.
func plainShape(property []byte) (s shape) {
	if own, _ := jsonrow.Text(property, TypeKeyword); slices.Contains(ownTypes, row.Type(own)) {
		s.own = row.Type(own)
	}
	s.format, _ = jsonrow.Text(property, "format")
	for _, name := range texts(jsonrow.Member(property, "type")) {
		switch name {
		case "null":
		case "string":
			s.types = append(s.types, row.Text)
		case "integer", "number", "boolean":
			s.types = append(s.types, row.Type(name))
		case "object", "array":
			s.types = append(s.types, row.JSON)
		default:
			s.types = append(s.types, row.Any)
		}
	}
	return s
}

// texts reads a string or an array of them.
func texts(value []byte) (all []string) {
	for _, item := range jsonrow.Items(value) {
		var text string
		if json.Unmarshal(item, &text) == nil && text != "" {
			all = append(all, text)
		}
	}
	return all
}
