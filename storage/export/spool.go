package export

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"os"
	"slices"

	"tapdeck/internal/scratch"
	"tapdeck/storage/query"
)

// spool keeps rows on disk. A row is its length in 8 bytes, and its values.
type spool struct {
	file *os.File
	out  *bufio.Writer
	rows int64
	line []byte
}

// spoolRows reads all rows and profiles their columns. check may refuse a row.
func spoolRows(rows query.Rows, options Options, check func([]query.Value) error) (*spool, []profile, error) {
	profiles, err := profilesOf(rows.Columns(), options.Result)
	if err != nil {
		return nil, nil, err
	}
	file, err := scratch.File(options.SpoolDir)
	if err != nil {
		return nil, nil, err
	}
	s := &spool{file: file, out: bufio.NewWriterSize(file, bufferBytes)}
	err = query.EachRow(rows, func(row []query.Value) error {
		if err := check(row); err != nil {
			return err
		}
		for i := range row {
			profiles[i].note(&row[i])
		}
		return s.write(row)
	})
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, profiles, nil
}

func (s *spool) close() { _ = s.file.Close() }

func (s *spool) write(row []query.Value) error {
	line := binary.LittleEndian.AppendUint64(s.line[:0], 0)
	for i := range row {
		line = appendValue(line, &row[i])
	}
	binary.LittleEndian.PutUint64(line, uint64(len(line)-8))
	s.rows, s.line = s.rows+1, line
	_, err := s.out.Write(line)
	return err
}

// appendValue gives equal values equal bytes: the kind, a number or a length, and any text.
func appendValue(line []byte, v *query.Value) []byte {
	line = append(line, byte(v.Kind))
	switch v.Kind {
	case query.Null:
		return append(line, 0)
	case query.Integer, query.Real:
		return binary.AppendVarint(line, v.Int())
	default:
		return append(binary.AppendVarint(line, int64(len(v.Bytes))), v.Bytes...)
	}
}

func (s *spool) replay(columns int, use func([]query.Value) error) error {
	err := s.out.Flush()
	in, row := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), bufferBytes), make([]query.Value, columns)
	read := func(length uint64) []byte {
		if err == nil {
			s.line = slices.Grow(s.line[:0], int(length))[:length]
			_, err = io.ReadFull(in, s.line)
		}
		return s.line
	}
	for n := int64(0); err == nil && n < s.rows; n++ {
		if line := read(binary.LittleEndian.Uint64(read(8))); err == nil {
			readValues(row, line)
			err = use(row)
		}
	}
	return err
}

func readValues(row []query.Value, line []byte) {
	for i := range row {
		v, kind := &row[i], query.Kind(line[0])
		number, length := binary.Varint(line[1:])
		line, v.Bytes = line[1+length:], nil
		switch kind {
		case query.Integer, query.Real:
			*v = query.IntegerValue(number)
		case query.Text, query.Blob:
			v.Bytes, line = line[:number], line[number:]
		case query.Null:
		}
		v.Kind = kind
	}
}
