// Package sqltext reads SQLite's SQL: as tokens, and a SELECT as a tree.
package sqltext

import (
	"slices"
	"strings"
)

// Kind is what a token is.
type Kind int

// The kinds of token. A Word is a keyword or a bare name; Quoted is a name in double quotes, backticks or brackets.
const (
	Sign Kind = iota
	Comment
	Text
	Blob
	Quoted
	Number
	Parameter
	Word
)

// Token is a piece of SQL as it was typed, between two offsets in bytes.
type Token struct {
	Kind       Kind
	Source     string
	Start, End int
}

// byteOrderMark is a space to SQLite, except inside a word.
const byteOrderMark = "\ufeff"

var longSigns = []string{"->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"}

// Tokens splits any text, also one that is still being typed and lacks a closing quote.
func Tokens(sql string) (tokens []Token) {
	for at := 0; at < len(sql); {
		if isSpace(sql[at]) {
			at++
			continue
		} else if strings.HasPrefix(sql[at:], byteOrderMark) {
			at += len(byteOrderMark)
			continue
		}
		kind, length := first(sql[at:])
		tokens = append(tokens, Token{kind, sql[at : at+length], at, at + length})
		at += length
	}
	return tokens
}

// Code is the tokens but for comments.
func Code(sql string) []Token {
	return slices.DeleteFunc(Tokens(sql), func(t Token) bool { return t.Kind == Comment })
}

func first(s string) (kind Kind, length int) {
	switch c := s[0]; {
	case strings.HasPrefix(s, "--"):
		line, _, _ := strings.Cut(s, "\n")
		return Comment, len(line)
	case strings.HasPrefix(s, "/*"):
		return Comment, through(s, 2, "*/")
	case c == '\'':
		return Text, quotedLength(s)
	case c == '"' || c == '`':
		return Quoted, quotedLength(s)
	case c == '[':
		return Quoted, through(s, 1, "]")
	case strings.HasPrefix(s, "x'") || strings.HasPrefix(s, "X'"):
		return Blob, through(s, 2, "'")
	case isDigit(c) || c == '.' && len(s) > 1 && isDigit(s[1]):
		return Number, numberLength(s)
	case c == '?':
		return Parameter, while(s, 1, isDigit)
	case (c == ':' || c == '@' || c == '$' || c == '#') && parameterLength(s) > 0:
		return Parameter, parameterLength(s)
	case inWord(c):
		return Word, while(s, 1, inWord)
	}
	for _, sign := range longSigns {
		if strings.HasPrefix(s, sign) {
			return Sign, len(sign)
		}
	}
	return Sign, 1
}

// parameterLength is 0 without a name. SQLite also takes Tcl's forms, $a::b and $a(any'thing).
func parameterLength(s string) int {
	at, named := 1, false
	for ; at < len(s) && (inWord(s[at]) || strings.HasPrefix(s[at:], "::")); at++ {
		if s[at] == ':' {
			at++
		} else {
			named = true
		}
	}
	if !named {
		return 0
	}
	if strings.HasPrefix(s[at:], "(") {
		at = while(s, at, func(c byte) bool { return c != ')' && !isSpace(c) })
		if strings.HasPrefix(s[at:], ")") {
			at++
		}
	}
	return at
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func inWord(c byte) bool {
	return isDigit(c) || c == '_' || c == '$' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func while(s string, at int, is func(byte) bool) int {
	for at < len(s) && is(s[at]) {
		at++
	}
	return at
}

func through(s string, from int, end string) int {
	if at := strings.Index(s[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(s)
}

// quotedLength takes a doubled mark as part of the text.
func quotedLength(s string) (at int) {
	for at < len(s) && s[at] == s[0] {
		at = through(s, at+1, s[:1])
	}
	return at
}

func numberLength(s string) int {
	at := while(s, 0, func(c byte) bool { return inWord(c) || c == '.' })
	if s[at-1]|0x20 == 'e' && !strings.ContainsAny(s[:at], "xX") && at+1 < len(s) && (s[at] == '+' || s[at] == '-') && isDigit(s[at+1]) {
		return while(s, at+1, func(c byte) bool { return isDigit(c) || c == '_' })
	}
	return at
}

// Is reports whether the token is one of some keywords or signs, in either case.
func (t Token) Is(words ...string) bool {
	// The lengths tell s from the other letters that fold to it.
	same := func(word string) bool { return len(word) == len(t.Source) && strings.EqualFold(word, t.Source) }
	return (t.Kind == Word || t.Kind == Sign) && slices.ContainsFunc(words, same)
}

// Value is a name or a text without its quotes, and any other token as it is.
func (t Token) Value() string {
	if t.Kind != Text && t.Kind != Quoted {
		return t.Source
	}
	mark := t.Source[:1]
	if mark == "[" {
		return strings.TrimSuffix(t.Source[1:], "]")
	}
	return strings.ReplaceAll(strings.TrimSuffix(t.Source[1:], mark), mark+mark, mark)
}

// Name is the Value of a token that can be a name, and otherwise empty.
func (t Token) Name() string {
	if t.Kind == Quoted || t.Kind == Word && !t.IsKeyword() {
		return t.Value()
	}
	return ""
}

// Keywords are the words that a name must be quoted to be, and some more that are rarely names.
var Keywords = strings.Fields(`SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT OFFSET JOIN LEFT RIGHT FULL INNER OUTER CROSS NATURAL ON USING
	AS AND OR NOT NULL IS IN LIKE GLOB REGEXP MATCH BETWEEN EXISTS DISTINCT ALL UNION EXCEPT INTERSECT WITH RECURSIVE MATERIALIZED VALUES
	CASE WHEN THEN ELSE END CAST COLLATE ESCAPE ASC DESC NULLS OVER PARTITION WINDOW FILTER PRECEDING FOLLOWING UNBOUNDED TRUE FALSE
	CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP ISNULL NOTNULL PRAGMA EXPLAIN ADD ALTER AUTOINCREMENT CHECK COMMIT CONSTRAINT CREATE DEFAULT
	DEFERRABLE DELETE DROP FOREIGN INDEX INDEXED INSERT INTO NOTHING PRIMARY RAISE REFERENCES RETURNING SET TABLE TO TRANSACTION UNIQUE UPDATE`)

// IsKeyword reports a word among the Keywords.
func (t Token) IsKeyword() bool {
	return t.Kind == Word && slices.Contains(Keywords, strings.ToUpper(t.Source))
}

// Name spells a name in SQL, in quotes only if it needs them.
func Name(name string) string {
	if name != "" && name[0] != '$' && !isDigit(name[0]) && while(name, 0, inWord) == len(name) && !(Token{Kind: Word, Source: name}).IsKeyword() &&
		!strings.ContainsFunc(name, isOdd) && !isWideNumber(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Literal spells a text in SQL.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Quote makes any text a name in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
