// Package sorter puts rows in the order of their keys, in flat memory. Scattered rows make
// SQLite read and write a page for each; in order they share pages.
package sorter

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"tapdeck/sources/row"
)

// Sorter holds rows of one table until they are drained. Rows with the same key keep their order.
type Sorter struct {
	key  Key
	like row.Batch
	runs runs
	// keyKinds are those of the first row. SQLite may take 5 and "5" for one key, which bytes would order apart.
	keyKinds []row.ValueKind
	encoded  []byte
}

// New returns a sorter for batches like the given one, or nil if its rows have no key to sort by. What outgrows memory waits in dir.
func New(key Key, like *row.Batch, dir string) *Sorter {
	s := &Sorter{key: key, runs: runs{dir: dir}}
	s.like.Columns, s.like.Partial, s.like.AsOf, s.like.DeletedAt = like.Columns, like.Partial, like.AsOf, like.DeletedAt
	places := key.places(like)
	for _, place := range places {
		cell, _ := cellAt(like.Row(0), place)
		s.keyKinds = append(s.keyKinds, cell.Kind)
	}
	if len(places) == 0 || !s.Fits(like) {
		return nil
	}
	return s
}

// AsOf is the first batch's, which all rows are given.
func (s *Sorter) AsOf() time.Time { return s.like.AsOf }

// Fits reports whether the batch's rows would be stored the same if they came out among those held.
func (s *Sorter) Fits(b *row.Batch) bool {
	held := s.like.Columns
	// A column that a whole row lacks is null, but one that a partial row lacks is left alone.
	if s.runs.full() || b.Partial != s.like.Partial || b.DeletedAt != s.like.DeletedAt || len(b.Columns) < len(held) ||
		(b.Partial && len(b.Columns) > len(held)) || !slices.Equal(b.Columns[:len(held)], held) {
		return false
	}
	for i, place := range s.key.places(b) {
		for record := range b.Len() {
			if cell, has := cellAt(b.Row(record), place); !has || cell.Kind != s.keyKinds[i] || !sortable(cell) {
				return false
			}
		}
	}
	return true
}

// Add takes over a batch that fits.
func (s *Sorter) Add(b *row.Batch) error {
	defer b.Release()
	s.like.Columns = b.Columns
	places := s.key.places(b)
	for record := range b.Len() {
		s.encoded = appendKey(s.encoded[:0], b, record, places)
		keyLength := len(s.encoded)
		s.encoded = appendCells(s.encoded, b, record)
		if err := s.runs.add(s.encoded[:keyLength], s.encoded[keyLength:]); err != nil {
			return err
		}
	}
	return nil
}

// Drain passes on all rows in order. The sorter is of no more use afterwards.
func (s *Sorter) Drain(ctx context.Context, write func(context.Context, *row.Batch) error) error {
	defer s.Close()
	rows := row.NewRows(output{write: write})
	rows.Partial, rows.AsOf, rows.DeletedAt = s.like.Partial, s.like.AsOf, s.like.DeletedAt
	for _, c := range s.like.Columns {
		if _, err := rows.Column(c); err != nil {
			return err
		}
	}
	err := s.runs.merge(func(cells []byte) error {
		setCells(rows, cells)
		return rows.EndRow(ctx)
	})
	if err != nil {
		return err
	}
	return rows.Flush(ctx)
}

// Close drops what is held.
func (s *Sorter) Close() { s.runs.close() }

// output is only written to.
type output struct {
	row.Output
	write func(context.Context, *row.Batch) error
}

func (o output) Write(ctx context.Context, b *row.Batch) error { return o.write(ctx, b) }

const kindBits = 3

// appendCells writes each cell as its column and kind, and then a number: its value, or the length of the text that follows.
func appendCells(to []byte, b *row.Batch, record int) []byte {
	for _, cell := range b.Row(record) {
		to = binary.AppendUvarint(to, uint64(cell.Column)<<kindBits|uint64(cell.Kind))
		if cell.HasText() {
			text := b.Bytes(cell)
			to = append(binary.AppendUvarint(to, uint64(len(text))), text...)
		} else {
			to = binary.AppendUvarint(to, uint64(cell.Int()))
		}
	}
	return to
}

func setCells(rows *row.Rows, cells []byte) {
	for len(cells) > 0 {
		head, n := binary.Uvarint(cells)
		number, m := binary.Uvarint(cells[n:])
		cells = cells[n+m:]
		switch column := int(head >> kindBits); row.ValueKind(head & (1<<kindBits - 1)) {
		case row.IntValue:
			rows.Int(column, int64(number))
		case row.FloatValue:
			rows.Float(column, math.Float64frombits(number))
		case row.BoolValue:
			rows.Bool(column, number != 0)
		case row.TextValue:
			rows.Text(column, cells[:number])
			cells = cells[number:]
		case row.LongFraction:
			rows.LongFraction(column, cells[:number])
			cells = cells[number:]
		case row.JSONValue:
			rows.JSON(column, cells[:number])
			cells = cells[number:]
		}
	}
}
