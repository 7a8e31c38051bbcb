package requests

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

type parameter struct{ name, value string }

func parameters(query string) (all []parameter) {
	values, _ := url.ParseQuery(query)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			all = append(all, parameter{name, value})
		}
	}
	return all
}

// command is a shell command in the making, an argument to a line.
type command struct {
	source string
	width  int
	words  []string
	// variables are the known names of the secrets still to come in the part being written.
	variables []string
	// madeUp counts the uses of each name that is not the user's own.
	madeUp map[string]int
}

// curlLines spells a request as a shell command, with variables for its secrets.
// Every line fits the width, and the lines can be pasted as they are.
func curlLines(r sources.Request, width int) []string {
	c := &command{source: r.Source, width: width, words: []string{"curl -X " + r.Method + " --compressed"}, madeUp: map[string]int{}}
	c.variables = r.Variables[sources.InURL]
	address, query, _ := strings.Cut(r.URL, "?")
	if secretAt := strings.Index(query, sources.Redacted); secretAt < 0 {
		c.add("-g", r.URL, "path")
	} else {
		// curl must encode what a variable holds.
		cut := strings.LastIndex(query[:secretAt], "&")
		c.add("-g", strings.TrimSuffix(address+"?"+query[:max(cut, 0)], "?"), "path")
		if r.Body == "" {
			c.words[0] += " -G"
			c.addPairs(query[cut+1:], "--data-urlencode", "--data-raw", "")
		} else {
			c.addPairs(query[cut+1:], "--url-query", "--url-query", "+")
		}
	}
	for _, file := range []parameter{{"--cacert", r.TLS.CAFile}, {"--cert", strings.ReplaceAll(r.TLS.ClientCert, ":", `\:`)}, {"--key", r.TLS.ClientKey}} {
		if file.value != "" {
			c.add(file.name, file.value, "")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		c.variables = r.Variables[name]
		for _, value := range r.Header[name] {
			c.addHeader(name, value)
		}
	}
	c.variables = r.Variables[sources.InBody]
	if strings.Contains(r.Body, sources.Redacted) && strings.Contains(r.Header.Get("Content-Type"), "urlencoded") {
		c.addPairs(r.Body, "--data-urlencode", "--data-raw", "")
	} else if r.Body != "" {
		c.add("--data-raw", r.Body, "")
	}
	return strings.Split(strings.Join(c.words, " \\\n"), "\n")
}

func (c *command) addHeader(name, value string) {
	switch {
	case value == "":
		c.add("-H", name+";", "")
	case value == sources.RedactedLogin:
		c.words = append(c.words, "  -u "+c.variable("username")+":"+c.variable("password"))
	case name == "Authorization":
		c.add("-H", name+": "+value, "token")
	case strings.HasSuffix(strings.ToLower(name), "-key") && c.madeUp["key"] == 0:
		c.add("-H", name+": "+value, "key")
	default:
		c.add("-H", name+": "+value, strings.TrimPrefix(strings.ToLower(name), "x-"))
	}
}

// addPairs keeps the order of a query or a form, and the spelling of the pairs without a secret.
func (c *command) addPairs(encoded, secretFlag, plainFlag, plainPrefix string) {
	for pair := range strings.SplitSeq(encoded, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(value); err == nil && strings.Contains(value, sources.Redacted) {
			c.add(secretFlag, name+"="+decoded, name)
		} else {
			c.add(plainFlag, plainPrefix+pair, "")
		}
	}
}

var memberName = regexp.MustCompile(`"([^"]+)":[^:]*$`)

// add takes an argument whose secrets are named after `about`, or else after their member of a JSON body.
func (c *command) add(flag, text, about string) {
	const lineEnd = len(`'\''' \`)
	var word strings.Builder
	word.WriteString("  " + flag + " '")
	column := word.Len()
	write := func(piece string) {
		if column+kit.Cells(piece) > c.width-lineEnd {
			// The shell joins the two quoted parts again.
			word.WriteString("'\\\n'")
			column = 1
		}
		word.WriteString(piece)
		column += kit.Cells(piece)
	}
	parts := strings.Split(text, sources.Redacted)
	for i, part := range parts {
		for _, r := range part {
			write(withinQuotes(r))
		}
		if i < len(parts)-1 {
			member := append(memberName.FindStringSubmatch(part), "", "")[1]
			write("'" + c.variable(cmp.Or(about, member, "secret")) + "'")
		}
	}
	written := word.String() + "'"
	if strings.HasSuffix(text, sources.Redacted) {
		written = strings.TrimSuffix(written, "''")
	}
	c.words = append(c.words, written)
}

// withinQuotes spells a character between single quotes. One that a terminal would not show is given by its bytes.
func withinQuotes(r rune) string {
	switch text := string(r); {
	case r == '\'':
		return `'\''`
	case r >= ' ' && show.Clean(text) == text:
		return text
	default:
		octal := ""
		for _, b := range []byte(text) {
			octal += fmt.Sprintf(`\%03o`, b)
		}
		return "'$'" + octal + "''"
	}
}

// variable stands for the next secret: the user's own if the value came from one.
func (c *command) variable(about string) string {
	name := ""
	if len(c.variables) > 0 {
		name, c.variables = c.variables[0], c.variables[1:]
	}
	if name == "" {
		c.madeUp[about]++
		name = strings.ToUpper(names.SnakeCase(c.source + "_" + about))
		if n := c.madeUp[about]; n > 1 {
			name += fmt.Sprint("_", n)
		}
	}
	return `"$` + name + `"`
}
