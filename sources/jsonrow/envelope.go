package jsonrow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// The limits of what is kept of an Envelope. They do not hold for a wanted member.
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
	// Found means that the records' place held records, an empty list or null.
	Found bool
}

// ErrNotObject is a record that is neither an object nor a row under named columns.
var ErrNotObject = errors.New("a record is not an object")

// List says where a reply has its records. A reply is one JSON value, or an object on each line.
type List struct {
	// At is a dotted path: "" for the reply itself, or "." if each reply is a record. Of an array on the way,
	// a number picks an item, and any other name goes through all.
	At string
	// Wanted are the paths that the Envelope keeps wherever they stand.
	Wanted []string
	// IsRecord, if set, accepts an object in place of the array.
	IsRecord func(object []byte) bool
	// Lines means that the reply is known to be JSON Lines, so it may have one line or none.
	Lines bool
}

// Each passes on the records as they arrive, each valid until use returns. Valid JSON without any is no error.
func (l List) Each(body io.Reader, use func(object []byte) error) (Envelope, error) {
	w := &envelopeWalk{List: l, limited: &rowLimit{Reader: body}, use: use, Envelope: Envelope{Members: map[string][]byte{}}}
	w.json = jx.Decode(w.limited, readBufferBytes)
	err := w.reply()
	switch {
	case w.stopped != nil:
		return w.Envelope, w.stopped
	case w.limited.read > row.MaxRowBytes:
		return w.Envelope, errLongRow
	}
	return w.Envelope, syntax(err)
}

type envelopeWalk struct {
	List
	Envelope
	json    *jx.Decoder
	limited *rowLimit
	use     func([]byte) error
	stopped error
	// kept is the size of Members, and inRecords what was read within the records.
	kept      int
	inRecords int64
	rows      rowsOfValues
}

// spot is a place in a reply.
type spot struct {
	path string
	// ahead is what is left of List.At, and astray the number of steps since the way there was left.
	ahead  string
	astray int
}

func (s spot) holdsRecords() bool { return s.astray == 0 && s.ahead == "" }

func (s spot) member(name string) spot {
	below := spot{path: strings.TrimPrefix(s.path+"."+name, "."), astray: s.astray + 1}
	if rest, leads := strings.CutPrefix(s.ahead+".", name+"."); leads && s.astray == 0 && s.ahead != "" {
		below.ahead, below.astray = strings.TrimSuffix(rest, "."), 0
	}
	return below
}

func (s spot) item(index int) spot {
	below := s.member(strconv.Itoa(index))
	next, _, _ := strings.Cut(s.ahead, ".")
	if _, err := strconv.Atoi(next); err != nil && s.astray == 0 {
		below.ahead, below.astray = s.ahead, 0
	}
	return below
}

func (w *envelopeWalk) reply() error {
	first := w.json.Next()
	if first == jx.Invalid && w.Lines {
		w.Found = true
	} else if err := w.line(); err != nil {
		return err
	}
	for first == jx.Object && w.json.Next() == jx.Object {
		w.Lines = true
		if err := w.line(); err != nil {
			return err
		}
	}
	if w.json.Next() != jx.Invalid || !errors.Is(w.json.Skip(), io.EOF) {
		return errors.New("more follows its end")
	}
	return nil
}

func (w *envelopeWalk) line() error {
	if w.At == "." && w.json.Next() == jx.Object {
		return w.object(spot{})
	}
	if err := w.value(spot{ahead: w.At}); err != nil {
		return err
	}
	return w.allNamed()
}

