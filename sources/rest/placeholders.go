package rest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The names under which a request takes its cursor's bounds.
const (
	fromName = "cursor.from"
	toName   = "cursor.to"

	fromPlaceholder, toPlaceholder = "{" + fromName + "}", "{" + toName + "}"
)

var (
	graphQLDocument = regexp.MustCompile(`^(\s|#.*)*((query|mutation|subscription|fragment)\b[^{]*\{|\{\s*[\w.#])`)
	// graphQLToken is a string, a comment, a parenthesis, or what may be a selection of one field.
	graphQLToken = regexp.MustCompile(`"""(?s:.*?)"""|"(?:[^"\\]|\\.)*"|#.*|[()]|(:\s*)?\{\w+\}`)
	soql         = regexp.MustCompile(`(?is)^\s*select\s.*\sfrom\s`)
)

// placeholdersIn finds where a text has them. In GraphQL, {id} is one only where a value belongs.
func placeholdersIn(text string) [][]int {
	found := placeholder.FindAllStringIndex(text, -1)
	if found == nil || strings.Count(text, "{") == len(found) || !graphQLDocument.MatchString(text) {
		return found
	}
	selections, arguments := map[int]bool{}, 0
	for _, at := range graphQLToken.FindAllStringIndex(text, -1) {
		switch text[at[0]] {
		case '(':
			arguments++
		case ')':
			arguments--
		case '{':
			selections[at[0]] = arguments == 0
		}
	}
	return slices.DeleteFunc(found, func(at []int) bool { return selections[at[0]] })
}

// placeholderNames are those in the path, the params and the body, each once.
func (r *resource) placeholderNames() (names []string) {
	note := func(text string) any {
		for _, at := range placeholdersIn(text) {
			if name := text[at[0]+1 : at[1]-1]; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return text
	}
	note(r.path)
	replaceTexts(r.decodedBody(), note)
	for _, p := range r.params {
		note(p.Value)
	}
	return names
}

func (r *resource) decodedBody() (body map[string]any) {
	_ = decodeJSON(string(r.body), &body) // The config has encoded it.
	return body
}

func (a requestArgs) valueOf(name string) (value, bool) {
	if v, known := a.bounds[name]; known {
		return v, true
	}
	v, known := a.parent[name]
	return v, known
}

func asItIs(text string) string { return text }

func (a requestArgs) fill(text string, escape func(string) string) string {
	return a.fillQuoted(text, func(v string, quote byte) string { return escape(withinQuotes(v, quote)) })
}

// fillQuoted replaces the placeholders that have a value. escape also gets the quotation mark that is open there, or 0.
func (a requestArgs) fillQuoted(text string, escape func(v string, quote byte) string) string {
	var filled strings.Builder
	copied := 0
	for _, at := range placeholdersIn(text) {
		if v, known := a.valueOf(text[at[0]+1 : at[1]-1]); known {
			filled.WriteString(text[copied:at[0]] + escape(textOf(v), quoteAround(text[:at[0]], text[at[1]:])))
			copied = at[1]
		}
	}
	return filled.String() + text[copied:]
}

func quoteAround(before, after string) (open byte) {
	for i := 0; i < len(before); i++ {
		switch c := before[i]; {
		case c == '\\':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	if strings.IndexByte(after, open) < 0 {
		return 0
	}
	return open
}

// fillText fills a parameter or a member of a body, which may be an expression in the server's language.
func (a requestArgs) fillText(name, text string) string {
	return a.fillQuoted(text, func(v string, quote byte) string {
		if quote == '\'' && name == "q" && soql.MatchString(text) {
			return strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(v)
		}
		return withinQuotes(v, quote)
	})
}

// fillJSON gives a text that is nothing but a placeholder the type of its value.
func (a requestArgs) fillJSON(text string) any {
	if v, known := a.valueOf(strings.Trim(text, "{}")); known && placeholder.FindString(text) == text {
		return v
	}
	return a.fillText("", text)
}

// withinQuotes keeps a value from ending its string: as JSON, GraphQL and JQL do within "…", and OData and SQL within '…'.
func withinQuotes(v string, quote byte) string {
	switch quote {
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(v)
	case '\'':
		return strings.ReplaceAll(v, "'", "''")
	default:
		return v
	}
}

// pathSegment also escapes the dots of a value that would climb the path.
func pathSegment(text string) string {
	if text == "." || text == ".." {
		return strings.Repeat("%2E", len(text))
	}
	return url.PathEscape(text)
}
