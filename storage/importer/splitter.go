package importer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// splitter reads delimited text. Unlike encoding/csv it takes 5" for a value while refusing a quote
// that is never closed, keeps line breaks in values as they are, and stops at a limit.
type splitter struct {
	text      *bufio.Reader
	separator rune
	name      string
	line      int
	spare     *spareCells
	// row is the text of the row so far. bounds are its finished values, and start is where the next begins.
	row    []byte
	bounds []bounds
	start  int
	// damaged and broken mean that the latest row may have U+FFFD, and has a line feed in a value.
	damaged, broken bool
}

type bounds struct{ from, to int }

type quoting int

const (
	unquoted quoting = iota
	inQuotes
	afterQuotes
)

func (s *splitter) next() (record, error) {
	r, state, size := record{Line: s.line}, unquoted, 0
	s.row, s.bounds, s.start, s.damaged, s.broken = s.row[:0], s.bounds[:0], 0, false, false
	const doubleQuotes = `put the value in quotes, and write each quote inside it twice ("")`
	for {
		if state != afterQuotes {
			size += s.skim(state, maxRowBytes-size)
		}
		c, width, err := s.text.ReadRune()
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return r, unreadable(err)
		}
		size += width
		s.damaged = s.damaged || c == utf8.RuneError
		switch {
		case atEnd && state == inQuotes:
			return r, refuse(doubleQuotes, "a quote that opens in the row on line %d of %s is never closed", r.Line, s.name)
		case atEnd && size == 0:
			return r, io.EOF
		case atEnd:
			return s.endRow(r), nil
		case c == 0 || (c == utf8.RuneError && width == 1):
			return r, refuse("save it as CSV UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le", "line %d of %s is not UTF-8 text", s.line, s.name).
				settledBy(eachOf("encoding", "windows-1252", "utf-16le")...)
		case size > maxRowBytes || len(s.bounds) >= maxFields:
			return r, refuse("look there for a quote that is not closed", "the row on line %d of %s is past the limit of 16 MiB or %d fields", r.Line, s.name, maxFields)
		case state == inQuotes && c == '"' && !s.follows('"'):
			state = afterQuotes
		case state == inQuotes:
			s.row, s.broken = utf8.AppendRune(s.row, c), s.broken || c == '\n'
			if c == '"' {
				_, _ = s.text.Discard(1)
			} else if s.endsLine(c) {
				s.line++
			}
		case c == s.separator:
			s.endValue()
			state = unquoted
		case s.endsLine(c):
			s.line++
			return s.endRow(r), nil
		case c == '\r' || (c == ' ' && state == afterQuotes):
		case state == afterQuotes:
			return r, refuse(doubleQuotes+", or check --delimiter", "line %d of %s has text after a closing quote, in the row that starts on line %d", s.line, s.name, r.Line).
				settledBy(Answer{Flag: "delimiter"})
		case c == '"' && opensQuotes(s.row[s.start:]):
			state, s.row = inQuotes, s.row[:s.start]
		default:
			s.row = utf8.AppendRune(s.row, c)
		}
	}
}

// needsLook is true of the bytes that skim cannot simply pass.
var needsLook = func() (table [256]bool) {
	for b := range table {
		table[b] = b == 0 || b == '"' || b == '\r' || b == '\n' || b >= utf8.RuneSelf
	}
	return table
}()

// skim takes, in one go, the characters up to the next that may change the state or be refused. It counts their bytes.
func (s *splitter) skim(state quoting, most int) int {
	ahead, _ := s.text.Peek(max(min(s.text.Buffered(), most), 0))
	var separator byte
	if state == unquoted && s.separator > 0 && s.separator < utf8.RuneSelf && s.separator != '"' {
		separator = byte(s.separator)
	}
	end := 0
	for len(s.bounds) < maxFields {
		for end < len(ahead) && !needsLook[ahead[end]] && ahead[end] != separator {
			end++
		}
		if end == len(ahead) {
			break
		} else if !needsLook[ahead[end]] {
			s.bounds = append(s.bounds, bounds{s.start, len(s.row) + end})
			end++
			s.start = len(s.row) + end
		} else if length := plainQuoted(ahead[end:], separator); length > 0 && s.start == len(s.row)+end {
			s.bounds = append(s.bounds, bounds{s.start + 1, s.start + length - 1})
			end += length + 1
			s.start = len(s.row) + end
		} else if c, width := utf8.DecodeRune(ahead[end:]); width > 1 && c != utf8.RuneError && c != s.separator {
			end += width
		} else {
			break
		}
	}
	s.row = append(s.row, ahead[:end]...)
	_, _ = s.text.Discard(end)
	return end
}

// plainQuoted is the length of a quoted value that has nothing to look at and the separator after it, or else 0.
func plainQuoted(text []byte, separator byte) int {
	if text[0] != '"' || separator == 0 {
		return 0
	}
	end := 1
	for end < len(text) && !needsLook[text[end]] {
		end++
	}
	if end+1 < len(text) && text[end] == '"' && text[end+1] == separator {
		return end + 1
	}
	return 0
}

func (s *splitter) endValue() {
	s.bounds, s.start = append(s.bounds, bounds{s.start, len(s.row)}), len(s.row)
}

func (s *splitter) endRow(r record) record {
	s.endValue()
	text := string(s.row)
	r.Cells = s.spare.take(len(s.bounds))
	for i, b := range s.bounds {
		r.Cells[i].Text = text[b.from:b.to]
	}
	return r
}

// opensQuotes is true at the start of a value, also after spaces or in ="007", which keeps Excel from dropping the zeros.
func opensQuotes(before []byte) bool {
	return len(bytes.TrimRight(before, " ")) == 0 || string(before) == "="
}

func (s *splitter) endsLine(c rune) bool { return c == '\n' || (c == '\r' && !s.follows('\n')) }

func (s *splitter) follows(c byte) bool {
	next, _ := s.text.Peek(1)
	return len(next) == 1 && next[0] == c
}
