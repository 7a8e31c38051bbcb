package sources

import (
	"maps"
	"path"
	"slices"

	"tapdeck/internal/parse"
)

// History says which of a stream's earlier rows are kept. The zero value keeps all.
type History struct {
	Off bool
	// Keep, if set, is how long a version stays after it was replaced or deleted.
	Keep parse.Span
}

// Histories is the value of `history`, by a stream's name or a glob.
type Histories map[string]History

// Of gives a stream's own setting or, without one, that of the longest glob that matches it.
func (h Histories) Of(stream string) History {
	if own, found := h[stream]; found {
		return own
	}
	best := ""
	for _, pattern := range slices.Sorted(maps.Keys(h)) {
		if matches, _ := path.Match(pattern, stream); matches && len(pattern) > len(best) {
			best = pattern
		}
	}
	return h[best]
}
