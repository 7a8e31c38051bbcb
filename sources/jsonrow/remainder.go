package jsonrow

import (
	"encoding/binary"

	"github.com/go-faster/jx"
)

// Remainder is the last object's members that do not count towards its Identity, packed
// for WithRemainder. It is valid until the next object, and empty without Layout.Identifies.
func (d *Decoder) Remainder() []byte { return d.remainder }

// setAside packs a member as its field's number, its kind, its length and its text.
func (d *Decoder) setAside(f *field, kind jx.Type, text []byte) {
	if d.layout.Identifies != nil {
		packed := append(binary.AppendUvarint(d.remainder, uint64(f.number)), byte(kind))
		d.remainder = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
	}
}

func (d *Decoder) unpack(remainder []byte, use func(name string, kind jx.Type, text []byte)) {
	for len(remainder) > 0 {
		number, n := binary.Uvarint(remainder)
		length, m := binary.Uvarint(remainder[n+1:])
		rest := remainder[n+1+m:]
		use(d.numbered[number].name, jx.Type(remainder[n]), rest[:length])
		remainder = rest[length:]
	}
}

// WithRemainder rebuilds an earlier object from its Remainder and from
// the last object, which must have the same Identity.
func (d *Decoder) WithRemainder(last, remainder []byte) ([]byte, error) {
	replaced := map[string]bool{}
	d.unpack(d.remainder, func(name string, _ jx.Type, _ []byte) { replaced[name] = true })
	var e jx.Encoder
	e.ObjStart()
	err := jx.DecodeBytes(last).Obj(func(members *jx.Decoder, name string) error {
		value, err := members.Raw()
		if !replaced[name] && value.Type() != jx.Null {
			e.FieldStart(name)
			e.Raw(value)
		}
		return err
	})
	d.unpack(remainder, func(name string, kind jx.Type, text []byte) {
		e.FieldStart(name)
		if kind == jx.String {
			e.ByteStr(text)
		} else {
			e.Raw(text)
		}
	})
	e.ObjEnd()
	return e.Bytes(), syntax(err)
}
