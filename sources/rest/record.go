package rest

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"tapdeck/internal/secret"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// nullInKey is stored for a null in part of a key, since SQLite lets no two nulls be the same.
const nullInKey = `"(null)"`

// keyPart is one field of a record's key. Values that SQLite would take for one, though they differ, are made text.
func keyPart(object []byte, field string) (v value, respelt bool) {
	v = value(jsonrow.Lookup(object, field))
	switch {
	case isNull(v):
		return value(nullInKey), true
	case v[0] == '"' && (!utf8.Valid(v) || hasLoneSurrogate(v)):
		return textValue(strings.Trim(fmt.Sprintf("%+q", v[1:len(v)-1]), `"`)), true
	}
	return v, false
}

var surrogate = regexp.MustCompile(`(?i)\\ud[89a-f]`)

// hasLoneSurrogate runs for every key, of which few have any escape.
func hasLoneSurrogate(text value) bool {
	return bytes.IndexByte(text, '\\') >= 0 && surrogate.Match(text) && strings.ContainsRune(textOf(text), utf8.RuneError)
}

// identify hashes a record's key as it is stored, so that no record overwrites another unnoticed.
func (r *resource) identify(object []byte) (hash uint64, err error) {
	nulls := 0
	for _, field := range r.key {
		v, _ := keyPart(object, field)
		switch {
		case string(v) == nullInKey:
			nulls++
		case v[0] == '"' && bytes.IndexByte(v, '\\') >= 0:
			v = value(`"` + textOf(v) + `"`)
		case v[0] == 't':
			v = value("1")
		case v[0] == 'f':
			v = value("0")
		case v[0] != '"' && bytes.ContainsAny(v, ".eE"):
			if number, exact := row.ParseDecimal(v); exact {
				v = strconv.AppendFloat(nil, number, 'f', -1, 64)
			}
		}
		hash = xxh3.HashSeed(v, hash)
	}
	if nulls > 0 && nulls == len(r.key) {
		return 0, r.missingField("key", r.key[0], object)
	}
	return hash, nil
}

func (r *resource) keyText(object []byte) string {
	values := make([]string, len(r.key))
	for i, field := range r.key {
		values[i] = string(jsonrow.Lookup(object, field))
	}
	return strings.Join(values, ", ")
}

func (l *list) keyRepeats(keyText string) error {
	return l.mistake("key", fmt.Sprintf("does not tell records apart: different ones have %.100s, and one would overwrite the other", secret.Scrub(keyText)),
		"add the fields that make it unique, under a new name for the resource")
}

// table writes a resource's records.
type table struct {
	*jsonrow.Decoder
	key     []string
	columns jx.Encoder
}

func (l *list) newTable(task sources.Task) *table {
	return &table{Decoder: jsonrow.NewDecoder(task.Output, jsonrow.Layout{Exact: true}), key: l.key}
}

// add sets the record, the columns that it inherits, and those of its key's fields that lie deeper or are respelt.
func (t *table) add(ctx context.Context, object []byte, inherited map[string]value) error {
	if err := t.Object(object); err != nil {
		return err
	}
	t.columns.Reset()
	t.columns.Obj(func(e *jx.Encoder) {
		for name, v := range inherited {
			e.Field(name, func(e *jx.Encoder) { e.Raw(v) })
		}
		for _, field := range t.key {
			if v, respelt := keyPart(object, field); respelt || (strings.Contains(field, ".") && len(jsonrow.Member(object, field)) == 0) {
				e.Field(field, func(e *jx.Encoder) { e.Raw(v) })
			}
		}
	})
	if err := t.Object(t.columns.Bytes()); err != nil {
		return err
	}
	return t.EndRow(ctx)
}
