package plan

import (
	"slices"
	"strings"
)

// everyPart is the coverage of reads that selected everything.
const everyPart = "*"

func partsOrAll(parts []string) []string {
	if len(parts) == 0 {
		return []string{everyPart}
	}
	return parts
}

// wholeOf is the part that this one is a piece of, or itself.
func wholeOf(part string) string {
	whole, _, _ := strings.Cut(part, "/")
	return whole
}

func includes(parts []string, part string) bool {
	return len(parts) == 0 || slices.Contains(parts, part) || slices.Contains(parts, wholeOf(part))
}

func includesAll(parts, others []string) bool {
	return !slices.ContainsFunc(partsOrAll(others), func(part string) bool { return !includes(parts, part) })
}

func overlap(a, b []string) bool {
	inB := func(part string) bool { return includes(b, part) }
	inA := func(part string) bool { return includes(a, part) }
	return slices.ContainsFunc(partsOrAll(a), inB) || slices.ContainsFunc(partsOrAll(b), inA)
}
