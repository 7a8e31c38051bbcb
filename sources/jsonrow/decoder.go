// Package jsonrow turns JSON objects into typed rows, one object in memory at a time.
package jsonrow

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"tapdeck/sources/row"
)

// Layout says how a stream's objects map to columns. A field that it does not
// list gets a column of type Any.
type Layout struct {
	Columns []row.Column
	// Declared gives Column.Declared, also to fields that are not among the Columns.
	Declared map[string]row.Type
	// Flatten names a member that holds groups of fields. Each becomes a column, member.group.field.
	Flatten string
	// Time names the field that Decoder.Millis returns.
	Time string
	// Identifies, if set, picks the fields that count towards Decoder.Identity.
	Identifies func(field string) bool
	// Exact keeps a fraction as text if a float would round it.
	Exact bool
}

// Decoder sets the values of rows from JSON objects.
type Decoder struct {
	*row.Rows

	layout   Layout
	types    map[string]row.Type
	fields   map[string]*field
	json     jx.Decoder
	identity Identity
	millis   int64
	// remainder is built only if the layout has Identifies.
	remainder []byte
	numbered  []*field
	// last is the field seen before; objects mostly repeat their order.
	last *field
}

type field struct {
	name       string
	kind       row.Type
	column     int
	number     int
	identifies bool
	seed       uint64
	next       *field
}

// NewDecoder returns a decoder that writes to out.
func NewDecoder(out row.Output, layout Layout) *Decoder {
	d := &Decoder{Rows: row.NewRows(out), layout: layout, types: map[string]row.Type{}, fields: map[string]*field{}, last: &field{}}
	for _, c := range layout.Columns {
		d.types[c.Name] = c.Type
	}
	return d
}

// Row adds one object as a whole row.
func (d *Decoder) Row(ctx context.Context, object []byte) error {
	if err := d.Object(object); err != nil {
		return err
	}
	return d.EndRow(ctx)
}

// Object sets the object's members in the open row, which it empties if it fails.
func (d *Decoder) Object(object []byte) error {
	d.identity, d.millis, d.remainder = Identity{}, 0, d.remainder[:0]
	d.json.ResetBytes(object)
	err := d.json.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		if d.layout.Flatten != "" && string(name) == d.layout.Flatten {
			const groupsAndFields = 2
			return d.flatten(bytes.Clone(name), groupsAndFields)
		}
		return d.member(name)
	})
	if err != nil {
		d.DropRow()
	}
	return syntax(err)
}

// Identity is the hash of the last object's identifying fields.
func (d *Decoder) Identity() Identity { return d.identity }

// Millis is the last object's time in epoch milliseconds, or 0.
func (d *Decoder) Millis() int64 { return d.millis }

// SetText sets a field that the API leaves out of its objects, such as a parent's id.
func (d *Decoder) SetText(name string, text []byte) error {
	column, err := d.Column(row.Column{Name: name, Type: row.Text})
	if err == nil {
		d.Text(column, text)
	}
	return err
}

// SetInt is SetText for an integer.
func (d *Decoder) SetInt(name string, n int64) error {
	column, err := d.Column(row.Column{Name: name, Type: row.Integer})
	if err == nil {
		d.Int(column, n)
	}
	return err
}

func (d *Decoder) flatten(path []byte, levels int) error {
	if levels == 0 || d.json.Next() != jx.Object {
		return d.member(path)
	}
	return d.json.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		return d.flatten(append(append(path, '.'), name...), levels-1)
	})
}

func (d *Decoder) member(name []byte) error {
	kind := d.json.Next()
	if kind == jx.Null {
		return d.json.Null()
	}
	f, err := d.field(name)
	if err != nil {
		return err
	}
	if kind == jx.String {
		text, err := d.json.StrBytes()
		d.setString(f, text)
		if f.identifies && len(text) > 0 {
			d.identity.add(hashScalar(f.seed, kind, text))
		} else {
			d.setAside(f, kind, text)
		}
		return err
	}
	raw, err := d.json.Raw()
	if err != nil {
		return err
	}
	raw = trimSpace(raw)
	switch kind {
	case jx.Number:
		d.setNumber(f, raw)
	case jx.Bool:
		d.setBool(f, raw)
	default:
		return d.setNested(f, raw)
	}
	if f.identifies {
		d.identity.add(hashScalar(f.seed, kind, raw))
	} else {
		d.setAside(f, kind, raw)
	}
	return nil
}

