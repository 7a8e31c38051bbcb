package sources

import (
	"path"
	"slices"
)

// Selector is a config key that narrows streams. An extract takes it from its own selection, never from the config.
type Selector struct {
	Key, Title string
	// Streams are the names and globs of those that it narrows.
	Streams []string
	// Single keys take one value rather than a list. Choices, if set, are all that it can be.
	Single  bool
	Choices []string
	// Instead has, for a stream that the key does not narrow, the one that an extract with this key reads.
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
