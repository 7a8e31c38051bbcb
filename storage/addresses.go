package storage

import (
	"encoding/json"
	"html"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"tapdeck/sources"
)

const (
	// reachBytes is how far from its @ an address can lie, with its letters escaped. Text is decoded only that far.
	reachBytes = 2048
	// mostLetters is the longest that a side of an address can be.
	mostLetters = 255
	// mostEscapes is how often a text may have been escaped.
	mostEscapes = 6
	// stops are in no address, and in no escape.
	stops = " \t\r\n\"<>,"
)

// atSigns has a part of every spelling of @.
var atSigns = []string{"@", "%40", "2540", "u0040", "x40", "#64", "#064", "2364", "commat", "＠"}

// endsAtSign has a bit for each last byte of one of atSigns, with the byte before it, by which most text is passed over quickly.
var endsAtSign = func() (before [256]uint64) {
	for _, sign := range atSigns {
		if last := len(sign) - 1; last == 0 {
			before[sign[0]] = math.MaxUint64
		} else {
			before[sign[last]] |= 1 << (sign[last-1] % 64)
		}
	}
	return before
}()

// nextAtSign gives the last byte of the next of atSigns, or -1.
func nextAtSign[T string | []byte](text T, from int) int {
	for i := from; i < len(text); i++ {
		if endsAtSign[text[i]]>>(text[max(i-1, 0)]%64)&1 == 0 {
			continue
		}
		for _, sign := range atSigns {
			if i+1 >= len(sign) && string(text[i+1-len(sign):i+1]) == sign {
				return i
			}
		}
	}
	return -1
}

// oneAddress matches a value that is an address and nothing else.
var oneAddress = regexp.MustCompile("^(?:[\\w+-][\\w.!#$&'*+/=?^`{|}~-]*|[^[:ascii:]]+)@[a-zA-Z0-9.-]*[a-zA-Z0-9]$")

// withoutEmailsIn is withoutEmails for a field of that kind. In one for the row's own email, all of the value is one address, whatever signs it has.
func (f *Forgotten) withoutEmailsIn(kind sources.Identifier, text string) string {
	if kind == sources.Email && oneAddress.MatchString(text) && !f.Has("", kind, text) {
		return text
	}
	return f.withoutEmails(text)
}