func (d *Decoder) field(name []byte) (*field, error) {
	f := d.last.next
	if f == nil || f.name != string(name) {
		f = d.fields[string(name)]
		if f == nil {
			var err error
			if f, err = d.newField(string(name)); err != nil {
				return nil, err
			}
		}
		d.last.next = f
	}
	d.last = f
	return f, nil
}

func (d *Decoder) newField(name string) (f *field, err error) {
	f = &field{name: name, kind: cmp.Or(d.types[name], row.Any), seed: xxh3.HashString(name), identifies: d.layout.Identifies != nil && d.layout.Identifies(name)}
	if f.column, err = d.Column(row.Column{Name: name, Type: f.kind, Declared: d.layout.Declared[name]}); err != nil {
		return nil, err
	}
	d.fields[name], f.number, d.numbered = f, len(d.numbered), append(d.numbered, f)
	return f, nil
}

func (d *Decoder) setString(f *field, text []byte) {
	switch f.kind {
	case row.Any, row.Text:
		d.Text(f.column, text)
	case row.Time, row.TimeMillis, row.TimeMicros, row.Date:
		d.Parse(f.column, text)
	case row.Number:
		// Decimals are often sent as strings, to protect their digits.
		if _, exact := row.ParseDecimal(text); !exact && d.LongFraction(f.column, text) {
			return
		}
		fallthrough
	default:
		d.Text(f.column, text)
		d.Misfit(f.column)
	}
}

// The range of epoch milliseconds whose year has four digits.
const firstMilli, lastMilli = -62167219200000, 253402300799999

func (d *Decoder) setNumber(f *field, raw []byte) {
	switch f.kind {
	case row.Integer, row.Number, row.Boolean:
		d.Parse(f.column, raw)
		return
	case row.Any:
		if n, whole := row.ParseInteger(raw); whole && bytes.IndexByte(raw, '.') < 0 {
			d.Int(f.column, n)
			return
		}
		if number, exact := row.ParseDecimal(raw); exact && (bytes.IndexByte(raw, '.') >= 0 || bytes.ContainsAny(raw, "eE")) {
			d.Float(f.column, number)
			return
		}
		if !d.layout.Exact && d.LongFraction(f.column, raw) {
			return
		}
	case row.TimeMillis:
		if ms, whole := row.ParseInteger(raw); whole && ms >= firstMilli && ms <= lastMilli {
			d.Time(f.column, time.UnixMilli(ms))
			if f.name == d.layout.Time {
				d.millis = ms
			}
			return
		}
	default:
	}
	d.Text(f.column, raw)
	d.Misfit(f.column)
}

func (d *Decoder) setBool(f *field, raw []byte) {
	if f.kind == row.Any || f.kind == row.Boolean {
		d.Bool(f.column, raw[0] == 't')
		return
	}
	d.Text(f.column, raw)
	d.Misfit(f.column)
}

func (d *Decoder) setNested(f *field, raw []byte) error {
	d.JSON(f.column, raw)
	if f.kind != row.Any && f.kind != row.JSON {
		d.Misfit(f.column)
	}
	identifies := f.identifies && !isBlank(raw)
	if !identifies {
		d.setAside(f, jx.Object, raw)
	}
	// Walking the value also checks its depth, which a short one cannot exceed.
	if !f.identifies && bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) < row.MaxDepth {
		return nil
	}
	nested := jx.GetDecoder()
	defer jx.PutDecoder(nested)
	nested.ResetBytes(raw)
	hash, err := hashValue(nested, f.seed, 1)
	if identifies {
		d.identity.add(hash)
	}
	return err
}
