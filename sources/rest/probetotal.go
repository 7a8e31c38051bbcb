package rest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
)

var (
	totalName    = regexp.MustCompile(`(^|_)(total(_(count|results|records|items|entries|elements|size|rows|hits|value))?|(row|result|record|item)s?_count|num_found|nb_hits)$|^((x|meta|metadata|odata|info|page_info|paging|pagination|data|result)_)?count$`)
	notOfRecords = regexp.MustCompile(`(^|_)(pages?_total$|rate|ratelimit|limit|quota|requests?|facets?|shards)(_|$)`)
)

// findTotal takes a number that is the same on every page, and no less than the records seen.
func findTotal(sm *sample, found *report) place {
	var places []place
	for _, name := range sortedKeys(sm.first.header) {
		places = append(places, place{header: name})
	}
	for _, path := range sm.first.paths() {
		places = append(places, place{field: path})
	}
	seen := int64(len(sm.longest))
	// With pages of one size alone, a count may be that of the page.
	varied := slices.ContainsFunc(sm.pages, func(s samplePage) bool { return len(s.rows) != len(sm.first.rows) })
	places = slices.DeleteFunc(places, func(at place) bool {
		name := names.SnakeCase(at.header + at.field)
		total, known := sm.first.totalAt(at)
		if !known || total < seen || !totalName.MatchString(name) || notOfRecords.MatchString(name) || reference.MatchString(at.field) || (total == seen && !varied && !strings.Contains(name, "total")) {
			return true
		}
		return slices.ContainsFunc(sm.pages, func(s samplePage) bool { other, _ := s.totalAt(at); return other != total })
	})
	if len(places) == 0 {
		found.say("total", "none found, so reads cannot be checked against a count")
		return place{}
	}
	// Of several, the least is the likeliest to follow the filters.
	count := func(at place) int64 { total, _ := sm.first.totalAt(at); return total }
	least := slices.MinFunc(places, func(a, b place) int { return cmp.Compare(count(a), count(b)) })
	found.say("total", "%s counts %s", least.header+least.field, show.Plural(count(least), "record"))
	return least
}
