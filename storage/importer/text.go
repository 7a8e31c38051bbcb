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
			return refuseOption("give one such as windows-1252, shift_jis or utf-16le", "--encoding %s is not known", quote(j.Encoding))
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
		return refuseOption("give one character, tab or none", "--delimiter cannot be %s", quote(j.Delimiter))
	case declared != nil:
		j.separator, _ = utf8.DecodeRune(declared[1])
	default:
		j.separator = findSeparator(sample)
	}
	s := splitter{text: text, separator: j.separator, name: j.name, line: 1, spare: &j.spare}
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
		if !damaged && s.damaged && slices.ContainsFunc(r.Cells, func(c cell) bool { return strings.Contains(c.Text, "\ufffd") }) {
			damaged = true
			if decoded != "" {
				return refuse("give the file's own --encoding, or save it as CSV UTF-8", "line %d of %s is not %s text", r.Line, j.name, decoded).
					settledBy(Answer{Flag: "encoding"})
			}
			j.note("line %d has \ufffd, which stands for a damaged character; later lines may too", r.Line)
		}
		if !swallowed && s.broken && r.holdsRows(j.separator) {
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
	if len(r.Cells) < 2 {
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
		s := splitter{text: bufio.NewReader(bytes.NewReader(sample)), separator: candidate, spare: new(spareCells)}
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
