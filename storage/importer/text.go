package importer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	sampleBytes = 256 << 10
	// noSeparator is no character, so each line is one value.
	noSeparator = -1
)

var (
	separatorLine  = regexp.MustCompile(`^(?i)"?sep=(.)"?[,;\t]*[\r\n]`)
	separatorNames = map[string]rune{"tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "none": noSeparator}
)

func (j *job) readText(input io.Reader, emit func(record) bool) (err error) {
	charset := encoding.Nop
	if j.Encoding != "" {
		if charset, err = htmlindex.Get(j.Encoding); err != nil {
			return refuse("give one such as windows-1252, shift_jis or utf-16le", "--encoding %s is not known", quote(j.Encoding))
		}
	}
	// Decoders put U+FFFD in place of bytes that they cannot read. UTF-8 needs none, and the splitter checks it.
	var decoded string
	if charset == unicode.UTF8 || charset == encoding.Nop {
		charset = encoding.Nop
	} else if name, _ := htmlindex.Name(charset); !strings.HasPrefix(name, "utf-") {
		decoded = name
	}
	text := bufio.NewReaderSize(transform.NewReader(input, unicode.BOMOverride(charset.NewDecoder())), sampleBytes)
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return unreadable(err)
	}
	declared := separatorLine.FindSubmatch(sample)
	switch named, isName := separatorNames[j.Delimiter]; {
	case isName:
		j.separator = named
	case utf8.RuneCountInString(j.Delimiter) == 1 && !strings.ContainsAny(j.Delimiter, "\"\r\n\x00"):
		j.separator, _ = utf8.DecodeRuneInString(j.Delimiter)
	case j.Delimiter != "":
		return refuse("give one character, tab or none", "--delimiter cannot be %s", quote(j.Delimiter))
	case declared != nil:
		j.separator, _ = utf8.DecodeRune(declared[1])
	default:
		j.separator = findSeparator(sample)
	}
	s := splitter{text: text, separator: j.separator, name: j.name, line: 1}
	if declared != nil {
		_, _ = text.Discard(len(declared[0]) - 1)
		_, _ = s.next()
	}
	var damaged, swallowed bool
	for {
		r, err := s.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !damaged && slices.ContainsFunc(r.Cells, func(c cell) bool { return strings.Contains(c.Text, "\ufffd") }) {
			damaged = true
			if decoded != "" {
				return refuse("give the file's own --encoding, or save it as CSV UTF-8", "line %d of %s is not %s text", r.Line, j.name, decoded)
			}
			j.note("line %d has \ufffd, which stands for a damaged character; later lines may too", r.Line)
		}
		if !swallowed && r.holdsRows(j.separator) {
			swallowed = true
			j.note("a quoted value on line %d holds what look like further rows; if they are, write its quotes twice, inside quotes", r.Line)
		}
		if !emit(r) {
			return nil
		}
	}
}

// holdsRows is true where two stray quotes would explain a record: each of its lines has as many fields as the whole.
func (r record) holdsRows(separator rune) bool {
	if len(r.Cells) < 2 || !slices.ContainsFunc(r.Cells, func(c cell) bool { return strings.Contains(c.Text, "\n") }) {
		return false
	}
	texts := make([]string, len(r.Cells))
	for i, c := range r.Cells {
		texts[i] = c.Text
	}
	lines := strings.Split(strings.Join(texts, string(separator)), "\n")
	return !slices.ContainsFunc(lines, func(line string) bool { return strings.Count(line, string(separator)) != len(r.Cells)-1 })
}

// findSeparator takes the one that splits the most rows alike. The comma loses a tie, because values hold it most often.
func findSeparator(sample []byte) rune {
	best, most := ',', 0
	for _, candidate := range "\t;,|" {
		s := splitter{text: bufio.NewReader(bytes.NewReader(sample)), separator: candidate}
		rowsOfWidth := map[int]int{}
		for range sampleRows {
			r, err := s.next()
			if err != nil {
				break
			}
			if width := len(r.Cells); width > 1 {
				rowsOfWidth[width]++
				if rowsOfWidth[width] > most {
					best, most = candidate, rowsOfWidth[width]
				}
			}
		}
	}
	return best
}

// splitter reads delimited text. Unlike encoding/csv it takes 5" for a value while refusing a quote
// that is never closed, keeps line breaks in values as they are, and stops at a limit.
type splitter struct {
	text      *bufio.Reader
	separator rune
	name      string
	line      int
	value     []byte
}

type quoting int

const (
	unquoted quoting = iota
	inQuotes
	afterQuotes
)

func (s *splitter) next() (record, error) {
	r, state, size := record{Line: s.line}, unquoted, 0
	endValue := func() {
		r.Cells, s.value, state = append(r.Cells, cell{Text: string(s.value)}), s.value[:0], unquoted
	}
	const doubleQuotes = `put the value in quotes, and write each quote inside it twice ("")`
	for {
		c, width, err := s.text.ReadRune()
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return r, unreadable(err)
		}
		size += width
		switch {
		case atEnd && state == inQuotes:
			return r, refuse(doubleQuotes, "a quote that opens in the row on line %d of %s is never closed", r.Line, s.name)
		case atEnd && size == 0:
			return r, io.EOF
		case atEnd:
			endValue()
			return r, nil
		case c == 0 || (c == utf8.RuneError && width == 1):
			return r, refuse("save it as CSV UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le", "line %d of %s is not UTF-8 text", s.line, s.name)
		case size > maxRowBytes || len(r.Cells) >= maxFields:
			return r, refuse("look there for a quote that is not closed", "the row on line %d of %s is past the limit of 16 MiB or %d fields", r.Line, s.name, maxFields)
		case state == inQuotes && c == '"' && !s.follows('"'):
			state = afterQuotes
		case state == inQuotes:
			s.value = utf8.AppendRune(s.value, c)
			if c == '"' {
				_, _ = s.text.Discard(1)
			} else if s.endsLine(c) {
				s.line++
			}
		case c == s.separator:
			endValue()
		case s.endsLine(c):
			s.line++
			endValue()
			return r, nil
		case c == '\r' || (c == ' ' && state == afterQuotes):
		case state == afterQuotes:
			return r, refuse(doubleQuotes+", or check --delimiter", "line %d of %s has text after a closing quote, in the row that starts on line %d", s.line, s.name, r.Line)
		case c == '"' && opensQuotes(s.value):
			state, s.value = inQuotes, s.value[:0]
		default:
			s.value = utf8.AppendRune(s.value, c)
		}
	}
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
