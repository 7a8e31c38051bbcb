package sync

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// recount works out what a table would hold of a read, in place of storing it. It keeps a hash of each key.
type recount struct {
	stream sources.Stream
	scope  row.Scope
	// delivered counts every row, those that repeat or are kept out of the file too.
	delivered int64
	sums      map[xxh3.Uint128][]int64
}

func newRecount(stream sources.Stream, scope row.Scope) *recount {
	return &recount{stream: stream, scope: scope, sums: map[xxh3.Uint128][]int64{}}
}

func (r *recount) add(batch *row.Batch) {
	for record := range batch.Len() {
		key, sums, inScope := make([][]byte, len(r.stream.Key)), make([]int64, len(r.stream.Sums)), true
		for _, cell := range batch.Row(record) {
			name := batch.Columns[cell.Column].Name
			if at := slices.Index(r.stream.Sums, name); at >= 0 && cell.Kind == row.IntValue {
				sums[at] = cell.Int()
			} else if at >= 0 && batch.Columns[cell.Column].Type == row.TimeMillis {
				t, _ := row.ParseTime(textOf(batch, cell))
				sums[at] = t.UnixMilli()
			}
			if at := slices.Index(r.stream.Key, name); at >= 0 {
				key[at] = textOf(batch, cell)
			}
			if name == r.scope.Parent && slices.Contains(r.scope.Except, string(textOf(batch, cell))) {
				inScope = false
			}
		}
		if inScope {
			r.sums[xxh3.Hash128(bytes.Join(key, []byte{0}))] = sums
		}
	}
}

func textOf(batch *row.Batch, cell row.Cell) []byte {
	if cell.HasText() {
		return batch.Bytes(cell)
	}
	return strconv.AppendInt(nil, cell.Int(), 10)
}

func (r *recount) count() sources.RowCount {
	c := sources.RowCount{Rows: int64(len(r.sums)), Sums: make([]int64, len(r.stream.Sums))}
	for _, sums := range r.sums {
		for i, n := range sums {
			c.Sums[i] += n
		}
	}
	return c
}
