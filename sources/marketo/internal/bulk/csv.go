package bulk

import (
	"bytes"
	"errors"
	"io"
	"math/bits"
	"slices"

	"tapdeck/sources/row"
)

// csvReader reads CSV as Marketo writes it, which encoding/csv cannot: that
// rewrites CRLF inside values, and its lazy quotes cannot tell `null` from `"null"`.
//
// NUL is dropped. Inside quotes `""` is one quote, and a lone quote closes only
// before a comma or the end of the line. A CR is data, unless the header shows
// that lines end in CRLF.
type csvReader struct {
	source io.Reader
	// unread is the tail of buffer that has not been parsed.
	buffer, unread []byte
	atEnd          bool
	pastHeader     bool
	crlf           bool
	cells          []Cell
}

// Cell is valid until the next row is read.
type Cell struct {
	Text []byte
	// doubled means that Text still holds `""`.
	quoted, doubled bool
}

// Null is true of an empty cell and of the bare word null.
func (c Cell) Null() bool { return len(c.Text) == 0 || (!c.quoted && string(c.Text) == "null") }

var (
	errRowTooLong = errors.New("row too long")
	errOpenQuote  = errors.New("ends inside quotes")
)

func newCSVReader(source io.Reader, bufferBytes int) *csvReader {
	return &csvReader{source: source, buffer: make([]byte, bufferBytes)}
}

// next returns the next row, or io.EOF.
func (r *csvReader) next() ([]Cell, error) {
	for {
		if r.atEnd && len(r.unread) == 0 {
			return nil, io.EOF
		}
		data := r.unread
		if !r.pastHeader {
			data = bytes.TrimPrefix(data, []byte("\ufeff"))
		}
		length, whole := r.scan(data)
		switch {
		case len(r.cells) > row.MaxFields || length > row.MaxRowBytes:
			return nil, errRowTooLong
		case whole:
			r.unread = data[length:]
			if !r.pastHeader {
				r.pastHeader, r.crlf = true, bytes.HasSuffix(data[:length], []byte("\r\n"))
			}
			return r.undouble(), nil
		case r.atEnd:
			return nil, errOpenQuote
		}
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
}

// fill reads more behind the unfinished row, which is then scanned again. The
// buffer doubles when one row fills it, so that stays linear.
func (r *csvReader) fill() error {
	if len(r.unread) > len(r.buffer)/2 {
		r.buffer = make([]byte, min(2*len(r.buffer), row.MaxRowBytes+copyBufferBytes))
	}
	kept := copy(r.buffer, r.unread)
	n, err := io.ReadFull(r.source, r.buffer[kept:])
	fresh := r.buffer[kept : kept+n]
	if bytes.IndexByte(fresh, 0) >= 0 {
		fresh = slices.DeleteFunc(fresh, func(b byte) bool { return b == 0 })
	}
	r.unread = r.buffer[:kept+len(fresh)]
	r.atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if r.atEnd {
		return nil
	}
	return err
}

// scan finds the cells of the row at the start of data. If the row is not whole, length is all of data.
func (r *csvReader) scan(data []byte) (length int, whole bool) {
	cells, crlf := r.cells[:0], r.crlf || !r.pastHeader
	// ends marks the commas and LFs to come in the block that begins at block.
	block, ends := -blockBytes, uint64(0)
	length = len(data)
	for at := 0; len(cells) <= row.MaxFields; at++ {
		if at < len(data) && data[at] == '"' {
			var cell Cell
			cell, at = scanQuoted(data, at+1, crlf)
			if at < 0 {
				break
			}
			cells, block, ends = append(cells, cell), at+1-blockBytes, 0
		} else {
			for ends == 0 && block+blockBytes < len(data) {
				block += blockBytes
				ends = maskOf(data[block:], ',', '\n')
			}
			start := at
			at = min(block+bits.TrailingZeros64(ends), len(data))
			ends &= ends - 1
			cells = append(cells, Cell{Text: data[start:at]})
		}
		if at == len(data) {
			whole = r.atEnd
			break
		}
		if data[at] == '\n' {
			if last := &cells[len(cells)-1]; crlf && !last.quoted {
				last.Text = bytes.TrimSuffix(last.Text, []byte("\r"))
			}
			length, whole = at+1, true
			break
		}
	}
	r.cells = cells
	return length, whole
}

// scanQuoted returns the cell that starts at start and the place of the comma
// or LF after it, which is negative if the quotes do not close.
func scanQuoted(data []byte, start int, crlf bool) (cell Cell, end int) {
	cell.quoted = true
	for block, next := start, start; block < len(data); block = max(block+blockBytes, next) {
		for quotes := maskOf(data[block:], '"', '"'); quotes != 0; quotes &= quotes - 1 {
			at := block + bits.TrailingZeros64(quotes) + 1
			switch rest := data[at:]; {
			case len(rest) > 0 && rest[0] == '"':
				cell.doubled, next = true, at+1
				quotes &= quotes - 1
			case len(rest) == 0 || rest[0] == ',' || rest[0] == '\n':
				cell.Text = data[start : at-1]
				return cell, at
			case crlf && len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n':
				cell.Text = data[start : at-1]
				return cell, at + 1
			}
		}
	}
	return cell, -1
}

// undouble works in place, so it must wait until the row is whole.
func (r *csvReader) undouble() []Cell {
	for i := range r.cells {
		if cell := &r.cells[i]; cell.doubled {
			cell.Text, cell.doubled = undoubled(cell.Text), false
		}
	}
	return r.cells
}

func undoubled(text []byte) []byte {
	kept, next := 0, 0
	for block := 0; block < len(text); block = max(block+blockBytes, next) {
		for quotes := maskOf(text[block:], '"', '"'); quotes != 0; quotes &= quotes - 1 {
			if at := block + bits.TrailingZeros64(quotes) + 1; at < len(text) && text[at] == '"' {
				kept += copy(text[kept:], text[next:at])
				next = at + 1
				quotes &= quotes - 1
			}
		}
	}
	return text[:kept+copy(text[kept:], text[next:])]
}
