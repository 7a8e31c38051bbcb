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

func newSpool(dir string) (*spool, error) {
	file, err := scratch.File(dir)
	if err != nil {
		return nil, err
	}
	return &spool{file: file, out: bufio.NewWriter(file)}, nil
}

func (s *spool) close() { _ = s.file.Close() }

func (s *spool) write(row []storage.Value) error {
	s.rows++
	line := s.out.AvailableBuffer()
	for _, v := range row {
		line = append(binary.AppendVarint(append(line, byte(v.Kind)), v.Int()+int64(len(v.Bytes))), v.Bytes...)
	}
	_, err := s.out.Write(line)
	return err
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
