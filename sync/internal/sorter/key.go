package sorter

import (
	"bytes"
	"encoding/binary"
	"slices"

	"tapdeck/sources/row"
)

const (
	// mostKeyBytes bounds a merge's memory, which holds a key for each run.
	mostKeyBytes = 1024
	// Keys are sampled in one batch of so many. Rows closer together than that share SQLite's cache.
	batchesBetweenLooks = 8
	keysInALook         = 32
)

// Key names the fields of a table's key.
type Key []string

// places are the key's among the batch's columns, with -1 for one that it lacks.
func (k Key) places(b *row.Batch) []int32 {
	places := make([]int32, len(k))
	for i, name := range k {
		places[i] = int32(slices.IndexFunc(b.Columns, func(c row.Column) bool { return c.Name == name }))
	}
	return places
}

func cellAt(cells []row.Cell, column int32) (found row.Cell, has bool) {
	for _, cell := range slices.Backward(cells) {
		if cell.Column == column {
			return cell, true
		}
	}
	return found, false
}

func sortable(cell row.Cell) bool {
	_, length := cell.Span()
	return cell.Kind == row.IntValue || (cell.Kind == row.TextValue && length <= mostKeyBytes)
}

// appendKey gives bytes that compare as SQLite compares the keys.
func appendKey(to []byte, b *row.Batch, record int, places []int32) []byte {
	for _, place := range places {
		if cell, _ := cellAt(b.Row(record), place); cell.Kind == row.TextValue {
			to = append(append(to, b.Bytes(cell)...), 0)
		} else {
			to = binary.BigEndian.AppendUint64(to, uint64(cell.Int())^1<<63)
		}
	}
	return to
}

// Scatter watches a table's batches for keys that keep returning to the same range. The zero value is ready.
type Scatter struct {
	batches int
	// lowest and highest are of the last look.
	lowest, highest []byte
	found           bool
}

// Sees reports whether the batch's rows are worth sorting.
func (s *Scatter) Sees(key Key, b *row.Batch) bool {
	s.batches++
	if s.batches%batchesBetweenLooks != 1 {
		return s.found
	}
	places, keys, within := key.places(b), make([][]byte, keysInALook), 0
	for i := range keys {
		keys[i] = appendKey(nil, b, i*b.Len()/keysInALook, places)
		if bytes.Compare(s.lowest, keys[i]) < 0 && bytes.Compare(keys[i], s.highest) < 0 {
			within++
		}
	}
	s.lowest, s.highest = slices.MinFunc(keys, bytes.Compare), slices.MaxFunc(keys, bytes.Compare)
	s.found = within > keysInALook/2
	return s.found
}
