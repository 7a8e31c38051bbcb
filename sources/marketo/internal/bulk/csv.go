package bulk

import (
	"bytes"
	"errors"
	"io"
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
	r.cells = r.cells[:0]
	crlf := r.crlf || !r.pastHeader
	for at := 0; len(r.cells) <= row.MaxFields; at++ {
		var cell Cell
		if at < len(data) && data[at] == '"' {
			cell, at = r.scanQuoted(data, at+1, crlf)
			if at < 0 {
				break
			}
		} else {
			start := at
			for at < len(data) && data[at] != ',' && data[at] != '\n' {
				at++
			}
			cell.Text = data[start:at]
			if crlf && at > start && at < len(data) && data[at] == '\n' && data[at-1] == '\r' {
				cell.Text = data[start : at-1]
			}
		}
		r.cells = append(r.cells, cell)
		if at == len(data) {
			return at, r.atEnd
		}
		if data[at] == '\n' {
			return at + 1, true
		}
	}
	return len(data), false
}

// scanQuoted returns the cell that starts at start and the place of the comma
// or LF after it, which is negative if the quotes do not close.
func (r *csvReader) scanQuoted(data []byte, start int, crlf bool) (cell Cell, end int) {
	cell.quoted = true
	for at := start; ; {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			return cell, -1
		}
		at += quote + 1
		cell.Text = data[start : at-1]
		switch rest := data[at:]; {
		case len(rest) == 0 || rest[0] == ',' || rest[0] == '\n':
			return cell, at
		case rest[0] == '"':
			cell.doubled = true
			at++
		case crlf && len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n':
			return cell, at + 1
		}
	}
}

// undouble works in place, so it must wait until the row is whole.
func (r *csvReader) undouble() []Cell {
	for i := range r.cells {
		cell := &r.cells[i]
		if !cell.doubled {
			continue
		}
		text, kept := cell.Text, 0
		for at := 0; at < len(text); at, kept = at+1, kept+1 {
			text[kept] = text[at]
			if text[at] == '"' && at+1 < len(text) && text[at+1] == '"' {
				at++
			}
		}
		cell.Text, cell.doubled = text[:kept], false
	}
	return r.cells
}
