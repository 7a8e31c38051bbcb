package importer

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	point, comma         = "point", "comma"
	dayFirst, monthFirst = "dmy", "mdy"
)

// category is what sort of thing a value is.
type category uint8

const (
	freeText category = iota
	missing
	address
	boolean
	numeric
	// span is h:mm:ss without a date: a duration or a time of day.
	span
	moment
	categories
)

// marks are what a value's spelling shows besides its meaning.
type marks uint32

const (
	bare marks = 1 << iota // a number other than 0 without a unit
	negative
	bracketed
	credit
	debit
	unbooked // a number other than 0 without CR or DR
	plusWhole
	codeLike  // (415), 4 Dr or 10.11.12, which need company to be a number or a date
	shortened // no number, but nearly: $1.2M, or an id as 1.23457E+15

	local
	shortYear
	slashed  // a date that is not 01.02.2024, which is day first
	american // in a zone of North America

	twoParts
	threeParts
	notOfDay // no time of day
	halfDay  // with AM or PM
	unpadded
	daytime // 06:00 or later, or in a workbook's format for clocks
)

// precision orders the types of a category so that a later one holds the earlier ones.
type precision uint8

const (
	whole      precision = iota // an integer, or a date
	fractional                  // a number, or a time to the second
	toMillis
	toMicros
)

// meaning is one way to understand a value.
type meaning struct {
	fits      bool
	precision precision
	// number is for a time what its clock shows, in seconds since 1970.
	number float64
	// digits spells a fraction to which number is only near.
	digits string
}

// reading is all that a value could be.
type reading struct {
	category category
	marks    marks
	// ways are with a decimal point and comma, day and month first, or as m:ss and h:mm.
	ways [2]meaning
	// unit is %, a currency, or a zone's abbreviation that has several meanings.
	unit string
	// A time's offset is in seconds. It counts unless the time is local or has a region.
	nanos, offset int
	region        *time.Location
}

func (r *reading) is(f category, m meaning) {
	r.category = f
	for i := range r.ways {
		w := &r.ways[i]
		w.fits, w.precision, w.number, w.digits = true, m.precision, m.number, m.digits
	}
}

func read(c cell) (r reading) {
	r.read(&c)
	return r
}

// read looks at a value without allocating. The cheap tests for the commonest values come first.
func (r *reading) read(c *cell) {
	*r = reading{}
	text := trim(c.Text)
	switch {
	case text == "" || len(text) > maxTypedBytes:
	case isLetter(text[len(text)-1]) && text[0] != '#' && isAddress(text):
		r.category = address
	case text[0]|0x20 == 't' && strings.EqualFold(text, "true"):
		r.is(boolean, meaning{number: 1})
	case text[0]|0x20 == 'f' && strings.EqualFold(text, "false"):
		r.is(boolean, meaning{})
	case r.scanISOTime(text), r.scanNumericTime(text):
	case r.scanUsualNumber(text, c.Typed), r.scanNumber(text, c.Typed):
		if c.Currency != "" {
			r.unit = (&ornaments{symbol: c.Currency}).unit()
		}
	case r.scanTime(text):
	case r.scanSpan(text):
		r.marks |= when(c.Duration, notOfDay) | when(c.Typed, daytime)
	case standsForNone(text) || (c.Typed && text[0] == '#'):
		r.category = missing
	case isAddress(text):
		r.category = address
	}
}

// isMissing is true of what stands for no value among numbers or times.
func isMissing(c cell) bool { return read(c).category == missing }

// numbers gives the same number twice unless it has two meanings. A duration is in seconds.
func (r *reading) numbers() (ways [2]float64, ok bool) {
	return [2]float64{r.ways[oneIf(!r.ways[0].fits)].number, r.ways[oneIf(r.ways[1].fits)].number}, r.category == numeric || r.category == span
}

func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' || r == '\u200e' || r == '\u200f'
}

