package singer

import (
	"cmp"
	"encoding/json"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// TypeKeyword carries our own type in a JSON Schema, which cannot say how wide a time is.
const TypeKeyword = "x-tapdeck-type"

var ownTypes = []sources.Type{
	sources.Any, sources.Text, sources.Integer, sources.Number, sources.Boolean, sources.Time, sources.TimeMillis, sources.TimeMicros, sources.Date, sources.JSON,
}

// declare makes a stream of a JSON Schema. original is the tap's name for it.
func declare(name, original string, schema []byte, key []string) sources.Stream {
	stream := sources.Stream{Name: name, Doc: "One row per record of the tap's stream " + original + ".", Kind: sources.Cursor, Key: key}
	// A schema without properties declares no column, and its records bring their own.
	stream.Columns = newSchemaReader(schema).columns()
	for _, field := range key {
		stream.Columns = append(stream.Columns, sources.Column{Name: field, Type: sources.Any})
	}
	stream.Columns = sources.MergeColumns(stream.Columns)
	return stream
}

// shape is what a schema says of a value. No types means that it says nothing of them.
type shape struct {
	// types are those allowed besides null. own is the value of TypeKeyword.
	types  []sources.Type
	own    sources.Type
	format string
}

func distinct[T cmp.Ordered](all []T) []T { return slices.Compact(slices.Sorted(slices.Values(all))) }

// and is the shape of a value that has both.
func (s shape) and(other shape) shape {
	both := shape{own: cmp.Or(s.own, other.own), format: cmp.Or(s.format, other.format)}
	within := func(narrow, wide []sources.Type) []sources.Type {
		return slices.DeleteFunc(slices.Clone(narrow), func(t sources.Type) bool {
			return len(wide) > 0 && !slices.Contains(wide, t) && !slices.Contains(wide, sources.Any) && !slices.Contains(wide, widerTypes[t])
		})
	}
	both.types = distinct(append(within(s.types, other.types), within(other.types, s.types)...))
	return both
}

var (
	widerTypes = map[sources.Type]sources.Type{sources.Integer: sources.Number, sources.TimeMicros: sources.Text, sources.Date: sources.Text}
	formats    = map[string]sources.Type{"date-time": sources.TimeMicros, "date": sources.Date}
)

func (s shape) formatted() []sources.Type {
	types := slices.Clone(s.types)
	if at := slices.Index(types, sources.Text); at >= 0 {
		types[at] = cmp.Or(formats[s.format], sources.Text)
	}
	return distinct(types)
}

func (s shape) columnType() sources.Type {
	if s.own != "" {
		return s.own
	}
	types := s.formatted()
	switch {
	case len(types) == 1:
		return types[0]
	case slices.Equal(types, []sources.Type{sources.Integer, sources.Number}):
		return sources.Number
	case slices.Equal(types, []sources.Type{sources.Text, sources.TimeMicros}):
		return sources.TimeMicros // Taps allow plain text for the times that do not parse.
	default:
		return sources.Any
	}
}

// plainShape follows no reference or combination.
func plainShape(property []byte) (s shape) {
	if own, _ := jsonrow.Text(property, TypeKeyword); slices.Contains(ownTypes, sources.Type(own)) {
		s.own = sources.Type(own)
	}
	s.format, _ = jsonrow.Text(property, "format")
	for _, name := range texts(jsonrow.Member(property, "type")) {
		switch name {
		case "null":
		case "string":
			s.types = append(s.types, sources.Text)
		case "integer", "number", "boolean":
			s.types = append(s.types, sources.Type(name))
		case "object", "array":
			s.types = append(s.types, sources.JSON)
		default:
			s.types = append(s.types, sources.Any)
		}
	}
	return s
}

// items reads an array, or takes any other value as its only item.
func items(value []byte) (all []json.RawMessage) {
	if len(value) > 0 && json.Unmarshal(value, &all) != nil {
		return []json.RawMessage{value}
	}
	return all
}

// texts reads a string or an array of them.
func texts(value []byte) (all []string) {
	for _, item := range items(value) {
		var text string
		if json.Unmarshal(item, &text) == nil && text != "" {
			all = append(all, text)
		}
	}
	return all
}