func (w *envelopeWalk) value(at spot) error {
	w.limited.read = 0
	switch kind := w.json.Next(); {
	case len(at.path) > longestEnvelopeValue:
		return errLongName
	case w.isEndless():
		return errEndless
	case at.holdsRecords() && kind == jx.Array:
		return w.records(at)
	case at.holdsRecords() && kind == jx.Object:
		return w.object(at)
	case at.holdsRecords() && kind == jx.Null && at.path != "":
		w.Found = true
		return w.json.Null()
	case kind == jx.Object && (at.astray < deepestEnvelope || w.isWanted(at)):
		return w.members(at)
	case kind == jx.Array && at.astray == 0 && w.At != ".":
		return w.items(at)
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

// isWanted is also true of what lies above or below a wanted path.
func (w *envelopeWalk) isWanted(at spot) bool {
	return slices.ContainsFunc(w.Wanted, func(path string) bool {
		return path != "" && (strings.HasPrefix(path+".", at.path+".") || strings.HasPrefix(at.path, path+"."))
	})
}

// members ends with the rows that waited for their columns' names, which may follow them.
func (w *envelopeWalk) members(at spot) error {
	err := w.json.Obj(func(_ *jx.Decoder, name string) error { return w.value(at.member(name)) })
	if err != nil || at.astray > 0 || w.rows.waiting == nil {
		return err
	}
	w.rows.findNames(w.Members, at.path)
	return w.rows.flush(w.pass)
}

func (w *envelopeWalk) allNamed() error {
	if w.rows.waiting != nil {
		w.stopped = ErrNotObject
	}
	return w.stopped
}

// items goes through an array on the way to the records. If it has none, neither are there records.
func (w *envelopeWalk) items(at spot) error {
	count := 0
	err := w.json.Arr(func(*jx.Decoder) error {
		count++
		return w.value(at.item(count - 1))
	})
	if count > 0 {
		return cmp.Or(err, w.keep(at, []byte("[…]")))
	}
	w.Found = w.Found || at.path != ""
	return cmp.Or(err, w.keep(at, []byte("[]")))
}

func (w *envelopeWalk) records(at spot) error {
	if err := w.allNamed(); err != nil {
		return err
	}
	w.Found = true
	w.rows.findNames(w.Members, parentOf(at.path))
	before := w.limited.total
	defer func() { w.inRecords += w.limited.total - before }()
	return w.json.Arr(func(*jx.Decoder) error {
		w.limited.read = 0
		kind := w.json.Next()
		raw, err := w.json.Raw()
		switch {
		case err != nil:
			return err
		case kind == jx.Object:
			return w.pass(trimSpace(raw))
		case kind == jx.Array && at.path != "":
			return w.rows.add(trimSpace(raw), w.pass)
		}
		w.stopped = ErrNotObject
		return w.stopped
	})
}

// object takes what stands in place of the array: a record, columns of values, or an envelope that At does not lead into.
func (w *envelopeWalk) object(at spot) error {
	w.limited.read = 0
	before := w.limited.total
	raw, err := w.json.Raw()
	if err != nil {
		return err
	}
	raw = bytes.Clone(trimSpace(raw))
	w.inRecords += w.limited.total - before
	isLine := at.path == "" && (w.Lines || w.At == "." || w.json.Next() == jx.Object)
	switch columns := columnsOfValues(raw); {
	case !isLine && columns != nil && columns.areOf(w.IsRecord):
		w.Found = true
		return columns.each(w.pass)
	case isLine, w.IsRecord != nil && w.IsRecord(raw):
		w.Found = true
		return w.pass(raw)
	}
	outer := w.json
	defer func() { w.json = outer }()
	w.json = jx.DecodeBytes(raw)
	return w.members(at)
}

func (w *envelopeWalk) pass(object []byte) error {
	w.stopped = w.use(object)
	return w.stopped
}

// array goes item by item, since it may be another long list.
func (w *envelopeWalk) array(at spot) error {
	var items [][]byte
	count, size, wanted := 0, 0, w.isWanted(at)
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
		if below := at.item(count); err == nil && wanted {
			err = w.keepWantedIn(below, trimSpace(item))
		}
		count++
		return err
	})
	if size >= longestEnvelopeValue {
		items = [][]byte{[]byte("…")}
	}
	return cmp.Or(err, w.keep(at, slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))))
}

// keepWantedIn serves a wanted path that leads through an array, such as links.0.href.
func (w *envelopeWalk) keepWantedIn(at spot, item []byte) error {
	if !slices.ContainsFunc(w.Wanted, func(path string) bool { return strings.HasPrefix(path+".", at.path+".") }) {
		return nil
	}
	outer := w.json
	defer func() { w.json = outer }()
	w.json = jx.DecodeBytes(item)
	return w.value(at)
}

// keep leaves out members far from the records to make room for those near them. One of these may lead to the next page, so it fails sooner than drop it.
func (w *envelopeWalk) keep(at spot, raw []byte) error {
	crowded := len(w.Members) >= mostEnvelopeMembers || w.kept > mostKeptBytes/2
	if (len(raw) > longestEnvelopeValue+2 || (crowded && at.astray > 2)) && !w.isWanted(at) {
		return nil
	}
	if earlier, repeated := w.Members[at.path]; repeated {
		w.kept -= len(at.path) + len(earlier) + memberBytes
	}
	w.kept += len(at.path) + len(raw) + memberBytes
	if w.kept > mostKeptBytes {
		return errManyKept
	}
	w.Members[at.path] = bytes.Clone(raw)
	return nil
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
