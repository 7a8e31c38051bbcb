package gate

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tapdeck/sources"
)

// shortestSecret keeps a one-letter test secret from blotting out every message.
const shortestSecret = 4

// credentialFields finds a credential by its name, in a query or in JSON, even
// when the reply that carries it broke before we could learn it.
var credentialFields = regexp.MustCompile(`(?i)\b((?:client_id|client_secret|access_token)(?:=|"\s*:\s*"))[^&"\s]*`)

type secrets struct {
	mu        sync.Mutex
	spellings []string
}

// Hide keeps a secret out of everything that the gate logs or returns.
func (g *Gate) Hide(secret string) {
	if len(secret) < shortestSecret {
		return
	}
	marshalled, _ := json.Marshal(secret)
	quoted := strconv.Quote(secret)
	quoted = quoted[1 : len(quoted)-1]

	g.secrets.mu.Lock()
	defer g.secrets.mu.Unlock()
	// A server that repeats a secret may escape it as any encoder of URLs, JSON or HTML would.
	for _, spelling := range []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
		quoted, strings.ReplaceAll(quoted, "/", `\/`), string(marshalled[1 : len(marshalled)-1]),
	} {
		if !slices.Contains(g.secrets.spellings, spelling) {
			g.secrets.spellings = append(g.secrets.spellings, spelling)
		}
	}
	// Longest first, in case one secret contains another.
	slices.SortFunc(g.secrets.spellings, func(a, b string) int { return len(b) - len(a) })
}

// Scrub removes secrets. Pass any text from the server through it before showing it.
func (g *Gate) Scrub(text string) string {
	text = credentialFields.ReplaceAllString(text, "${1}"+sources.Redacted)
	g.secrets.mu.Lock()
	defer g.secrets.mu.Unlock()
	for _, spelling := range g.secrets.spellings {
		text = strings.ReplaceAll(text, spelling, sources.Redacted)
	}
	return text
}
