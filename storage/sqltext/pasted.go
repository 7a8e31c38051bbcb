package sqltext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// CharacterError is about a character, between two offsets of the SQL, that is not what it looks like.
type CharacterError struct {
	Start, End int
	message    string
}

func (e *CharacterError) Error() string { return e.message }

const (
	fence = "```"
	// lineBreaks are those that SQLite does not end a comment at. Word's own is a vertical tab.
	lineBreaks   = "\r\v\f\u0085\u2028\u2029"
	singleQuotes = "‘’‚‛‹›′´ʼ＇"
	doubleQuotes = "“”„‟«»″＂「」"
	softHyphen   = '\u00ad'
	// joiners are part of the spelling of Persian and Indic words.
	joiners = "\u200c\u200d"
	// fullWidth is how far the wide forms of East Asian keyboards lie from ASCII.
	fullWidth = '！' - '!'
)

var (
	// mathSigns can mean only one thing.
	mathSigns = map[rune]string{'≥': ">=", '⩾': ">=", '≧': ">=", '≤': "<=", '⩽': "<=", '≦': "<=", '≠': "<>", '×': "*", '∗': "*", '−': "-"}
	// lookAlikes have what to type in their place, if anything.
	lookAlikes = map[rune]string{'÷': "/", '∕': "/", '⁄': "/", '‖': "||", '∣': "|", '、': ",", '。': ".", '\u037e': ";", '→': "->",
		'…': "", '•': "", '\ufffc': "", '\u2800': ""}
)

// Plain undoes what a chat or a word processor does to SQL, since SQLite would take any such character as part of a name.
// It changes nothing within quotes. With an error, which is a *CharacterError, it returns the SQL as it was.
func Plain(sql string) (string, error) {
	m := mender{sql: sql, odd: -1}
	for m.at < len(sql) {
		if err := m.step(); err != nil {
			return sql, err
		}
	}
	return m.out.String(), nil
}

type mender struct {
	sql string
	// odd is the offset of the next odd character, so that a word is read no further.
	at, odd int
	out     strings.Builder
	// curly is the offset of the last curly quote within straight ones, where it may have been meant to close them.
	curly int
	// begun is set by the first token that is no comment.
	begun bool
}

func (m *mender) replace(length int, with string) {
	m.out.WriteString(with)
	m.at += length
}

func (m *mender) step() error {
	rest := m.sql[m.at:]
	if m.odd < m.at {
		m.odd = m.at + indexOrEnd(rest, isOdd)
	}
	switch {
	case m.odd == m.at:
		return m.character()
	case isSpace(rest[0]):
		m.replace(1, rest[:1])
	case strings.HasPrefix(rest, "--"):
		comment := rest[:indexOrEnd(rest, isLineEnd)]
		// What follows an = may be a parameter's default.
		label, _, _ := strings.Cut(comment, "=")
		m.replace(len(comment), strings.Map(plainSpace, label)+comment[len(label):])
	case strings.HasPrefix(rest, fence):
		return m.fence()
	default:
		return m.token()
	}
	return nil
}

func (m *mender) token() error {
	rest := m.sql[m.at:]
	kind, length := first(m.sql[m.at:m.odd])
	if kind == Text || kind == Quoted || kind == Blob || kind == Comment {
		_, length = first(rest)
	}
	source := rest[:length]
	if mark := rest[:1]; mark == "'" || mark == `"` {
		if at := strings.LastIndexAny(source, singleQuotes+doubleQuotes); at >= 0 {
			m.curly = m.at + at
		}
		if m.curly > 0 && strings.Count(source, mark)%2 == 1 {
			return m.refuse(m.curly, "a "+mark+" is never closed, so type "+mark+" if this was to close it")
		}
	}
	if kind == Word && isWideNumber(source) {
		return m.refuse(m.at, "type the number with the digits 0 to 9")
	}
	m.begun = m.begun || kind != Comment
	m.replace(length, source)
	return nil
}

// fence drops Markdown's marks before and after the statement, with the name of the language.
func (m *mender) fence() error {
	rest := strings.TrimLeft(m.sql[m.at:], "`")
	if !m.begun {
		word := Token{Kind: Word, Source: rest[:indexOrEnd(rest, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })]}
		if strings.Contains(strings.ToLower(word.Source), "sql") || word.Is("text", "plaintext", "postgres") {
			rest = rest[len(word.Source):]
		}
	} else if strings.TrimFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) || r == ';' }) != "" {
		return m.refuse(m.at, "keep only the SQL between the two "+fence+" fences")
	}
	m.at = len(m.sql) - len(rest)
	return nil
}

