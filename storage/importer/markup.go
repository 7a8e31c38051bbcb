package importer

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// markup reads the plain XML in which spreadsheets write rows and texts, ten times faster than encoding/xml.
// It refuses nothing: at anything else, right or wrong, it sets odd, and the element is left to that package.
type markup struct {
	rest string
	// prefix is that of the outermost element's name, with its colon.
	prefix string
	// empty means that the latest start tag was its own end.
	empty, odd bool
}

// nextElement cuts off the element of that name with which the text starts, and gives the bytes up to its end.
func nextElement(ahead []byte, name string) (m markup, length int) {
	start := 0
	for start < len(ahead) && isXMLSpace(ahead[start]) {
		start++
	}
	tag := ahead[start : start+bytes.IndexByte(ahead[start:], '>')+1]
	whole := tag[:max(bytes.IndexAny(tag, " />"), 0)]
	prefix, found := bytes.CutSuffix(whole, []byte(name))
	if !found || len(prefix) == 0 || prefix[0] != '<' {
		return m, 0
	}
	if length = len(tag); tag[length-2] != '/' {
		var room [32]byte
		closing := append(append(append(room[:0], "</"...), whole[1:]...), '>')
		// Far fewer places start with the name than with a bracket.
		for !bytes.HasSuffix(ahead[start:start+length], closing) {
			at := bytes.Index(ahead[start+length:], closing[len(closing)-len(name)-1:])
			if at < 0 {
				return markup{odd: true}, len(ahead)
			}
			length += at + len(name) + 1
		}
	}
	m.rest = string(ahead[start : start+length])
	m.prefix = m.rest[1:len(prefix)]
	if m.prefix != "" && (nameLength(m.prefix) != len(m.prefix)-1 || !strings.HasSuffix(m.prefix, ":")) {
		m.odd = true
	}
	return m, start + length
}

func isXMLSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func nameLength(text string) (n int) {
	for n < len(text) && (isLetter(text[n]) || n > 0 && isDigit(text[n])) {
		n++
	}
	return n
}

// done is true once the whole element has been understood.
func (m *markup) done() bool { return m.rest == "" && !m.odd }

func (m *markup) spaces() {
	for m.rest != "" && isXMLSpace(m.rest[0]) {
		m.rest = m.rest[1:]
	}
}

// named takes a name that stands after so many bytes of a tag.
func (m *markup) named(after int, name string) bool {
	at, end := after+len(m.prefix), after+len(m.prefix)+len(name)
	if end >= len(m.rest) || m.rest[at] != name[0] || (len(name) > 1 && m.rest[at:end] != name) || (m.prefix != "" && m.rest[after:at] != m.prefix) {
		return false
	}
	if next := m.rest[end]; next != '>' && next != ' ' && next != '/' {
		return false
	}
	m.rest = m.rest[end:]
	return true
}

// open takes the start of a tag. attribute takes the rest of it.
func (m *markup) open(name string) bool {
	m.spaces()
	return !m.odd && m.rest != "" && m.rest[0] == '<' && m.named(1, name)
}

// enter is open for a tag whose attributes do not matter.
func (m *markup) enter(name string) bool {
	found := m.open(name)
	for more := found; more; {
		_, _, more = m.attribute()
	}
	return found
}

func (m *markup) close(name string) {
	if m.spaces(); strings.HasPrefix(m.rest, "</") && m.named(2, name) && m.rest[0] == '>' {
		m.rest = m.rest[1:]
	} else {
		m.odd = true
	}
}

// attribute gives a name without its prefix. It is not ok at the tag's end, which it takes.
func (m *markup) attribute() (name, value string, ok bool) {
	m.spaces()
	rest := m.rest
	if m.empty = strings.HasPrefix(rest, "/>"); m.empty || strings.HasPrefix(rest, ">") {
		m.rest = rest[1+oneIf(m.empty):]
		return "", "", false
	}
	n := nameLength(rest)
	if n > 0 && n < len(rest) && rest[n] == ':' {
		rest = rest[n+1:]
		n = nameLength(rest)
	}
	if n > 0 && strings.HasPrefix(rest[n:], `="`) {
		for end := n + 2; end < len(rest) && isPlainXML[rest[end]]; end++ {
			if rest[end] == '"' {
				m.rest = rest[end+1:]
				return rest[:n], rest[n+2 : end], true
			}
		}
	}
	m.odd = true
	return "", "", false
}

var isPlainXML = func() (table [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		table[b] = b != '<' && b != '>' && b != '&'
	}
	return table
}()

// text takes what is in the element that was entered, and its end.
func (m *markup) text(name string) string {
	if m.empty {
		return ""
	}
	end := 0
	for end < len(m.rest) && isPlainXML[m.rest[end]] {
		end++
	}
	text := m.rest[:end]
	if end < len(m.rest) && m.rest[end] != '<' {
		end += max(strings.IndexByte(m.rest[end:], '<'), 0)
		text = m.decode(m.rest[:end])
	}
	m.rest = m.rest[end:]
	m.close(name)
	return text
}

var entities = [][2]string{{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", `"`}, {"&apos;", "'"}, {"\r\n", "\n"}}

func (m *markup) decode(text string) string {
	var plain strings.Builder
	plain.Grow(len(text))
	m.odd = m.odd || strings.Contains(text, "]]>")
next:
	for text != "" && !m.odd {
		for i := 0; (text[0] == '&' || text[0] == '\r') && i < len(entities); i++ {
			if rest, found := strings.CutPrefix(text, entities[i][0]); found {
				plain.WriteString(entities[i][1])
				text = rest
				continue next
			}
		}
		if r, rest, ok := numberedCharacter(text); ok {
			plain.WriteRune(r)
			text = rest
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		m.odd = r == '&' || (r < ' ' && r != '\n' && r != '\t') || (r >= utf8.RuneError && r <= 0xffff)
		plain.WriteString(text[:size])
		text = text[size:]
	}
	return plain.String()
}

// numberedCharacter takes &#34; or &#xA; from the start of a text.
func numberedCharacter(text string) (r rune, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, "&#"); !ok {
		return 0, "", false
	}
	digits, rest, closed := strings.Cut(text, ";")
	digits, isHex := strings.CutPrefix(digits, "x")
	n, err := strconv.ParseUint(digits, 10+6*oneIf(isHex), 21)
	r = rune(n)
	return r, rest, closed && err == nil && utf8.ValidRune(r) && r != 0xfffe && r != 0xffff && (r >= ' ' || isXMLSpace(byte(r)))
}

// unformatted takes the one text of the element that was entered, and its end.
func (m *markup) unformatted(name string) (text richText) {
	if !m.empty {
		if m.enter("t") {
			text.Plain = m.text("t")
		}
		m.close(name)
	}
	return text
}
