package jsonrow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// The limits of what is kept of an Envelope.
const mostEnvelopeMembers, deepestEnvelope, longestEnvelopeValue = 1000, 6, 64 << 10

const (
	// mostKeptBytes bounds the memory of an Envelope, in which a member costs memberBytes besides its text.
	mostKeptBytes, memberBytes = 32 << 20, 64
	// mostBytesBesideRecords leaves room for another long list in the same reply.
	mostBytesBesideRecords = 1 << 30
)

func tooMuchBesideRecords(what string) error {
	return &problem.Problem{
		What: "beside its records, a reply from the source has " + what,
		Next: "ask for fewer fields or smaller pages, or leave this stream out",
	}
}

var (
	errLongName = tooMuchBesideRecords(fmt.Sprintf("a name past the limit of %d kB", longestEnvelopeValue>>10))
	errManyKept = tooMuchBesideRecords(fmt.Sprintf("single values past the limit of %d MB", mostKeptBytes>>20))
	errEndless  = tooMuchBesideRecords(fmt.Sprintf("more than the limit of %d GB", mostBytesBesideRecords>>30))
)

// Envelope is what a reply holds besides its records.
type Envelope struct {
	// Members are the values that are not objects, as written and by their dotted paths. A long array is cut to `[…]`.
	Members map[string][]byte
	// Found means that the records' place held an array or null.
	Found bool
}

// ErrNotObject is a record that is no object.
var ErrNotObject = errors.New("a record is not an object")

// EachAt is Each for an array at a dotted path, or "" for the body itself. Valid JSON without one is no error.
func EachAt(body io.Reader, path string, use func(object []byte) error) (Envelope, error) {
	w := &envelopeWalk{limited: &rowLimit{Reader: body}, path: path, use: use, Envelope: Envelope{Members: map[string][]byte{}}}
	w.json = jx.Decode(w.limited, readBufferBytes)
	err := w.value("", 0)
	switch {
	case w.stopped != nil:
		return w.Envelope, w.stopped
	case w.limited.read > row.MaxRowBytes:
		return w.Envelope, row.TooLong("a row from the source")
	case err == nil && (w.json.Next() != jx.Invalid || !errors.Is(w.json.Skip(), io.EOF)):
		err = errors.New("more follows its end")
	}
	return w.Envelope, syntax(err)
}

type envelopeWalk struct {
	Envelope
	json    *jx.Decoder
	limited *rowLimit
	path    string
	use     func([]byte) error
	stopped error
	// kept is the size of Members, and inRecords what was read within the array of records.
	kept      int
	inRecords int64
}

func (w *envelopeWalk) value(at string, depth int) error {
	w.limited.read = 0
	switch kind := w.json.Next(); {
	case len(at) > longestEnvelopeValue:
		return errLongName
	case w.isEndless():
		return errEndless
	case at == w.path && kind == jx.Array:
		w.Found = true
		before := w.limited.total
		err := w.json.Arr(func(*jx.Decoder) error { return w.record() })
		w.inRecords += w.limited.total - before
		return err
	case w.path == "." && kind == jx.Object:
		w.Found = true
		return w.record()
	case at == w.path && kind == jx.Null && depth > 0:
		w.Found = true
		return w.json.Null()
	case kind == jx.Object && (depth < deepestEnvelope || strings.HasPrefix(w.path, at+".")):
		return w.json.Obj(func(_ *jx.Decoder, name string) error { return w.value(strings.TrimPrefix(at+"."+name, "."), depth+1) })
	case kind == jx.Array:
		return w.array(at)
	default:
		raw, err := w.json.Raw()
		return cmp.Or(err, w.keep(at, trimSpace(raw)))
	}
}

func (w *envelopeWalk) isEndless() bool {
	return w.limited.total-w.inRecords > mostBytesBesideRecords
}

func (w *envelopeWalk) record() error {
	w.limited.read = 0
	if w.json.Next() != jx.Object && w.json.Next() != jx.Invalid {
		w.stopped = ErrNotObject
		return w.stopped
	}
	object, err := w.json.Raw()
	if err == nil {
		w.stopped = w.use(trimSpace(object))
	}
	return cmp.Or(err, w.stopped)
}

// array goes item by item, since it may be another long list.
func (w *envelopeWalk) array(at string) error {
	var items [][]byte
	size := 0
	err := w.json.Arr(func(*jx.Decoder) error {
		w.limited.read = 0
		if w.isEndless() {
			return errEndless
		}
		item, err := w.json.Raw()
		size += len(item) + 1
		if size < longestEnvelopeValue {
			items = append(items, bytes.Clone(trimSpace(item)))
		}
		return err
	})
	if size >= longestEnvelopeValue {
		items = [][]byte{[]byte("…")}
	}
	return cmp.Or(err, w.keep(at, append(append([]byte("["), bytes.Join(items, []byte(","))...), ']')))
}

// keep leaves out deep members to make room for those near the top. One of these may lead to the next page, so it fails sooner than drop it.
func (w *envelopeWalk) keep(at string, raw []byte) error {
	crowded := len(w.Members) >= mostEnvelopeMembers || w.kept > mostKeptBytes/2
	if len(raw) > longestEnvelopeValue+2 || (crowded && strings.Count(at, ".") >= 2) {
		return nil
	}
	w.kept += len(at) + len(raw) + memberBytes
	if w.kept > mostKeptBytes {
		return errManyKept
	}
	w.Members[at] = bytes.Clone(raw)
	return nil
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

// rowLimit ends a body in which one row goes on for too long.
type rowLimit struct {
	io.Reader
	read  int
	total int64
}

func (r *rowLimit) Read(p []byte) (int, error) {
	if r.read > row.MaxRowBytes {
		return 0, io.ErrShortBuffer
	}
	n, err := r.Reader.Read(p)
	r.read, r.total = r.read+n, r.total+int64(n)
	return n, err
}
