package singer

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/go-faster/jx"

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
	_ = jx.DecodeBytes(jsonrow.Member(schema, "properties")).Obj(func(d *jx.Decoder, field string) error {
		property, err := d.Raw()
		stream.Columns = append(stream.Columns, sources.Column{Name: field, Type: typeOf(property)})
		return err
	})
	for _, field := range key {
		stream.Columns = append(stream.Columns, sources.Column{Name: field, Type: sources.Any})
	}
	stream.Columns = sources.MergeColumns(stream.Columns)
	return stream
}

func typeOf(property []byte) sources.Type {
	if own, _ := jsonrow.Text(property, TypeKeyword); slices.Contains(ownTypes, sources.Type(own)) {
		return sources.Type(own)
	}
	types := slices.Compact(slices.Sorted(slices.Values(alternatives(property, 0))))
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

// alternatives are the types that a property allows besides null.
func alternatives(property []byte, depth int) (types []sources.Type) {
	const deepest = 10
	for _, keyword := range []string{"anyOf", "oneOf"} {
		for _, option := range items(jsonrow.Member(property, keyword)) {
			if depth < deepest {
				types = append(types, alternatives(option, depth+1)...)
			}
		}
	}
	format, _ := jsonrow.Text(property, "format")
	for _, name := range texts(jsonrow.Member(property, "type")) {
		switch name {
		case "null":
		case "string":
			types = append(types, cmp.Or(map[string]sources.Type{"date-time": sources.TimeMicros, "date": sources.Date}[format], sources.Text))
		case "integer", "number", "boolean":
			types = append(types, sources.Type(name))
		case "object", "array":
			types = append(types, sources.JSON)
		default:
			types = append(types, sources.Any)
		}
	}
	return types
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
