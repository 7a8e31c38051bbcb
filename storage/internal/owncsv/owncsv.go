// Package owncsv is the spelling of the CSV files that tapdeck writes, by which they come back through import unchanged.
//
// Any reader takes them for ordinary CSV. Text that could pass for something else is in quotes, and numbers never are.
// Since other programs quote numbers too, a file says that its quotes have this meaning by a mark: needless quotes
// around just one name of its header.
package owncsv

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tapdeck/sources/row"
)

// Style says how to spell text.
type Style struct {
	// KeepFormulas leaves out the ' that keeps a spreadsheet from running text.
	KeepFormulas bool
	// Exact spells text so that it reads back as it is. Without it, there are quotes only where CSV needs them.
	Exact bool
}

// Append spells text as a field.
func (s Style) Append(line, text []byte) []byte {
	quoted := needsQuotes(text)
	switch {
	case !s.KeepFormulas && isFormula(text), s.Exact && quoted && isGuarded(text):
		text = append([]byte("'"), text...)
	case s.Exact && !quoted:
		quoted = !IsPlain(text)
	}
	if !quoted {
		return append(line, text...)
	}
	return appendQuoted(line, text)
}

// AppendHeader spells a line of names, with or without the mark.
func (s Style) AppendHeader(line []byte, names [][]byte, mark bool) []byte {
	s.Exact = false
	marked := markedName(names)
	for i, name := range names {
		if mark && i == marked {
			line = append(appendQuoted(line, name), ',')
		} else {
			line = append(s.Append(line, name), ',')
		}
	}
	line[len(line)-1] = '\n'
	return line
}

// markedName is the index of the name that takes the mark, or -1. It is the last, as a byte order mark may be before the first.
// Some programs quote every name with a space or an accent, so such a one serves only beside another that is bare.
func markedName(names [][]byte) int {
	last, odd := -1, 0
	for i, name := range slices.Backward(names) {
		switch {
		case needsQuotes(name) || isFormula(name) || name[0] == '\'':
		case !bytes.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`';\`, r) }):
			return i
		default:
			last, odd = max(last, i), odd+1
		}
	}
	if odd < 2 {
		return -1
	}
	return last
}

func appendQuoted(line, text []byte) []byte {
	line = append(line, '"')
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return append(append(line, text...), '"')
		}
		line, text = append(append(line, text[:quote+1]...), '"'), text[quote+1:]
	}
}

func needsQuotes(text []byte) bool { return len(text) == 0 || bytes.ContainsAny(text, "\",\r\n") }

func isFormula(text []byte) bool {
	for _, c := range text {
		if c != ' ' && c != '\n' {
			return strings.IndexByte("=+-@\t\r", c) >= 0
		}
	}
	return false
}

// isGuarded is true of a formula behind one ' or more.
func isGuarded(text []byte) bool {
	return len(text) > 0 && text[0] == '\'' && isFormula(bytes.TrimLeft(text, "'"))
}

// Unguard drops the ' that was put before a formula, for a file without the mark.
func Unguard(text string) string {
	if rest, found := strings.CutPrefix(text, "'"); found && isFormula([]byte(rest)) {
		return rest
	}
	return text
}

var specialWords = []string{"true", "false", "null", "nil", "none", "na", "n/a", "n.a.", "nan", "inf"}

// IsPlain is true of text that needs no quotes to be known for what it is: words, and times in their stored form.
// Files that have been written rely on this rule, so it must not change.
func IsPlain(text []byte) bool {
	if first, _ := utf8.DecodeRune(text); !unicode.IsLetter(first) {
		return TimeShape(text) != ""
	}
	if last, _ := utf8.DecodeLastRune(text); unicode.IsSpace(last) {
		return false
	}
	return len(text) > len("false") || !slices.ContainsFunc(specialWords, func(word string) bool {
		return len(word) == len(text) && strings.EqualFold(word, string(text))
	})
}

// TimeShape is the type whose stored form the text has, or "". It may still be a day that no calendar has.
func TimeShape(text []byte) row.Type {
	var kind row.Type
	layout := row.MicrosLayout[:len("2006-01-02")]
	switch len(text) {
	case len(layout):
		kind = row.Date
	case len(row.SecondsLayout):
		kind, layout = row.Time, row.SecondsLayout
	case len(row.MillisLayout):
		kind, layout = row.TimeMillis, row.MillisLayout
	case len(row.MicrosLayout):
		kind, layout = row.TimeMicros, row.MicrosLayout
	default:
		return ""
	}
	for i, c := range text {
		if c != layout[i] && (!isDigit(c) || !isDigit(layout[i])) {
			return ""
		}
	}
	return kind
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
