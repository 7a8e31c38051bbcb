package sources

import (
	"path"
	"slices"
	"strings"
)

// Select returns the streams that names or globs pick, each once and in the
// order of the patterns, and the patterns that pick none.
func Select(streams []Stream, patterns []string) (chosen []Stream, unmatched []string) {
	taken := map[string]bool{}
	for _, pattern := range patterns {
		// A declared name needs no discovery.
		declared := slices.ContainsFunc(streams, func(s Stream) bool { return s.Name == pattern })
		matched := false
		for _, stream := range streams {
			if picks, _ := path.Match(pattern, stream.Name); !picks && (declared || !mayStandFor(stream, pattern)) {
				continue
			}
			matched = true
			if !taken[stream.Name] {
				taken[stream.Name] = true
				chosen = append(chosen, stream)
			}
		}
		if !matched {
			unmatched = append(unmatched, pattern)
		}
	}
	return chosen, unmatched
}

// mayStandFor reports whether the pattern asks for streams that this one has yet to discover.
func mayStandFor(stream Stream, pattern string) bool {
	prefix, open := strings.CutSuffix(stream.Name, "*")
	return open && strings.HasPrefix(pattern, prefix)
}

// IsGlob tells a pattern that may pick several streams from a name.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }
