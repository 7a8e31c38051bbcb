package owncsv

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"
)

// ErrForeign means that another program wrote the file, or has changed it.
var ErrForeign = errors.New("the file is not spelled as tapdeck writes CSV")

// Field is a value. One that is not Text is a null if it has no bytes, and otherwise should be a number.
type Field struct {
	Bytes  []byte
	Text   bool
	quoted bool
}

// Reader reads a file that has the mark.
type Reader struct {
	Names  []string
	lines  *bufio.Scanner
	fields []Field
	// sure is false while all has been in quotes, as it is in the files of many programs.
	sure bool
}

// NewReader reads the header. A row of over maxRowBytes is foreign.
func NewReader(input io.Reader, maxRowBytes int) (*Reader, error) {
	const bufferBytes = 64 << 10
	r := &Reader{lines: bufio.NewScanner(input)}
	r.lines.Buffer(make([]byte, bufferBytes), maxRowBytes)
	r.lines.Split(splitRows)
	if !r.lines.Scan() {
		return nil, r.end()
	}
	line := bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff"))
	if !r.split(bytes.Clone(line)) {
		return nil, ErrForeign
	}
	var names [][]byte
	for _, f := range r.fields {
		names, r.Names = append(names, f.Bytes), append(r.Names, string(f.Bytes))
	}
	if markedName(names) < 0 || !bytes.Equal(Style{KeepFormulas: true}.AppendHeader(nil, names, true), line) {
		return nil, ErrForeign
	}
	return r, nil
}

// Next returns a row, which is valid until the next call. Only io.EOF shows that the file is ours.
func (r *Reader) Next() ([]Field, error) {
	if !r.lines.Scan() {
		return nil, r.end()
	}
	if line := r.lines.Bytes(); len(line) == 1 || !r.split(line) || len(r.fields) != len(r.Names) {
		return nil, ErrForeign
	}
	for i := range r.fields {
		f := &r.fields[i]
		needless := f.quoted && !needsQuotes(f.Bytes)
		switch {
		case needless && IsPlain(f.Bytes):
			return nil, ErrForeign
		case !needless && isGuarded(f.Bytes):
			f.Bytes, f.Text = f.Bytes[1:], true
		case len(f.Bytes) == 0:
			// A lone null is quoted, because readers skip a blank line.
			f.Text = f.quoted && len(r.fields) > 1
		default:
			f.Text = f.quoted || IsPlain(f.Bytes)
		}
	}
	return r.fields, nil
}

func (r *Reader) end() error {
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong), err == nil && !r.sure:
		return ErrForeign
	case err != nil:
		return err
	default:
		return io.EOF
	}
}

// splitRows ends a row after the first line feed that is outside quotes.
func splitRows(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for end, quotes := 0, 0; ; {
		length := bytes.IndexByte(data[end:], '\n') + 1
		if length == 0 {
			break
		}
		quotes += bytes.Count(data[end:end+length], []byte(`"`))
		end += length
		if quotes%2 == 0 {
			return end, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return 0, nil, ErrForeign
	}
	return 0, nil, nil
}

// split takes the quotes off a row's fields in place, and reports whether the row is well formed.
func (r *Reader) split(line []byte) bool {
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		return false
	}
	r.fields = r.fields[:0]
	for len(line) > 0 {
		f := Field{quoted: line[0] == '"'}
		if f.quoted {
			f.Bytes, line = unquote(line)
		} else {
			end := slices.IndexFunc(line, func(c byte) bool { return c == ',' || c == '\n' || c == '\r' || c == '"' })
			f.Bytes, line, r.sure = line[:end], line[end:], true
		}
		if line[0] != ',' && line[0] != '\n' {
			return false
		}
		r.fields, line = append(r.fields, f), line[1:]
	}
	return true
}

// unquote relies on the line having an even number of quotes, and a line feed after the last.
func unquote(line []byte) (text, rest []byte) {
	for text, rest = line[:0], line[1:]; ; rest = rest[1:] {
		end := bytes.IndexByte(rest, '"')
		text, rest = append(text, rest[:end]...), rest[end+1:]
		if rest[0] != '"' {
			return text, rest
		}
		text = append(text, '"')
	}
}
