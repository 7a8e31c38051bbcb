package rest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/peterhellberg/link"

	"tapdeck/sources"
)

// The usual names, in snake_case, by which a reply speaks of what follows it.
var (
	pointsOnwards = regexp.MustCompile(`(^|_)(next(_page)?(_url|_uri|_link|_href|_token|_cursor|_after)?|continuation(_token)?|end_cursor)$`)
	saysMore      = regexp.MustCompile(`(^|_)(has_more|has_next(_page)?|more_results?|truncated)$`)
)

// usualTotal is heeded if the config names no total.
var usualTotal = place{header: "X-Total-Count"}

func (r reply) linkToNext() string {
	for relations, target := range link.Parse(strings.Join(r.header.Values("Link"), ", ")) {
		if slices.Contains(strings.Fields(strings.ToLower(relations)), "next") {
			return target.URI
		}
	}
	return ""
}

// pointers are the members that look like the way to another page, the nearest to the top first.
func (r reply) pointers() (paths []string) {
	for path, v := range r.Members {
		if pointsOnwards.MatchString(sources.SnakeCase(path)) && !isEnd(v) && string(v) != "true" {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
	})
	return paths
}

// isEnd is true of what servers put for the next page on the last one.
func isEnd(v value) bool {
	return slices.Contains([]string{"", "null", `""`, "false", "0", "[]"}, string(v))
}

func isAddress(v value) bool {
	text := textOf(v)
	return strings.Contains(text, "://") || (strings.Contains(text, "?") && strings.Contains(text, "=")) || strings.HasPrefix(text, "/")
}

// more returns the member that says whether more follows, if there is one.
func (r reply) more() (member string, more bool) {
	for _, path := range slices.Sorted(maps.Keys(r.Members)) {
		if v := string(r.Members[path]); (v == "true" || v == "false") && saysMore.MatchString(sources.SnakeCase(path)) {
			// Not truncated says nothing of other pages.
			if v == "true" || !strings.HasSuffix(path, "truncated") {
				return path, v == "true"
			}
		}
	}
	return "", false
}

// signOfMore names what shows that this page is not the last.
func (r reply) signOfMore() string {
	if member, more := r.more(); member != "" {
		if more {
			return member + ": true"
		}
		return ""
	}
	if pointers := r.pointers(); len(pointers) > 0 {
		return "the field " + pointers[0]
	} else if r.linkToNext() != "" {
		return "a Link header"
	}
	return ""
}

func (r reply) totalAt(p place) (total int64, known bool) {
	total, err := strconv.ParseInt(textOf(r.at(p)), 10, 64)
	return total, err == nil && total >= 0
}