func (m *mender) character() error {
	r, size := utf8.DecodeRuneInString(m.sql[m.at:])
	rest := m.sql[m.at+size:]
	before, _ := utf8.DecodeLastRuneInString(m.out.String())
	after, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(rest[:min(len(rest), 32)], isInvisible))
	switch {
	case r == '\r' && after == '\n', strings.ContainsRune(joiners, r) && isForeignLetter(before) && isForeignLetter(after):
		m.replace(size, string(r))
	case isLineEnd(r):
		m.replace(size, "\n")
	case unicode.IsSpace(r) && unicode.IsDigit(before) && unicode.IsDigit(after):
		return m.refuse(m.at, "write the number without it")
	case unicode.IsSpace(r):
		m.replace(size, " ")
	case isInvisible(r) && r != softHyphen && isNameLetter(before) && isNameLetter(after):
		return m.refuse(m.at, "it cannot be seen, so type the words around it again")
	case isInvisible(r):
		m.replace(size, "")
	// Two minus signs would start a comment.
	case mathSigns[r] != "" && (r != '−' || before != '-' && after != '-' && after != '−'):
		m.replace(size, mathSigns[r])
	case (r == '‘' || r == '’') && !isNameLetter(before) && isWholeText(rest):
		text, _, _ := strings.Cut(rest, "’")
		m.replace(size+len(text)+len("’"), Literal(text))
	default:
		return m.refuse(m.at, advice(r))
	}
	return nil
}

// isWholeText reports whether the next quote of any kind is a curly one that closes, and is no apostrophe.
func isWholeText(s string) bool {
	end := strings.IndexAny(s, "'\n"+singleQuotes)
	if end < 0 {
		return false
	}
	rest, closed := strings.CutPrefix(s[end:], "’")
	after, _ := utf8.DecodeRuneInString(rest)
	return closed && !isNameLetter(after) && !strings.ContainsRune("'"+singleQuotes, after)
}

func advice(r rune) string {
	const orQuote = ", or put the name that has it in double quotes"
	switch {
	case strings.ContainsRune(singleQuotes, r):
		return "type ' around text, and '' for an apostrophe within it"
	case strings.ContainsRune(doubleQuotes, r):
		return `type ' around text, or " around a name`
	case isWideSign(r):
		return "type " + string(r-fullWidth) + orQuote
	case r == '−' || unicode.Is(unicode.Pd, r):
		return "type - for a minus, or -- to start a comment"
	case lookAlikes[r] != "":
		return "type " + lookAlikes[r] + orQuote
	}
	return "delete it" + orQuote
}

func (m *mender) refuse(at int, advice string) error {
	r, size := utf8.DecodeRuneInString(m.sql[at:])
	line, column := 1, 1
	for _, c := range strings.ReplaceAll(m.sql[:at], "\r\n", "\n") {
		column++
		if isLineEnd(c) {
			line, column = line+1, 1
		}
	}
	name := strings.ToLower(runenames.Name(r))
	if unicode.IsPrint(r) && !isInvisible(r) {
		name = string(r) + ", the " + name
	} else {
		name = "a " + name
	}
	return &CharacterError{at, at + size, fmt.Sprintf("line %d, column %d of the SQL has %s (%U); %s", line, column, name, r, advice)}
}

// isOdd leaves out the letters of all languages and signs such as € or °, which a bare name may have.
func isOdd(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && isLineEnd(r)
	}
	_, looksAlike := lookAlikes[r]
	return looksAlike || mathSigns[r] != "" || unicode.IsSpace(r) || isInvisible(r) || isWideSign(r) ||
		unicode.Is(unicode.Pd, r) || strings.ContainsRune(singleQuotes+doubleQuotes, r)
}

func isLineEnd(r rune) bool { return r == '\n' || strings.ContainsRune(lineBreaks, r) }

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
}

func isWideSign(r rune) bool { return r >= '！' && r <= '～' && !isNameLetter(r-fullWidth) }

func isWideNumber(word string) bool {
	return strings.Trim(word, "0123456789０１２３４５６７８９") == ""
}

func isNameLetter(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.Nd) }

func isForeignLetter(r rune) bool {
	return isNameLetter(r) && !unicode.In(r, unicode.Latin, unicode.Common)
}

func plainSpace(r rune) rune {
	switch {
	case isInvisible(r):
		return -1
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

func indexOrEnd(s string, is func(rune) bool) int {
	if at := strings.IndexFunc(s, is); at >= 0 {
		return at
	}
	return len(s)
}
