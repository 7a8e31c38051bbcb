package export

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"tapdeck/internal/scratch"
	"tapdeck/storage"
)

// spool keeps rows on disk. A value is its kind, a number or a length, and any bytes.
type spool struct {
	file *os.File
	out  *bufio.Writer
	rows int64
}

// spoolRows reads all rows and profiles their columns. check, if set, may refuse a row.
func spoolRows(rows storage.Rows, options Options, check func([]storage.Value) error) (*spool, []profile, error) {
	profiles, err := profilesOf(rows.Columns(), options.Result)
	if err != nil {
		return nil, nil, err
	}
	file, err := scratch.File(options.SpoolDir)
	if err != nil {
		return nil, nil, err
	}
	s := &spool{file: file, out: bufio.NewWriter(file)}
	err = storage.EachRow(rows, func(row []storage.Value) error {
		if check != nil {
			if err := check(row); err != nil {
				return err
			}
		}
		for i, v := range row {
			profiles[i].note(v)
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

func (s *spool) write(row []storage.Value) error {
	s.rows++
	line := s.out.AvailableBuffer()
	for _, v := range row {
		line = appendValue(line, v)
	}
	_, err := s.out.Write(line)
	return err
}

// appendValue gives equal values equal bytes. A null's Int is whatever an earlier batch left there.
func appendValue(line []byte, v storage.Value) []byte {
	if v.IsNumber() {
		return binary.AppendVarint(append(line, byte(v.Kind)), v.Int())
	}
	return append(binary.AppendVarint(append(line, byte(v.Kind)), int64(len(v.Bytes))), v.Bytes...)
}

func (s *spool) replay(columns int, use func([]storage.Value) error) error {
	err := s.out.Flush()
	in, row := bufio.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64)), make([]storage.Value, columns)
	for n := int64(0); err == nil && n < s.rows; n++ {
		for i := 0; err == nil && i < columns; i++ {
			row[i], err = readValue(in, row[i].Bytes[:0])
		}
		if err == nil {
			err = use(row)
		}
	}
	return err
}

func readValue(in *bufio.Reader, spare []byte) (storage.Value, error) {
	kind, kindErr := in.ReadByte()
	number, err := binary.ReadVarint(in)
	v := storage.IntegerValue(number)
	if v.Kind, v.Bytes = storage.Kind(kind), spare; err == nil && v.Kind >= storage.Text {
		v.Bytes = slices.Grow(spare, int(number))[:number]
		_, err = io.ReadFull(in, v.Bytes)
	}
	return v, errors.Join(kindErr, err)
}
