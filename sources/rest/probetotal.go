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
func (p *probe) findTotal() {
	var places []place
	for _, name := range sortedKeys(p.first.header) {
		places = append(places, place{header: name})
	}
	for _, path := range p.first.paths() {
		places = append(places, place{field: path})
	}
	seen := int64(len(p.stretch))
	// With pages of one size alone, a count may be that of the page.
	varied := slices.ContainsFunc(p.pages, func(s specimen) bool { return len(s.rows) != len(p.first.rows) })
	places = slices.DeleteFunc(places, func(at place) bool {
		name := names.SnakeCase(at.header + at.field)
		total, known := p.first.totalAt(at)
		if !known || total < seen || !totalName.MatchString(name) || notOfRecords.MatchString(name) || reference.MatchString(at.field) || (total == seen && !varied && !strings.Contains(name, "total")) {
			return true
		}
		return slices.ContainsFunc(p.pages, func(s specimen) bool { other, _ := s.totalAt(at); return other != total })
	})
	if len(places) == 0 {
		p.say("total", "none found, so reads cannot be checked against a count")
		return
	}
	// Of several, the least is the likeliest to follow the filters.
	count := func(at place) int64 { total, _ := p.first.totalAt(at); return total }
	p.total = slices.MinFunc(places, func(a, b place) int { return cmp.Compare(count(a), count(b)) })
	p.say("total", "%s counts %s", p.total.header+p.total.field, show.Plural(count(p.total), "record"))
}
