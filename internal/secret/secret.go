// Package secret holds the program's secrets, and takes them out of text in any of their usual encodings.
//
// There is one set for the process, so that no log, error or row has to be told of it.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"tapdeck/internal/secretname"
)

// Redacted stands in for a secret.
const Redacted = "REDACTED"

const (
	// shortest keeps a one-letter password from blotting out every message.
	shortest = 4
	// A value may be in data by chance if it is shorter than shortestDistinct, or if it is a word, a number or a date shorter than longestWord.
	shortestDistinct, longestWord = 8, 16
	// mostTokens bounds the work, however often a server hands out a new one.
	mostTokens = 100
)

var (
	word       = regexp.MustCompile(`^(\pL*[ _-]?\d*|[\d .:/-]*)$`)
	email      = regexp.MustCompile(`^[\w.+-]+@[\w.-]+\.[a-z]{2,}$`)
	plainValue = regexp.MustCompile(`(?i)^(true|false|null|\d{1,5})$`)
	randomText = regexp.MustCompile(`^[\w.+/= -]{20,}$`)
	uuid       = regexp.MustCompile(`(?i)^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`)
	mixedRun   = regexp.MustCompile(`(?i)[a-z]\d+[a-z]+\d`)
)

// Distinct reports whether text that holds the value is unlikely to do so by chance.
func Distinct(value string) bool {
	return len(value) >= shortestDistinct && (len(value) >= longestWord || !word.MatchString(value)) && !email.MatchString(value)
}

// LooksRandom is true of what a machine made up, be it a key or an id.
func LooksRandom(text string) bool { return randomText.MatchString(text) && mixedRun.MatchString(text) }

// IsUUID is true of a text that looks random, but is far more often a record's id than a key.
func IsUUID(text string) bool { return uuid.MatchString(text) }

// Add takes a credential. Unless it is Distinct, only Scrub hides it.
func Add(credential string) { known.add(credential, true) }

// AddPossible takes a value that may as well be data, such as a user's name or a tenant's id. Only Scrub hides it.
func AddPossible(value string) {
	if !plainValue.MatchString(value) {
		known.add(value, false)
	}
}

// AddNamed takes the value of a parameter, header or setting, as far as its name calls for it.
func AddNamed(name, value string) {
	// A key may also be a record's, but that is seldom long.
	isKey := (strings.EqualFold(name, "key") || strings.EqualFold(name, "x-key")) && len(value) >= longestWord
	if (isKey || secretname.Credential(name)) && !plainValue.MatchString(value) {
		Add(value)
	} else if secretname.Possible(name) {
		AddPossible(value)
	}
}

// AddVariable takes a variable's value if its name is a credential's. A short one may still be data, as a board's token is.
func AddVariable(name, value string) {
	if len(value) >= longestWord && (secretname.Credential(name) || strings.EqualFold(name, "key")) {
		Add(value)
	} else if secretname.Credential(name) {
		AddPossible(value)
	}
}

// AddToken takes a credential that a server has handed out.
func AddToken(token string) {
	Add(token)
	known.mu.Lock()
	defer known.mu.Unlock()
	if !slices.Contains(known.tokens, token) {
		known.tokens = append(known.tokens, token)
	}
	if len(known.tokens) > mostTokens {
		delete(known.values, known.tokens[0])
		known.tokens, known.indexes = known.tokens[1:], nil
	}
}

// Scrub is for a request, and for what a server or a tap says. It hides all that may be a secret.
// Call it before the text is cut short.
func Scrub(text string) string {
	return known.current().all.find([]byte(text)).Replace(secretname.Redact(text, Redacted))
}

// Conceal is for any text, data included. It hides only the credentials that cannot be taken for something else.
func Conceal(text string) string { return Find([]byte(text)).Replace(text) }

// Find returns what Conceal would look for in any part of the text. That is nearly always nil, at the cost of one quick pass.
func Find(text []byte) Patterns { return known.current().sure.find(text) }

var known = set{values: map[string]entry{}}

type set struct {
	mu     sync.Mutex
	values map[string]entry
	tokens []string
	// indexes are nil after a change.
	indexes *indexes
}

type entry struct {
	credential bool
	all, sure  Patterns
}

type indexes struct{ all, sure *index }

func (s *set) add(value string, credential bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if before, has := s.values[value]; len(value) < shortest || slices.Contains([]string{"true", "false", "null"}, value) || (has && (before.credential || !credential)) {
		return
	}
	e := entry{credential: credential, all: patternsOf(value)}
	switch {
	case credential && Distinct(value):
		e.sure = slices.Clip(e.all)
	case credential && len(value) >= shortestDistinct:
		e.sure = Patterns{newPattern(value, "=")} // As in a record's link to itself.
	}
	// A log may have a key of several lines one at a time.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != value && len(line) >= shortest {
			e.all = append(e.all, newPattern(line, ""))
		}
	}
	s.values[value], s.indexes = e, nil
}

func (s *set) current() *indexes {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexes == nil {
		var all, sure Patterns
		for _, e := range s.values {
			all, sure = append(all, e.all...), append(sure, e.sure...)
		}
		s.indexes = &indexes{newIndex(all), newIndex(sure)}
	}
	return s.indexes
}
