package jsonrow

import (
	"bytes"
	"encoding/binary"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"tapdeck/sources/row"
)

// Identity is a hash of an object that ignores the order of members at every
// depth, how strings are escaped, and top-level null, "", {} and []. Numbers
// count as written. Stored keys are made from it, so it must never change.
//
// Each member is hashed with its name as the seed, and the hashes are added:
// a sum needs no sorting.
type Identity struct{ hi, lo uint64 }

func (id *Identity) add(other Identity) { id.hi, id.lo = id.hi+other.hi, id.lo+other.lo }

// Bytes returns the hash.
func (id Identity) Bytes() (b [16]byte) {
	binary.BigEndian.PutUint64(b[:], id.hi)
	binary.BigEndian.PutUint64(b[8:], id.lo)
	return b
}

// IdentityOf is the Identity of a valid object in which every field identifies.
func IdentityOf(object []byte) (id Identity) {
	_ = jx.DecodeBytes(object).ObjBytes(func(d *jx.Decoder, name []byte) error {
		seed := xxh3.Hash(name)
		raw, err := d.Raw()
		raw = trimSpace(raw)
		if err != nil || isBlank(raw) {
			return err
		}
		hash, err := hashValue(jx.DecodeBytes(raw), seed, 1)
		id.add(hash)
		return err
	})
	return id
}

func isBlank(raw []byte) bool {
	if raw[0] == '{' || raw[0] == '[' {
		return len(bytes.TrimSpace(raw[1:len(raw)-1])) == 0
	}
	return string(raw) == "null" || string(raw) == `""`
}

// kindSeeds keep 12 apart from "12".
var kindSeeds = [...]uint64{jx.String: 1, jx.Number: 2, jx.Null: 3, jx.Bool: 4, jx.Array: 5, jx.Object: 6}

func hashScalar(seed uint64, kind jx.Type, text []byte) Identity {
	hash := xxh3.Hash128Seed(text, seed+kindSeeds[kind])
	return Identity{hash.Hi, hash.Lo}
}

func hashValue(d *jx.Decoder, seed uint64, depth int) (Identity, error) {
	var members Identity
	var err error
	add := func(seed uint64) error {
		hash, err := hashValue(d, seed, depth+1)
		members.add(hash)
		return err
	}
	kind := d.Next()
	switch {
	case kind == jx.String:
		text, err := d.StrBytes()
		return hashScalar(seed, kind, text), err
	case kind != jx.Object && kind != jx.Array:
		raw, err := d.Raw()
		return hashScalar(seed, kind, trimSpace(raw)), err
	case depth >= row.MaxDepth:
		err = errTooDeep
	case kind == jx.Object:
		err = d.ObjBytes(func(_ *jx.Decoder, name []byte) error { return add(xxh3.Hash(name)) })
	default:
		var place uint64
		err = d.Arr(func(*jx.Decoder) error {
			place += uint64(len(kindSeeds))
			return add(place)
		})
	}
	sum := members.Bytes()
	return hashScalar(seed, kind, sum[:]), err
}