// withoutEmails replaces the forgotten emails in any text. JSON stays valid. A nil list changes nothing.
func (f *Forgotten) withoutEmails(text string) string {
	if f == nil {
		return text
	}
	var out strings.Builder
	copied := 0
	p := passage{text: text, isJSON: sync.OnceValue(func() bool { return json.Valid([]byte(text)) })}
	for sign := nextAtSign(text, 0); sign >= 0; {
		until := stopAfter(text, sign)
		from := max(sign-reachBytes, 0)
		p.decode(from+strings.LastIndexAny(text[from:sign], stops)+1, stopAfter(text, until))
		for at, l := range p.letters {
			if l.rune != '@' || l.end <= sign || l.start >= until {
				continue
			}
			if start, end, found := p.addressAround(at, f); found && start >= copied {
				out.WriteString(text[copied:start])
				out.WriteString(sources.ForgottenMark)
				copied = end
			}
		}
		sign = nextAtSign(text, until)
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

func stopAfter(text string, from int) int {
	end := min(from+reachBytes, len(text))
	if n := strings.IndexAny(text[from:end], stops); n >= 0 {
		return from + n
	}
	return end
}

// letter is one character of a text, which may be escaped as in a link, JSON, HTML or Markdown.
type letter struct {
	rune
	start, end int
	// depth is how often it was percent-encoded.
	depth int
}

// passage is a short part of a text, with its escapes undone.
type passage struct {
	text    string
	isJSON  func() bool
	letters []letter
}

func (p *passage) decode(from, to int) {
	p.letters = p.letters[:0]
	for from < to {
		r, size := utf8.DecodeRuneInString(p.text[from:to])
		p.letters = append(p.letters, letter{rune: r, start: from, end: from + size})
		from += size
	}
	for range mostEscapes {
		plain := p.letters[:0]
		for rest := p.letters; len(rest) > 0; {
			l := rest[0]
			r, n := unescape(rest)
			if n > 1 && l.rune == '%' {
				l.depth++
			}
			l.rune, l.end = r, rest[n-1].end
			plain, rest = append(plain, l), rest[n:]
		}
		if len(plain) == len(p.letters) {
			return
		}
		p.letters = plain
	}
}

// unescape gives the first character, and how many letters spell it.
func unescape(letters []letter) (r rune, n int) {
	switch first := letters[0].rune; {
	case first == '＠':
		return '@', 1
	case len(letters) == 1:
	case first == '%':
		var encoded []byte
		for b, ok := hexAfter(letters, "%", 2); ok; b, ok = hexAfter(letters[3*len(encoded):], "%", 2) {
			encoded = append(encoded, byte(b))
			if utf8.FullRune(encoded) {
				r, size := utf8.DecodeRune(encoded)
				return r, 3 * size
			}
		}
	case first == '\\':
		if r, ok := hexAfter(letters, `\u`, 4); ok {
			if low, ok := hexAfter(letters[6:], `\u`, 4); ok && utf16.DecodeRune(r, low) != unicode.ReplacementChar {
				return utf16.DecodeRune(r, low), 12
			}
			return r, 6
		} else if r, ok := hexAfter(letters, `\x`, 2); ok {
			return r, 4
		} else if next := letters[1].rune; strings.ContainsRune("nrtbf", next) {
			return '\n', 2
		} else if next < utf8.RuneSelf && !inWord(next) {
			return next, 2
		}
	case first == '&':
		const longestEntity = 10
		if end := slices.IndexFunc(letters[:min(len(letters), longestEntity)], func(l letter) bool { return l.rune == ';' }); end > 0 {
			if plain := []rune(html.UnescapeString(spell(letters[:end+1]))); len(plain) == 1 {
				return plain[0], end + 1
			}
		}
	}
	return letters[0].rune, 1
}

func hexAfter(letters []letter, prefix string, digits int) (rune, bool) {
	if len(letters) < len(prefix)+digits {
		return 0, false
	}
	number, has := strings.CutPrefix(spell(letters[:len(prefix)+digits]), prefix)
	n, err := strconv.ParseUint(number, 16, 16)
	return rune(n), has && err == nil
}

func spell(letters []letter) string {
	text := make([]byte, 0, 64)
	for _, l := range letters {
		text = utf8.AppendRune(text, l.rune)
	}
	return string(text)
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || (unicode.In(r, unicode.Mn, unicode.Mc) && !unicode.Is(unicode.Variation_Selector, r))
}

// unspaced is true of the scripts that put no space around an address.
func unspaced(r rune) bool {
	return r >= utf8.RuneSelf && (r == 'ー' || r == 'ｰ' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// at is a space outside the passage.
func (p *passage) at(i int) rune {
	if i < 0 || i >= len(p.letters) {
		return ' '
	}
	return p.letters[i].rune
}

func separates(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`@"<>,;:()[]\`, r) }

// addressAround tries each start and end that an address can have.
func (p *passage) addressAround(at int, f *Forgotten) (from, to int, found bool) {
	last := at + 1
	for last-at <= mostLetters && (inWord(p.at(last)) || p.at(last) == '.' || p.at(last) == '-') {
		last++
	}
	first := at
	for at-first < mostLetters && !separates(p.at(first-1)) {
		first--
	}
	for end := last; end > at+1; end-- {
		if !p.canEnd(end, last) {
			continue
		}
		for start := first; start < at; start++ {
			if p.canStart(start, at) && f.Has("", sources.Email, spell(p.letters[start:end])) {
				return p.letters[start].start, p.letters[end-1].end, true
			}
		}
		if from, is := p.mistakenEscape(first - 1); is && f.Has("", sources.Email, p.text[from:from+1]+spell(p.letters[first:end])) {
			return from, p.letters[end-1].end, true
		}
	}
	return 0, 0, false
}

// mistakenEscape finds the n of CORP\nancy@, which is no line break unless the text is JSON.
func (p *passage) mistakenEscape(i int) (from int, is bool) {
	if p.at(i) != '\n' {
		return 0, false
	}
	l := p.letters[i]
	from = l.end - 1
	return from, strings.IndexByte("nrtbf", p.text[from]) >= 0 && (p.text[from-1] == '\\' || l.depth > 0) && ((from-l.start)%2 == 0 || !p.isJSON())
}

// fileEnding is no top-level domain, as in /users/ann@example.com.json.
var fileEnding = regexp.MustCompile(`(?i)^\.(json|xml|csv|html?|txt|pdf|png|jpe?g|gif|vcf|ics|eml|docx?|xlsx?)\.*$`)

// canEnd reports whether a domain that could run until last may stop before end. example.com.au is not example.com.
func (p *passage) canEnd(end, last int) bool {
	switch next := p.at(end); {
	case !inWord(p.at(end - 1)):
		return false
	case end == last || unspaced(next) || unspaced(p.at(end-1)):
		return true
	case next == '.':
		return !inWord(p.at(end+1)) || unspaced(p.at(end+1)) || fileEnding.MatchString(spell(p.letters[end:last]))
	default:
		return next == '-' && !strings.Contains(strings.TrimRight(spell(p.letters[end:last]), "."), ".")
	}
}

// canStart reports whether what stands before a letter is no part of the address. jo.ann@, o'ann@ and jo&ann@ are not ann@.
func (p *passage) canStart(start, at int) bool {
	joins := func(i int) bool { return inWord(p.at(i)) && !unspaced(p.at(i)) }
	sign := p.at(start - 1)
	if inWord(sign) {
		return unspaced(sign) || unspaced(p.at(start))
	} else if !strings.ContainsRune("._-+'’&/", sign) {
		return true
	}
	// What was encoded less often than the @ belongs to the link around the address.
	if strings.ContainsRune("+&/", sign) && p.letters[start-1].depth < p.letters[at].depth {
		return true
	}
	before := start - 2
	for sign == '_' && p.at(before) == '_' {
		before--
	}
	switch {
	case !joins(before) && sign == '_': // It opens Markdown's emphasis if another closes that.
		rest := p.text[p.letters[at].end:]
		return strings.Contains(rest[:min(len(rest), reachBytes)], "_")
	case !joins(before):
		return true
	case sign == '&':
		return p.follows(start-1, "?=@")
	case sign == '/':
		return p.follows(start-1, "/@")
	default:
		return false
	}
}

// follows reports whether a letter comes after one of the signs, in the same link or list.
func (p *passage) follows(i int, signs string) bool {
	for j := i - 1; j >= max(i-mostLetters, 0); j-- {
		switch l := p.letters[j]; {
		case l.depth < p.letters[i].depth && strings.ContainsRune("?=&/", l.rune):
			return false
		case strings.ContainsRune(signs, l.rune):
			return true
		case separates(l.rune):
			return false
		}
	}
	return false
}
