package rest

import (
	"context"
	"fmt"
	"strings"

	"tapdeck/internal/secret"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// identify hashes a record's key.
func (r *resource) identify(object []byte) (hash uint64, err error) {
	for _, field := range r.key {
		v := jsonrow.Lookup(object, field)
		if isNull(v) {
			return 0, r.missingField("key", field, object)
		}
		hash = xxh3.HashSeed(v, hash)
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

// add sets the record, the columns that it inherits, and those of its key's fields that lie deeper.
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
			if strings.Contains(field, ".") && len(jsonrow.Member(object, field)) == 0 {
				e.Field(field, func(e *jx.Encoder) { e.Raw(jsonrow.Lookup(object, field)) })
			}
		}
	})
	if err := t.Object(t.columns.Bytes()); err != nil {
		return err
	}
	return t.EndRow(ctx)
}
