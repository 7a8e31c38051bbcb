package rest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"tapdeck/sources"
)

// checkExclusion refuses to exclude a field whose values a bookmark must keep.
func (c *config) checkExclusion(options sources.Options) {
	for _, r := range c.resources {
		for _, field := range []string{r.cursor.field, r.paging.last} {
			if c.Exclude.Has(field) {
				options.Reject("exclude_fields", fmt.Sprintf("%s is how tapdeck keeps its place in %s, so it cannot be excluded; remove it from exclude_fields, or use another field there", field, r.name))
			}
		}
	}
}

// excludedValues are the parent's excluded fields that a request carries, as it and its reply may spell them.
func (f *fetcher) excludedValues(a requestArgs) (spellings []string) {
	for name, v := range a.parent {
		_, ofAncestor, _ := strings.Cut(name, ".")
		if text := textOf(v); text != "" && (f.api.excluded.Has(name) || f.api.excluded.Has(ofAncestor)) {
			query := url.QueryEscape(text)
			spellings = append(spellings, text, pathSegment(text), query, strings.ReplaceAll(query, "+", "%20"), strings.Trim(string(textValue(text)), `"`))
		}
	}
	// One may contain another.
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	return spellings
}
