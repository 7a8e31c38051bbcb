package rest

import (
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
)

var readingPath = regexp.MustCompile(`(^|_)(search|list|filter|query|paginate|find|read|get|fetch|select|scroll)(_|$)`)

// notAList ends the probe of a POST that may have changed something, before it is sent again.
func notAList(what string) error {
	return &problem.Problem{What: "the POST " + what + ", so it may change data and is not sent again", Next: "see whether it did, and give the request that lists the records"}
}

// refuseReceipt looks at a POST's first reply for the shapes in which servers send back what they have made.
func (t *Target) refuseReceipt(first samplePage, records string) error {
	owner := strings.TrimSuffix(records, leaf(records))
	switch {
	case t.body == nil:
	case records == oneRecord:
		return notAList("gave one record, not a list")
	case t.asksForList():
	case len(first.rows) == 1 || first.Members[owner+"id"] != nil:
		return notAList("gave one record")
	case t.body.hasObjects(len(first.rows)):
		return notAList("gave as many records as it sent")
	}
	return nil
}

// asksForList means that a POST has the marks of one that reads.
func (t *Target) asksForList() bool {
	return t.hints.Documented || t.body.graphQL() != "" || len(t.positions) > 0 || readingPath.MatchString(names.SnakeCase(t.lastSegment())) ||
		slices.ContainsFunc([]string{"query", "filter", "filters", "where", "limit", "per_page", "page_size", "pageSize"}, func(name string) bool { return t.body[name] != nil })
}

func (t *Target) lastSegment() string {
	path := strings.TrimSuffix(t.path, "/")
	return path[strings.LastIndex(path, "/")+1:]
}

// hasObjects is true of a body with an array of that many objects.
func (b draftBody) hasObjects(count int) bool {
	for _, member := range b {
		if items, isArray := member.([]any); isArray && len(items) == count && count > 0 {
			if _, isObject := items[0].(map[string]any); isObject {
				return true
			}
		}
	}
	return false
}