// trim also takes the spaces that have no width.
func trim(text string) string {
	if text == "" || (isPlain(text[0]) && isPlain(text[len(text)-1])) {
		return text
	}
	return strings.TrimFunc(text, isSpace)
}

func isPlain(b byte) bool { return b > ' ' && b < utf8.RuneSelf }
func isDigit(b byte) bool { return b-'0' <= 9 }

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

func isAddress(text string) bool {
	at := strings.IndexByte(text, '@')
	if at <= 0 || strings.IndexByte(text[at:], '.') <= 1 {
		return false
	}
	for i := range len(text) {
		if b := text[i]; b <= ':' && (b == ' ' || b == '\t' || b == '\r' || b == '\n' || b == '/' || b == ':') {
			return false
		}
	}
	return true
}

var noneWords = []string{
	"-", "--", "---", "–", "—", "−", "n/a", "na", "n.a.", "n/d", "k.a.", "null", "none", "nil", "nan", "nat", `\N`, "undefined",
	"(null)", "<null>", "<na>", "(blank)", "(none)", "(not set)", "(empty)", "0000-00-00", "0000-00-00 00:00:00",
}

// errorWords are the errors of spreadsheets, in several languages, that do not end in ! or ?.
var errorWords = []string{
	"#N/A", "#NA", "#NV", "#N/D", "#N/B", "#I/T", "#Н/Д", "#Δ/Υ", "#YOK", "#HIÁNYZIK", "#NENÍ_K_DISPOZICI", "#N/A N/A", "#GETTING_DATA", "#ERROR",
}

func standsForNone(text string) bool {
	if text[0] != '#' {
		return isAmong(text, noneWords) || (len(text) == len("Err:502") && strings.HasPrefix(text, "Err:5"))
	}
	if last := text[len(text)-1]; len(text) > 3 && (last == '!' || last == '?') {
		return !strings.ContainsFunc(text, unicode.IsLower)
	}
	// A column that is too narrow shows ####.
	return isAmong(text, errorWords) || (len(text) > 2 && strings.Trim(text, "#") == "")
}

func isAmong(text string, list []string) bool {
	for _, word := range list {
		if len(word) == len(text) && strings.EqualFold(word, text) {
			return true
		}
	}
	return false
}

// scanner is the text that is still to be read.
type scanner struct{ rest string }

func (s *scanner) done() bool    { return s.rest == "" }
func (s *scanner) atDigit() bool { return s.rest != "" && isDigit(s.rest[0]) }

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) takeByte(b byte) bool {
	if s.rest == "" || s.rest[0] != b {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) takeMinus() bool { return s.take("-") || s.take("−") || s.take("–") }

func (s *scanner) takeWhile(wanted func(rune) bool) string {
	end := 0
	for end < len(s.rest) {
		r, size := utf8.DecodeRuneInString(s.rest[end:])
		if !wanted(r) {
			break
		}
		end += size
	}
	taken := s.rest[:end]
	s.rest = s.rest[end:]
	return taken
}

func (s *scanner) spaces() {
	if s.rest != "" && !isPlain(s.rest[0]) {
		s.takeWhile(isSpace)
	}
}

func (s *scanner) word() string {
	if s.rest == "" || s.rest[0] < 'A' {
		return ""
	}
	return s.takeWhile(unicode.IsLetter)
}

// takeWord takes the next word if it is in the list.
func (s *scanner) takeWord(list ...string) bool {
	ahead := *s
	if !isAmong(ahead.word(), list) {
		return false
	}
	*s = ahead
	return true
}

// digits gives the value of the first nine, and how many there are.
func (s *scanner) digits() (n, count int) {
	for ; count < len(s.rest) && isDigit(s.rest[count]); count++ {
		if count < 9 {
			n = n*10 + int(s.rest[count]-'0')
		}
	}
	s.rest = s.rest[count:]
	return n, count
}
