package storage

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"tapdeck/sources"
)

// redacted stands where a forgotten person was named.
const redacted = "[forgotten]"

// The longest that the two sides of an email can be, with every byte escaped.
const mostLocalBytes, mostDomainBytes = 64 * 6, 255 * 6

var atSigns = []string{"@", "%40", `\u0040`}

func mayHoldEmail(text []byte) bool {
	return bytes.IndexByte(text, '@') >= 0 || bytes.Contains(text, []byte(atSigns[1])) || bytes.Contains(text, []byte(atSigns[2]))
}

// letter is one character of a text, which may be escaped as in a URL or in JSON.
type letter struct {
	rune
	start int
}

// lettersOf ends with one that marks the end of the text.
func lettersOf(text string) (letters []letter) {
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch r {
		case '\\':
			if unquoted, _, rest, err := strconv.UnquoteChar(text[at:], '"'); err == nil {
				r, size = unquoted, len(text)-at-len(rest)
			}
		case '%':
			for n := 3; n <= 3*utf8.UTFMax && at+n <= len(text); n += 3 {
				if plain, err := url.PathUnescape(text[at : at+n]); err == nil && len(plain) == n/3 && utf8.ValidString(plain) {
					r, size = []rune(plain)[0], n
					break
				}
			}
		}
		letters = append(letters, letter{r, at})
		at += size
	}
	return append(letters, letter{' ', len(text)})
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// withoutEmails replaces the forgotten emails in any text. JSON stays valid.
func (f *Forgotten) withoutEmails(text string) string {
	var out strings.Builder
	letters, copied := lettersOf(text), 0
	for at, l := range letters {
		if l.rune != '@' {
			continue
		}
		if from, to, found := f.emailAround(letters, at); found && from >= copied {
			out.WriteString(text[copied:from] + redacted)
			copied = to
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// emailAround tries each start that a sign such as = allows. A dot allows none: jo.ann@ is not ann@.
func (f *Forgotten) emailAround(letters []letter, at int) (from, to int, found bool) {
	end := at + 1
	for end-at < mostDomainBytes && (inWord(letters[end].rune) || strings.ContainsRune(".-", letters[end].rune)) {
		end++
	}
	for end > at+1 && !inWord(letters[end-1].rune) {
		end--
	}
	for start := at - 1; start >= 0 && at-start < mostLocalBytes; start-- {
		if r := letters[start].rune; unicode.IsSpace(r) || strings.ContainsRune(`@"<>,;:()[]`, r) {
			break
		}
		if endsInName(letters[:start]) {
			continue
		}
		var email strings.Builder
		for _, l := range letters[start:end] {
			email.WriteRune(l.rune)
		}
		if f.Has("", sources.Email, email.String()) {
			return letters[start].start, letters[end].start, true
		}
	}
	return 0, 0, false
}

// endsInName reports whether an email's name runs on past these letters. An apostrophe does in o'neil@, but not as a quote.
func endsInName(letters []letter) bool {
	n := len(letters)
	if n > 1 && strings.ContainsRune("'’", letters[n-1].rune) {
		return inWord(letters[n-2].rune)
	}
	return n > 0 && (inWord(letters[n-1].rune) || strings.ContainsRune("._-+", letters[n-1].rune))
}

var (
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	word       = regexp.MustCompile(`[^\s"'\\/?&,;()]+`)
	// leadList is where a call or a message names leads. Any other number is a count or a time.
	leadList = regexp.MustCompile(`(?i)(?:filterValues|leadIds?|leads?)[=/ ](?:\d+(?:,|%2C)?)+`)
	leadID   = regexp.MustCompile(`%2[Cc]|\d+`)
)

// withoutNames replaces the forgotten emails and ids in a URL, a request's body or a message. A nil list changes nothing.
func (f *Forgotten) withoutNames(text string) string {
	if f == nil {
		return text
	}
	aboutVisitors := strings.Contains(strings.ToLower(text), "visitor")
	isVisitor := func(id string) bool {
		_, notNumber := strconv.Atoi(id)
		return (notNumber != nil || aboutVisitors) && f.Has("", sources.VisitorID, id)
	}
	text = quotedText.ReplaceAllStringFunc(text, func(quoted string) string {
		plain, err := unquote(quoted)
		if err != nil {
			return quoted
		} else if isVisitor(plain) {
			return strconv.Quote(redacted)
		} else if clean := f.withoutNames(plain); clean != plain {
			return strconv.Quote(clean)
		}
		return quoted
	})
	text = word.ReplaceAllStringFunc(text, func(w string) string {
		_, value, _ := strings.Cut(w, "=")
		for _, id := range []string{w, value, strings.TrimRight(w, ".:")} {
			if plain, _ := url.PathUnescape(id); id != "" && (isVisitor(id) || isVisitor(plain)) {
				return strings.Replace(w, id, redacted, 1)
			}
		}
		return w
	})
	return f.withoutEmails(leadList.ReplaceAllStringFunc(text, func(list string) string {
		return leadID.ReplaceAllStringFunc(list, func(id string) string {
			if f.Has("", sources.LeadID, id) {
				return redacted
			}
			return id
		})
	}))
}

func unquote(quoted string) (plain string, err error) {
	if json.Unmarshal([]byte(quoted), &plain) == nil {
		return plain, nil
	}
	return strconv.Unquote(quoted)
}

// cleanState takes the forgotten out of a bookmark or a remembered fact. A position that named
// one of them is dropped, so that its read starts again. A nil list changes nothing.
func (f *Forgotten) cleanState(state string) string {
	if f == nil {
		return state
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(state))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return f.withoutNames(state)
	}
	before, _ := json.Marshal(tree) // What was decoded can be encoded.
	tree, _ = f.cleanMember("", tree)
	if after, _ := json.Marshal(tree); !bytes.Equal(before, after) {
		return string(after)
	}
	return state
}

func (f *Forgotten) cleanMember(name string, value any) (clean any, keep bool) {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			if key == "except" && v["parent"] != "visitorId" {
				continue // A list or a program may have a visitor's number.
			}
			v[key], keep = f.cleanMember(key, member)
			if !keep && key == "visitor" {
				return nil, false // All of it is about them.
			} else if !keep || f.withoutEmails(key) != key {
				delete(v, key)
			}
		}
	case []any:
		kept := v[:0]
		for _, item := range v {
			item, keep = f.cleanMember(name, item)
			if keep {
				kept = append(kept, item)
			}
		}
		return kept, true
	case string:
		switch name {
		case "what", "next", "reason", "note":
			return f.withoutNames(v), true
		case "after", "except", "visitor":
			if plain, _ := unquote(v); f.Has("", sources.VisitorID, v) || f.Has("", sources.VisitorID, plain) {
				return nil, false
			}
		}
		if f.withoutEmails(v) != v {
			return nil, false
		}
	}
	return value, true
}
