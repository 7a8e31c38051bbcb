package rest

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"tapdeck/sources"
)

// No bound lets in a record whose field is null, so a whole read leaves the comparison out of a filter where that is safe.
const comparison = `[\w./]+(?:\s*:?>=?\s*|\s+g[et]\s+)(?:datetime(?:offset)?)?['"]?\{cursor\.from\}['"]?`

// boundPlaces match a comparison that only narrows its filter. Their groups are what stays.
var boundPlaces = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^\s*(?:gte?\.\{cursor\.from\}|` + comparison + `|\(` + comparison + `\))\s*(order\s+by\s.*)?$`),
	regexp.MustCompile(`(?i)\s+and\s+(?:` + comparison + `|\(` + comparison + `\))($|\)|\s+(?:and|or|order)\s)`),
	regexp.MustCompile(`(?i)(^|\swhere\s+)(?:` + comparison + `|\(` + comparison + `\))\s+and\s+`),
	regexp.MustCompile(`(?i)\s+where\s+` + comparison + `(\s*$|\s+order\s)`),
}

// withoutBound is empty if the comparison was the whole filter.
func withoutBound(filter string) string {
	for _, place := range boundPlaces {
		if strings.Contains(filter, fromPlaceholder) {
			filter = place.ReplaceAllString(filter, "$1")
		}
	}
	return filter
}

// canDropBound reports whether the request is complete without its cursor's placeholders.
func (r *resource) canDropBound() bool {
	bare := resource{path: r.path, body: r.body, params: slices.Clone(r.params)}
	for i, p := range bare.params {
		bare.params[i].Value = withoutBound(p.Value)
	}
	names := bare.placeholderNames()
	return !slices.Contains(names, fromName) && !slices.Contains(names, toName)
}

// needsBound tells a server that fails in its own way on a call without the bound from one that has just failed.
func (r *cursorReader) needsBound(ctx context.Context, watcher sources.Watcher, s spelling) bool {
	if _, err := r.look(ctx, r.track(watcher, new(cursorValue), nil), s); err != nil {
		return false
	}
	g, err := r.look(ctx, r.track(watcher, nil, nil), s)
	return err != nil && g.dated+g.others == 0 && ctx.Err() == nil
}
