package plan

import (
	"slices"
	"strings"

	"tapdeck/sources"
)

// HeldForOthers is what another stream may rely on.
func (b *Bookmark) HeldForOthers(excluded sources.Exclusion) sources.Held {
	unread := func(field string) bool {
		return excluded.Has(field) || !slices.ContainsFunc(partsOrAll(b.Parts), func(part string) bool {
			return part == wholeOf(part) || strings.HasSuffix(part, "/"+field)
		})
	}
	return sources.Held{Covered: b.held(), Parts: b.Parts, Fields: slices.DeleteFunc(slices.Clone(b.Fields.Known), unread)}
}
