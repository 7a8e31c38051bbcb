package pendo

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// keyedRows gives a key to rows for which Pendo declares none.
type keyedRows struct {
	*jsonrow.Decoder
	key []byte
	// visitor, if set, is added to each row.
	visitor string
}

// identity is the part of a row's hash that its key holds.
type identity [12]byte

func keyedSchema(stream string) []row.Column {
	columns := jsonrow.Schema(schemas, stream)
	for i, c := range columns {
		if c.Type == row.Any {
			columns[i].Declared = usualTypes[c.Name]
		}
	}
	return append(columns, row.Column{Name: row.DerivedKey, Type: row.Text})
}

func (r *keyedRows) identity() identity {
	hash := r.Identity().Bytes()
	return identity(hash[:])
}

// formatKey gives the open row's `_key`: its time, so that keys arrive in order and the
// index stays cheap, and then 96 bits of its identity. The key is part of the file format.
func (r *keyedRows) formatKey() []byte {
	var at [8]byte
	binary.BigEndian.PutUint64(at[:], uint64(r.Millis()))
	id := r.identity()
	r.key = base64.RawURLEncoding.AppendEncode(hex.AppendEncode(r.key[:0], at[2:]), id[:])
	return r.key
}

// write adds a row, which is the nth with its identity, counted from 1.
func (r *keyedRows) write(ctx context.Context, object []byte, nth int) error {
	if err := r.Object(object); err != nil {
		return err
	}
	key := r.formatKey()
	if nth > 1 {
		key = fmt.Appendf(key, ".%d", nth)
	}
	if r.visitor != "" {
		if err := r.SetText("visitorId", []byte(r.visitor)); err != nil {
			return err
		}
	}
	if err := r.SetText(row.DerivedKey, key); err != nil {
		return err
	}
	return r.EndRow(ctx)
}

// usualTypes are for the fields of events whose columns keep any type.
var usualTypes = map[string]row.Type{
	"latitude": row.Number, "longitude": row.Number, "loadTime": row.Number, "duration": row.Number,
	"properties": row.JSON, "parameters": row.JSON,
}
