// Package secret keeps credentials out of text.
package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tapdeck/sources"
)

// shortest keeps a one-letter test secret from blotting out every message.
const shortest = 4

// Set is the secrets known so far. It is safe for concurrent use, and the zero value is ready.
type Set struct {
	mu        sync.Mutex
	spellings []string
}

// Add takes a secret whole, line by line, and as any encoder of URLs, JSON or HTML would escape it.
func (s *Set) Add(secret string) {
	marshalled, _ := json.Marshal(secret)
	quoted := strconv.Quote(secret)
	quoted = quoted[1 : len(quoted)-1]

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range append(strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' }),
		secret, url.QueryEscape(secret), strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"), url.PathEscape(secret), html.EscapeString(secret),
		quoted, strings.ReplaceAll(quoted, "/", `\/`), string(marshalled[1:len(marshalled)-1]),
	) {
		if len(spelling) >= shortest && !slices.Contains(s.spellings, spelling) {
			s.spellings = append(s.spellings, spelling)
		}
	}
	// Longest first, in case one secret contains another.
	slices.SortFunc(s.spellings, func(a, b string) int { return len(b) - len(a) })
}

// Scrub puts sources.Redacted for each secret.
func (s *Set) Scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range s.spellings {
		text = strings.ReplaceAll(text, spelling, sources.Redacted)
	}
	return text
}
