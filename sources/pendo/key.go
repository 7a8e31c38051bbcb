package pendo

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// keyedRows gives a key to rows for which Pendo declares none.
type keyedRows struct {
	*jsonrow.Decoder
	key []byte
}

func keyedSchema(stream string) []sources.Column {
	return append(jsonrow.Schema(schemas, stream), sources.Column{Name: sources.DerivedKey, Type: sources.Text})
}

// open sets an object's values and its `_key`: its time, so that keys arrive in order and
// the index stays cheap, and then 96 bits of its identity. The key is part of the file format.
func (r *keyedRows) open(object []byte) error {
	if err := r.Object(object); err != nil {
		return err
	}
	var at [8]byte
	binary.BigEndian.PutUint64(at[:], uint64(r.Millis()))
	hash := r.Identity().Bytes()
	r.key = base64.RawURLEncoding.AppendEncode(hex.AppendEncode(r.key[:0], at[2:]), hash[:12])
	return r.SetText(sources.DerivedKey, r.key)
}
