package jsonrow

import (
	"encoding/json"
	"errors"

	"github.com/go-faster/jx"

	"tapdeck/sources/row"
)

// Member returns one member of an object as it is written, or nil.
func Member(object []byte, name string) (value jx.Raw) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(object)
	found := errors.New("found")
	_ = d.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		if string(key) != name {
			return d.Skip()
		}
		value, _ = d.Raw()
		return found
	})
	return trimSpace(value)
}

// Lookup is Member for a dotted path. A member that has the dots in its name comes first.
func Lookup(object []byte, path string) jx.Raw {
	if value := Member(object, path); len(value) > 0 {
		return value
	}
	for at := range len(path) {
		if path[at] != '.' {
			continue
		}
		if inner := Member(object, path[:at]); inner.Type() == jx.Object {
			return Lookup(inner, path[at+1:])
		}
	}
	return nil
}

// Names lists an object's members.
func Names(object []byte) (names []string) {
	_ = jx.DecodeBytes(object).Obj(func(d *jx.Decoder, name string) error {
		names = append(names, name)
		return d.Skip()
	})
	return names
}

// Text returns a member that is a string.
func Text(object []byte, name string) (string, bool) {
	text, err := jx.DecodeBytes(Member(object, name)).Str()
	return text, err == nil
}

// Int returns a member that is a whole number.
func Int(object []byte, name string) (int64, bool) { return row.ParseInteger(Member(object, name)) }

// Items reads an array, or takes any other value as its only item.
func Items(value []byte) (all []json.RawMessage) {
	if len(value) > 0 && json.Unmarshal(value, &all) != nil {
		return []json.RawMessage{value}
	}
	return all
}
