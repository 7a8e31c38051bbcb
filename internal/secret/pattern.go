package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
)

// pattern finds one text, with each of its other characters than letters and digits escaped in any way, also twice.
type pattern struct {
	// runs are its letters and digits, which no encoder changes. The longest is first.
	runs []string
	// lead must come before it, and stays.
	lead string
	// isWord keeps a password such as "pass" from being found inside other words.
	isWord bool
	regexp func() *regexp.Regexp
}

// Patterns are some of the secrets.
type Patterns []*pattern

// patternsOf gives a value as it is, in hex, and in base64 at each offset within a longer text.
func patternsOf(value string) Patterns {
	patterns := Patterns{newPattern(value, "")}
	if len(value) < shortestDistinct {
		return patterns
	}
	for offset := range 3 {
		padded := strings.Repeat(" ", offset) + value
		// The characters at either end depend on the neighbours.
		core := base64.RawStdEncoding.EncodeToString([]byte(padded))[(offset*8+5)/6 : len(padded)*8/6]
		patterns = append(patterns, newPattern(core, ""))
		if forURLs := strings.NewReplacer("+", "-", "/", "_").Replace(core); forURLs != core {
			patterns = append(patterns, newPattern(forURLs, ""))
		}
	}
	return append(patterns, newPattern(hex.EncodeToString([]byte(value)), ""))
}

func isEscapable(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

func isWordLetter(b byte) bool { return b == '_' || (b >= 'a' && b <= 'z') }

func newPattern(text, lead string) *pattern {
	runs := append(strings.FieldsFunc(text, isEscapable), "")
	slices.SortStableFunc(runs, func(a, b string) int { return len(b) - len(a) })
	isWord := len(text) < longestWord && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == ""
	return &pattern{runs: runs, lead: lead, isWord: isWord, regexp: sync.OnceValue(func() *regexp.Regexp {
		var expression strings.Builder
		expression.WriteString(lead)
		for _, r := range text {
			if isEscapable(r) {
				expression.WriteString(spellings(r))
			} else {
				expression.WriteRune(r)
			}
		}
		return regexp.MustCompile(expression.String())
	})}
}

var ownEscapes = map[rune]string{
	' ': `\+|%2b|`, '\n': `\\+n|`, '\r': `\\+r|`, '\t': `\\+t|`, '"': `&quot;|\\+"|`, '\'': `&apos;|\\+'|`, '/': `\\+/|`,
	'\\': `\\{4}|\\{2}|`, '&': `&amp;|`, '<': `&lt;|`, '>': `&gt;|`,
}

// spellings matches a character as addresses, JSON, HTML and Python write it.
func spellings(r rune) string {
	var percent, escaped, bytewise string
	for _, b := range []byte(string(r)) {
		percent += fmt.Sprintf("%%(?:25)?%02x", b)
		bytewise += fmt.Sprintf(`\\+x%02x`, b)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		escaped += fmt.Sprintf(`\\+u%04x`, unit)
	}
	escapes := fmt.Sprintf(`%s%s|%s|\\+x%02x|&#0*%[4]d;|&#x0*%[4]x;`, ownEscapes[r], percent+"|"+bytewise, escaped, r)
	return `(?:(?i:` + strings.ReplaceAll(escapes, "&", `(?:&|\\+u0026)`) + `)|` + regexp.QuoteMeta(string(r)) + `)`
}

// places are where the text has the pattern.
func (p *pattern) places(text string) (places [][]int) {
	if slices.ContainsFunc(p.runs, func(run string) bool { return !strings.Contains(text, run) }) {
		return nil
	}
	for _, at := range p.regexp().FindAllStringIndex(text, -1) {
		from, to := at[0]+len(p.lead), at[1]
		if !p.isWord || ((from == 0 || !isWordLetter(text[from-1])) && (to == len(text) || !isWordLetter(text[to]))) {
			places = append(places, []int{from, to})
		}
	}
	return places
}

// Replace puts Redacted for each secret, and once for those that overlap.
func (ps Patterns) Replace(text string) string {
	return ps.replace(text, func(string) string { return Redacted })
}

// ReplaceInKey is Replace for texts that must stay apart. Each Redacted gets a short hash of what it hides.
func (ps Patterns) ReplaceInKey(text string) string {
	return ps.replace(text, func(hidden string) string {
		sum := sha256.Sum256([]byte(hidden))
		return fmt.Sprintf("%s-%x", Redacted, sum[:4])
	})
}

func (ps Patterns) replace(text string, with func(hidden string) string) string {
	var places [][]int
	for _, p := range ps {
		places = append(places, p.places(text)...)
	}
	if places == nil {
		return text
	}
	slices.SortFunc(places, slices.Compare)
	var out strings.Builder
	copied := 0
	for _, at := range places {
		if at[0] >= copied {
			out.WriteString(text[copied:at[0]] + with(text[at[0]:at[1]]))
		}
		copied = max(copied, at[1])
	}
	return out.String() + text[copied:]
}
