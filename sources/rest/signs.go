package rest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/peterhellberg/link"

	"tapdeck/internal/names"
)

// The usual names, in snake_case, by which a reply speaks of what follows it.
var (
	pointsOnwards = regexp.MustCompile(`(^|_)(next(_page|_records)?(_url|_uri|_link|_href|_token|_cursor|_after)?|continuation(_token)?|end_cursor)$`)
	saysMore      = regexp.MustCompile(`(^|_)(has_more|has_next(_page)?|more_results?)$`)
	saysCut       = regexp.MustCompile(`(^|_)(truncated|incomplete_results)$`)
	saysLast      = regexp.MustCompile(`(^|_)(is_last|last_page)$`)
	countsPages   = regexp.MustCompile(`(^|_)(total_pages|page_count|last_page)$`)
	// A last page may have these too, so they count only where the config has no paging at all.
	mayPointOnwards = regexp.MustCompile(`(^|_)(offset|cursor|after|bookmark|marker|scroll_id)$|^last_evaluated_key_`)
	countsRecords   = regexp.MustCompile(`^(?:(?:meta|metadata|pagination|paging|page|info|odata)_)*(count|total(?:_(?:count|items|results|entries|records|elements|size|rows))?)$`)
)

// usualTotalHeaders are heeded if the config names no total.
var usualTotalHeaders = []string{"X-Total-Count", "X-Total", "X-WP-Total", "Content-Range"}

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
		if pointsOnwards.MatchString(names.SnakeCase(path)) && !isEnd(v) && string(v) != "true" {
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
		v := string(r.Members[path])
		if v != "true" && v != "false" {
			continue
		}
		// Not truncated says nothing of other pages.
		switch name := names.SnakeCase(path); {
		case saysMore.MatchString(name), saysCut.MatchString(name) && v == "true":
			return path, v == "true"
		case saysLast.MatchString(name):
			return path, v == "false"
		}
	}
	return "", false
}

// signOfMore names what shows that this page is not the last.
func (r reply) signOfMore() string {
	if member, more := r.more(); member != "" {
		if more {
			return member + ": " + string(r.Members[member])
		}
		return ""
	}
	if pointers := r.pointers(); len(pointers) > 0 {
		return "the field " + pointers[0]
	} else if r.linkToNext() != "" {
		return "a Link header"
	} else if r.header.Get("X-Next-Page") != "" {
		return "an X-Next-Page header"
	}
	return r.memberLike(countsPages, func(path string) bool { pages, _ := r.totalAt(place{field: path}); return pages > 1 })
}

// hintOfMore is a weaker sign: what may be a token.
func (r reply) hintOfMore() string {
	return r.memberLike(mayPointOnwards, func(path string) bool { return !isEnd(value(textOf(r.Members[path]))) })
}

func (r reply) memberLike(name *regexp.Regexp, fits func(path string) bool) string {
	for _, path := range slices.Sorted(maps.Keys(r.Members)) {
		if name.MatchString(names.SnakeCase(path)) && fits(path) {
			return "the field " + path
		}
	}
	return ""
}

// totalAt also reads a range with its total, such as 0-24/319.
func (r reply) totalAt(p place) (total int64, known bool) {
	text := textOf(r.at(p))
	total, err := strconv.ParseInt(text[strings.LastIndex(text, "/")+1:], 10, 64)
	return total, err == nil && total >= 0
}

// totalIn gives the configured total, or else one under a usual name.
func (w *walk) totalIn(p page) (total int64, known bool) {
	if w.total.given() || w.ignoresTotal {
		return p.totalAt(w.total)
	}
	for _, header := range usualTotalHeaders {
		total, known = p.totalAt(place{header: header})
		if known {
			return total, true
		}
	}
	// A field may count without regard to the cursor's filter, and `count` may be the size of a page.
	unpaged := w.paging.style == unsaid
	if !unpaged && len(w.asked.set) > 0 {
		return 0, false
	}
	beside := w.records[:strings.LastIndex(w.records, ".")+1]
	for path := range p.Members {
		if n, isNumber := p.totalAt(place{field: path}); isNumber {
			if name := countsRecords.FindStringSubmatch(names.SnakeCase(strings.TrimPrefix(path, beside))); name != nil && (unpaged || name[1] != "count") {
				total = max(total, n)
			}
		}
	}
	return total, total > int64(p.records)
}
