package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/storage"
	"tapdeck/ui/internal/kit"
)

// keywords are the words that are highlighted, and that a name must be quoted to be.
var keywords = strings.Fields(`SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT OFFSET JOIN LEFT RIGHT FULL INNER OUTER CROSS NATURAL ON USING
	AS AND OR NOT NULL IS IN LIKE GLOB REGEXP MATCH BETWEEN EXISTS DISTINCT ALL UNION EXCEPT INTERSECT WITH RECURSIVE MATERIALIZED VALUES
	CASE WHEN THEN ELSE END CAST COLLATE ESCAPE ASC DESC NULLS OVER PARTITION WINDOW FILTER PRECEDING FOLLOWING UNBOUNDED TRUE FALSE
	CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP ISNULL NOTNULL PRAGMA EXPLAIN ADD ALTER AUTOINCREMENT CHECK COMMIT CONSTRAINT CREATE DEFAULT
	DEFERRABLE DELETE DROP FOREIGN INDEX INDEXED INSERT INTO NOTHING PRIMARY RAISE REFERENCES RETURNING SET TABLE TO TRANSACTION UNIQUE UPDATE`)

func isKeyword(word string) bool { return slices.Contains(keywords, strings.ToUpper(word)) }

// tokenKind is numbered as the groups of tokenPattern.
type tokenKind int

const (
	commentToken tokenKind = iota + 1
	textToken
	quotedToken
	numberToken
	parameterToken
	wordToken
	signToken
	keywordToken
)

// tokenPattern also takes what is still being typed, such as text without its closing quote.
var tokenPattern = regexp.MustCompile(`(?s)(--[^\n]*|/\*.*?(?:\*/|$))|('(?:[^']|'')*'?)|("(?:[^"]|"")*"?|` + "`[^`]*`?" +
	`|\[[^\]]*\]?)|(\d[\w.]*)|([:@$]\w+)|([\w[:^ascii:]]+)|(\S)`)

var tokenStyles = map[tokenKind]lipgloss.Style{commentToken: kit.Faint, textToken: kit.Good, numberToken: kit.Warning, parameterToken: kit.Special, keywordToken: kit.Accent}

// token is a piece of SQL, between two offsets in bytes.
type token struct {
	kind       tokenKind
	text       string
	start, end int
}

func tokensOf(query string) (tokens []token) {
	for _, at := range tokenPattern.FindAllStringSubmatchIndex(query, -1) {
		t := token{kind: commentToken, text: query[at[0]:at[1]], start: at[0], end: at[1]}
		for at[2*t.kind] < 0 {
			t.kind++
		}
		if t.kind == wordToken && isKeyword(t.text) {
			t.kind = keywordToken
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// codeOf is the tokens but for comments.
func codeOf(query string) []token {
	return slices.DeleteFunc(tokensOf(query), func(t token) bool { return t.kind == commentToken })
}

func (t token) is(words ...string) bool { return slices.Contains(words, strings.ToUpper(t.text)) }

// name is empty for a token that is none.
func (t token) name() string {
	if t.kind != wordToken && t.kind != quotedToken {
		return ""
	}
	return strings.Trim(t.text, "\"`[]")
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func sqlName(name string) string {
	if plainName.MatchString(name) && !isKeyword(name) {
		return name
	}
	return storage.Quote(name)
}

// sqlText spells in hex what the editor or SQLite's parser would change.
func sqlText(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
		return fmt.Sprintf("CAST(x'%x' AS TEXT)", text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func sqlValue(v storage.Value) string {
	switch v.Kind {
	case storage.Null:
		return "NULL"
	case storage.Text:
		return sqlText(string(v.Bytes))
	case storage.Blob:
		return fmt.Sprintf("x'%x'", v.Bytes)
	default:
		return v.String()
	}
}
