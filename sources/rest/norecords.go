package rest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
)

var (
	anyValue      = regexp.MustCompile(`.`)
	speaksOfFault = regexp.MustCompile(`(?i)rate.?limited|(limit|quota) (exceeded|reached)|too many requests|(internal|server|unexpected) error|try (again )?later|timed out|unavailable|only the first|unauthori[sz]ed`)
	allWell       = regexp.MustCompile(`(?i)^(0|200|ok|success|none|no_?error)$`)
)

// errorSigns are the members by which a reply with HTTP 200 says that it has failed, by their names in snake_case.
var errorSigns = []struct {
	name, value *regexp.Regexp
	// besideRecords is false of one that may speak of something else if the reply has records.
	besideRecords bool
}{
	{regexp.MustCompile(`^errors?$`), anyValue, true},
	{regexp.MustCompile(`^(timed_out|shards_failed)$`), regexp.MustCompile(`^(true|[1-9]\d*)$`), true},
	{regexp.MustCompile(`^((meta|response|result|status)_)?(errors?|err|errcode|errmsg|fault|exception)(_|$)`), anyValue, false},
	{regexp.MustCompile(`^((meta|response|result)_)?(success|ok)$`), regexp.MustCompile(`^false$`), false},
	{regexp.MustCompile(`^((meta|response)_)?(status|stat|result)$`), regexp.MustCompile(`(?i)^(error|fail(ed|ure)?)$|denied|limit|invalid`), false},
	{explains, speaksOfFault, false},
	{regexp.MustCompile(`^((meta|response)_)?(status|code|status_code)$`), regexp.MustCompile(`^(40[0-35-9]|4[12]\d|5\d\d)$`), false},
}

// errorReport names a member by which a reply with HTTP 200 says that it has failed.
func (r reply) errorReport() string {
	// Some servers always send an error, with a code that says that there is none.
	excused := slices.ContainsFunc([]string{"error.code", "error_code", "errorCode", "errcode"}, func(path string) bool { return allWell.Match([]byte(textOf(r.Members[path]))) })
	for _, path := range r.paths() {
		text := textOf(r.Members[path])
		top, _, _ := strings.Cut(path, ".")
		for _, row := range errorSigns {
			named := row.name.MatchString(names.SnakeCase(top)) || (strings.Count(path, ".") == 1 && row.name.MatchString(names.SnakeCase(path)))
			blank := row.value == anyValue && (excused || slices.Contains([]string{"null", "false", "[]", "{}"}, text) || allWell.MatchString(text))
			if named && !blank && (r.empty || row.besideRecords) && row.value.MatchString(text) {
				return path
			}
		}
	}
	return ""
}

// besideAnyList are the members that a reply may have when its list is empty.
var besideAnyList = regexp.MustCompile(`^(links|meta|metadata|pagination|paging|page|odata|response_metadata)(_|$)|^(kind|etag|object|ok|success|took|limit|offset|start|start_at|start_index)$|` +
	`(^|_)(request_id|self_link|count|total|size|estimate|token|cursor|results|elements|per_page)$`)

var explains = endsIn(`message|msg|detail|reason|warning`)

// omitsList means that the reply is that of an empty list, from a server that leaves out what is empty. usual is an earlier one with its array, or nil.
func (r reply) omitsList(records string, usual *reply) bool {
	if records == oneRecord || (records == "" && usual == nil) {
		return false
	}
	list := listPlace{records: records}
	for path, v := range r.Members {
		rest, _ := below(path, records)
		name := names.SnakeCase(rest)
		_, points := list.owns(path, pointsOnwards)
		_, counts := list.owns(path, countsPages)
		isFlag := slices.ContainsFunc(flagSigns, func(row flagSign) bool { _, own := list.owns(path, row.name); return own })
		switch {
		case path == "" || strings.HasPrefix(records+".", path+"."):
			return false
		case usual != nil && bytes.Equal(usual.Members[path], v):
		case v[0] == '[' && !strings.HasSuffix(name, "links"), explains.MatchString(name):
			return false
		case !points && !counts && !isFlag && !besideAnyList.MatchString(name) && !countsRecords.MatchString(name):
			return false
		}
	}
	return true
}
