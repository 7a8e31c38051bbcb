package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"tapdeck/storage/query"
)

// rowGroupBytes bounds the memory: one row group fills while another is encoded.
const rowGroupBytes = 8 << 20

// column is a row group's values of one column. If they are of one kind, they are in Parquet's plain encoding already.
type column struct {
	// kinds has a query.Kind for each row.
	kinds []byte
	// values has 8 bytes for a number, a length of 4 bytes before text, and nothing for a null.
	values []byte
}

// add takes every so many of the values, and returns by how many bytes the column grew.
func (c *column) add(batch []query.Value, every int) int {
	rows := (len(batch) + every - 1) / every
	kinds, values := slices.Grow(c.kinds, rows)[:len(c.kinds)+rows], c.values
	for i, added := 0, kinds[len(c.kinds):]; i < len(added); i++ {
		v := &batch[i*every]
		added[i] = byte(v.Kind)
		if v.Kind == query.Null {
			continue
		}
		if need := len(v.Bytes) + 8; cap(values)-len(values) < need {
			values = slices.Grow(values, max(need, len(values))) // append would grow a long slice in many small steps.
		}
		if v.Kind < query.Text {
			values = binary.LittleEndian.AppendUint64(values, uint64(v.Int()))
		} else {
			values = appendSized(values, v.Bytes)
		}
	}
	grown := len(kinds) + len(values) - len(c.kinds) - len(c.values)
	c.kinds, c.values = kinds, values
	return grown
}

func appendSized(to, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(to, uint32(len(text))), text...)
}

// onlyKind is that of all values that are not null, or Null if they have several.
func (c *column) onlyKind() query.Kind {
	only := query.Null
	for kind := query.Integer; kind <= query.Blob; kind++ {
		if bytes.IndexByte(c.kinds, byte(kind)) < 0 {
			continue
		}
		if only != query.Null {
			return query.Null
		}
		only = kind
	}
	return only
}

// present yields the values that are not null. Each is valid until the next.
func (c *column) present(yield func(*query.Value) bool) {
	v, rest := new(query.Value), c.values
	for _, kind := range c.kinds {
		switch query.Kind(kind) {
		case query.Null:
			continue
		case query.Integer:
			*v, rest = query.IntegerValue(int64(binary.LittleEndian.Uint64(rest))), rest[8:]
		case query.Real:
			*v, rest = query.RealValue(math.Float64frombits(binary.LittleEndian.Uint64(rest))), rest[8:]
		default:
			v.Kind = query.Kind(kind)
			v.Bytes, rest = cutSized(rest)
		}
		if !yield(v) {
			return
		}
	}
}

func cutSized(values []byte) (text, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(values))
	return values[4:end], values[end:]
}

// texts yields the values of a column without numbers.
func (c *column) texts(yield func([]byte) bool) {
	for rest := c.values; len(rest) > 0; {
		var text []byte
		text, rest = cutSized(rest)
		if !yield(text) {
			return
		}
	}
}

// integerBounds takes a column of integers.
func (c *column) integerBounds() (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	for rest := c.values; len(rest) >= 8; rest = rest[8:] {
		n := int64(binary.LittleEndian.Uint64(rest))
		least, most = min(least, n), max(most, n)
	}
	return least, most
}

type rowGroup []column

// empty keeps the buffers, unless long values in one column after another have left them too large together.
func (g rowGroup) empty() {
	room, used := 0, 0
	for i, c := range g {
		room, used = room+cap(c.kinds)+cap(c.values), used+len(c.kinds)+len(c.values)
		g[i] = column{c.kinds[:0], c.values[:0]}
	}
	if room > 3*max(used, rowGroupBytes) {
		clear(g)
	}
}

// spareGroups serves an export, which writes thousands of small files.
var spareGroups = sync.Pool{New: func() any { return new(rowGroup) }}

// fill reads rows until the group is full, or until io.EOF.
func (g rowGroup) fill(rows query.Rows) error {
	g.empty()
	for size, width := 0, len(rows.Columns()); size < rowGroupBytes; {
		batch, err := rows.Next()
		if err != nil {
			return err
		}
		for i := range min(len(g), len(batch)) {
			size += g[i].add(batch[i:], width)
		}
	}
	return nil
}

// eachRowGroup passes on the first columns of the rows. use runs on another core, while the next group is read.
func eachRowGroup(rows query.Rows, columns int, use func(rowGroup) error) error {
	var groups [2]*rowGroup
	for i := range groups {
		groups[i] = spareGroups.Get().(*rowGroup)
		if len(*groups[i]) != columns {
			*groups[i] = make(rowGroup, columns)
		}
	}
	defer func() {
		spareGroups.Put(groups[1])
		spareGroups.Put(groups[0])
	}()
	var other background
	for turn := 0; ; turn++ {
		group := *groups[turn%2]
		end := group.fill(rows)
		if err := other.wait(); err != nil {
			return err
		}
		switch {
		case end == nil:
			other.start(func() error { return use(group) })
		case !errors.Is(end, io.EOF):
			return end
		case len(group[0].kinds) > 0:
			return use(group)
		default:
			return nil
		}
	}
}

// background runs one job at a time beside its caller.
type background struct {
	running sync.WaitGroup
	err     error
}

// start must follow wait.
func (b *background) start(job func() error) { b.running.Go(func() { b.err = job() }) }

func (b *background) wait() error {
	b.running.Wait()
	return b.err
}
