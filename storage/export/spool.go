package export

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"

	"tapdeck/internal/scratch"
	"tapdeck/storage/query"
)

// spool keeps rows on disk. A value is its kind, a number or a length, and any bytes.
type spool struct {
	file *os.File
	out  *bufio.Writer
	rows int64
	// mostText is the most bytes that a row's values have had together.
	mostText int
}

// spoolRows reads all rows and profiles their columns. check, if set, may refuse a row.
func spoolRows(rows query.Rows, options Options, check func([]query.Value) error) (*spool, []profile, error) {
	profiles, err := profilesOf(rows.Columns(), options.Result)
	if err != nil {
		return nil, nil, err
	}
	file, err := scratch.File(options.SpoolDir)
	if err != nil {
		return nil, nil, err
	}
	s := &spool{file: file, out: bufio.NewWriter(file)}
	err = query.EachRow(rows, func(row []query.Value) error {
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

func (s *spool) write(row []query.Value) error {
	s.rows++
	line, text := s.out.AvailableBuffer(), 0
	for _, v := range row {
		text += len(v.Bytes)
		if v.Kind < query.Text || len(v.Bytes) <= s.out.Size() {
			line = appendValue(line, v)
			continue
		}
		// A long value is not copied. An error stays with the writer.
		_, _ = s.out.Write(appendLength(line, v))
		_, _ = s.out.Write(v.Bytes)
		line = s.out.AvailableBuffer()
	}
	s.mostText = max(s.mostText, text)
	_, err := s.out.Write(line)
	return err
}

// appendValue gives equal values equal bytes. A null's Int is whatever an earlier batch left there.
func appendValue(line []byte, v query.Value) []byte {
	if v.IsNumber() {
		return binary.AppendVarint(append(line, byte(v.Kind)), v.Int())
	}
	return append(appendLength(line, v), v.Bytes...)
}

func appendLength(line []byte, v query.Value) []byte {
	return binary.AppendVarint(append(line, byte(v.Kind)), int64(len(v.Bytes)))
}

func (s *spool) replay(columns int, use func([]query.Value) error) error {
	err := s.out.Flush()
	in, row := bufio.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64)), make([]query.Value, columns)
	// A row's values share one buffer: one for each column would grow to that column's longest value.
	text := make([]byte, s.mostText)
	for n := int64(0); err == nil && n < s.rows; n++ {
		for i, spare := 0, text; err == nil && i < columns; i++ {
			row[i], err = readValue(in, spare[:0])
			spare = spare[len(row[i].Bytes):]
		}
		if err == nil {
			err = use(row)
		}
	}
	return err
}

func readValue(in *bufio.Reader, spare []byte) (query.Value, error) {
	kind, kindErr := in.ReadByte()
	number, err := binary.ReadVarint(in)
	v := query.IntegerValue(number)
	v.Kind, v.Bytes = query.Kind(kind), spare
	if err == nil && v.Kind >= query.Text {
		v.Bytes = spare[:number]
		_, err = io.ReadFull(in, v.Bytes)
	}
	return v, errors.Join(kindErr, err)
}
