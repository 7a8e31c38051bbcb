package sources

import (
	"path"
	"slices"
	"sync"
)

// Selector is a config key that narrows streams. An extract takes it from its question, never from the config.
type Selector struct {
	Key, Title string
	// Streams are the names and globs of those that it narrows.
	Streams []string
	// Single keys take one value rather than a list. Choices, if set, are all that it can be.
	Single  bool
	Choices []string
	// Instead has, for a stream that the key does not narrow, the one that answers such a question.
	Instead map[string]string
}

// Narrows reports whether the key has any effect on a stream.
func (s Selector) Narrows(stream string) bool {
	return slices.ContainsFunc(s.Streams, func(pattern string) bool {
		matches, _ := path.Match(pattern, stream)
		return matches
	})
}

// Choice is one of the account's things that a Selector can name.
type Choice struct {
	// Value goes into the config; Label tells it from the others.
	Value, Label string
}

// Session is what all the openings of one source have in common during a run: its pace, its token and its budgets.
type Session struct {
	once  sync.Once
	value any
}

// Shared returns the session's value, which the first opening builds. Without a session it is always built.
func Shared[Value any](session *Session, build func() Value) Value {
	if session == nil {
		return build()
	}
	session.once.Do(func() { session.value = build() })
	return session.value.(Value)
}
