package importer

import (
	"context"
	"encoding/binary"
	"io"
	"iter"
	"os"
)

// spool keeps a table's rows as the file gave them, in batches that each start with their length.
type spool struct {
	*os.File
	packed []byte
}

// A cell's length is spooled above these bits.
const (
	typedBit = 1 << iota
	durationBit
	currencyBit
	cellBits = iota
)

func (s *spool) add(rows []record) error {
	packed := binary.BigEndian.AppendUint32(s.packed[:0], 0)
	for _, r := range rows {
		packed = binary.AppendUvarint(binary.AppendUvarint(packed, uint64(r.Line)), uint64(len(r.Cells)))
		for i := range r.Cells {
			c := &r.Cells[i]
			head := len(c.Text)<<cellBits | typedBit*oneIf(c.Typed) | durationBit*oneIf(c.Duration) | currencyBit*oneIf(c.Currency != "")
			packed = append(binary.AppendUvarint(packed, uint64(head)), c.Text...)
			if c.Currency != "" {
				packed = append(binary.AppendUvarint(packed, uint64(len(c.Currency))), c.Currency...)
			}
		}
	}
	binary.BigEndian.PutUint32(packed, uint32(len(packed)-4))
	s.packed = packed
	if _, err := s.Write(packed); err != nil {
		return noScratch(err)
	}
	return nil
}

// rows reads so many back. The slice of a row's cells is used again for the next.
func (s *spool) rows(ctx context.Context, count int64) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		input := io.NewSectionReader(s, 0, 1<<62)
		var batch packedRows
		var r record
		for range count {
			err := ctx.Err()
			if batch.rest == "" && err == nil {
				err = batch.read(input)
			}
			if err != nil {
				yield(record{}, err)
				return
			}
			if batch.next(&r); !yield(r, nil) {
				return
			}
		}
	}
}

// packedRows is what is left of a spooled batch.
type packedRows struct{ rest string }

func (p *packedRows) read(input io.Reader) error {
	var length uint32
	err := binary.Read(input, binary.BigEndian, &length)
	packed := make([]byte, length)
	if err == nil {
		_, err = io.ReadFull(input, packed)
	}
	if err != nil {
		return noScratch(err)
	}
	p.rest = string(packed)
	return nil
}

func (p *packedRows) next(r *record) {
	r.Line, r.Cells = p.number(), r.Cells[:0]
	for range p.number() {
		head := p.number()
		c := cell{Text: p.text(head >> cellBits), Typed: head&typedBit != 0, Duration: head&durationBit != 0}
		if head&currencyBit != 0 {
			c.Currency = p.text(p.number())
		}
		r.Cells = append(r.Cells, c)
	}
}

func (p *packedRows) number() int {
	n, size := binary.Uvarint([]byte(p.rest[:min(len(p.rest), binary.MaxVarintLen64)]))
	p.rest = p.rest[size:]
	return int(n)
}

func (p *packedRows) text(length int) (text string) {
	text, p.rest = p.rest[:length], p.rest[length:]
	return text
}
