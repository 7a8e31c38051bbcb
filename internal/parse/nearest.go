package parse

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that the word is likely a slip for.
func Nearest(word string, candidates []string) (nearest string, found bool) {
	const longestWord = 200
	if len(word) > longestWord {
		return "", false
	}
	best := max(len(word)/3, 2) + 1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < best {
			nearest, found, best = candidate, true, distance
		}
	}
	return nearest, found
}

// Suggest ends a message about an unknown word: with the nearest candidate, or else with all.
func Suggest(word string, candidates []string) string {
	if nearest, found := Nearest(word, candidates); found {
		return fmt.Sprintf("did you mean %s?", nearest)
	}
	return fmt.Sprintf("choose from %.600s", strings.Join(candidates, ", "))
}

// NearestName is Nearest for names in snake_case, where the word may also lack a name's first parts.
func NearestName(word string, names []string) (nearest string, found bool) {
	word = strings.ToLower(word)
	for _, name := range names {
		if lower := strings.ToLower(name); (lower == word || strings.HasSuffix(lower, "_"+word)) && (!found || len(name) < len(nearest)) {
			nearest, found = name, true
		}
	}
	if found {
		return nearest, true
	}
	return Nearest(word, names)
}
