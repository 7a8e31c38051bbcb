package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/internal/show"
	"tapdeck/sources/jsonrow"
)

// ErrNoRecords is in the error of a probe whose list is empty.
var ErrNoRecords = errors.New("no records")

var (
	openState     = regexp.MustCompile(`^(?i:open|opened|active|published?|enabled|current|live|pending|todo)$`)
	usualRecords  = regexp.MustCompile(`^(data|items|results?|records|rows|values?|entries|hits|docs|elements|content|nodes|edges|objects|list)$`)
	besideRecords = regexp.MustCompile(`(^|_)(errors?|warnings|links|included|facets|facet_results|columns)(_|$)`)
)

// recordsFinder finds where a reply has its records, and starts the sample with them.
type recordsFinder struct {
	caller   *caller
	sample   *sample
	report   *report
	params   draftParams
	resource *resource
}

func (f recordsFinder) find(ctx context.Context) error {
	f.caller.mayWrite = f.resource.body != nil && !f.params.target.asksForList()
	s, err := f.caller.get(ctx, requestArgs{})
	// It may insist on a number, which the paging will give.
	for n := 0; n <= 1 && len(f.params.positions()) > 0 && (isBadRequest(err) || (err == nil && s.errorReport() != "")); n++ {
		s, err = f.caller.get(ctx, requestArgs{}.with(f.params.positions()[0], numberValue(n)))
	}
	if err != nil {
		return err
	}
	if len(s.Members["rows"]) > 0 && len(s.Members["columns"]) > 0 && !bytes.HasPrefix(s.Members["rows"], []byte("[{")) {
		// Datasette sends rows as arrays unless asked.
		if objects, _ := f.caller.try(ctx, requestArgs{}.with(inQuery("_shape"), textValue("objects"))); objects.split("rows").rows != nil && !bytes.HasPrefix(objects.Members["rows"], []byte("[[")) {
			f.params.set(inQuery("_shape"), textValue("objects"))
			s, s.asked = objects, requestArgs{}
			f.report.say("params", "added _shape=objects, which gives the rows their names")
		}
	}
	if report := s.errorReport(); report != "" {
		return f.unreadable(s, "reports an error in "+report, "check the URL's parameters and the credentials")
	}
	others, err := f.chooseRecords(s)
	if err != nil {
		return err
	}
	f.sample.startFrom(s.split(f.resource.records))
	if err := f.params.target.refuseReceipt(f.sample.first, f.resource.records); err != nil {
		return err
	}
	f.caller.recordsFound, f.caller.mayWrite = f.sample.first.Found, false
	switch count := show.Plural(int64(len(f.sample.first.rows)), "record"); f.resource.records {
	case "":
		f.report.say("records", "the reply is an array, of %s", count)
	case oneRecord:
		f.report.say("records", "the reply is taken as one record; for a list, probe the list's address")
	default:
		f.report.say("records", "%s at %s", count, f.resource.records)
	}
	if len(others) > 0 {
		f.report.say("records", "other arrays that records could name: %.200s", strings.Join(others, ", "))
	}
	if len(f.params.positions()) > 0 {
		f.report.say("params", "left out %s, so as to start at the beginning", strings.Join(namesOf(f.params.positions()), " and "))
	}
	return nil
}

func (f recordsFinder) unreadable(s samplePage, what, next string) *problem.Problem {
	return &problem.Problem{What: fmt.Sprintf("the reply %s: %.200s", what, secret.Scrub(s.start())), Next: next}
}

// chooseRecords prefers an array with a usual name, and then the longest.
func (f recordsFinder) chooseRecords(s samplePage) (others []string, err error) {
	const mostTried = 50
	usual := func(path string) bool {
		name := names.SnakeCase(leaf(path))
		return path == "" || name == f.resource.name || usualRecords.MatchString(name)
	}
	var arrays, named []string
	for _, path := range s.paths() {
		if s.Members[path][0] == '[' && !reference.MatchString(path) && (usual(path) || !besideRecords.MatchString(names.SnakeCase(path))) {
			arrays = append(arrays, path)
			if usual(path) {
				named = append(named, path)
			}
		}
	}
	if s.Found || bytes.HasPrefix(bytes.TrimSpace(s.body), []byte("[")) {
		named = []string{""}
	}
	// Columns of values may be all that an object has.
	for _, path := range slices.Clone(arrays) {
		if at := strings.LastIndex(path, "."); at > 0 && !slices.Contains(arrays, path[:at]) {
			arrays = append(arrays, path[:at])
		}
	}
	// An object with an id of its own is a record, whatever arrays it has.
	if _, identified := s.Members["id"]; identified && named == nil {
		arrays = nil
	}
	most, empty := 0, false
	for _, path := range slices.Concat(named, arrays[:min(len(arrays), mostTried)]) {
		found := s.split(path)
		empty = empty || (found.Found && found.rows == nil)
		if len(found.rows) > most && (named == nil || usual(path)) {
			f.resource.records, most = path, len(found.rows)
		}
		if found.rows != nil && !slices.Contains(others, path) {
			others = append(others, path)
		}
	}
	switch {
	case most > 0:
		others = slices.DeleteFunc(others, func(path string) bool { return path == f.resource.records })
		f.resource.records = cmp.Or(s.tableBelow(f.resource.records), f.resource.records)
		return others, nil
	case empty && (named == nil || s.split(named[0]).Found):
		none := f.unreadable(s, "has no records to learn from", "probe a list that has some, or loosen the request's filters")
		none.Err = ErrNoRecords
		return nil, none
	case named != nil || s.split(oneRecord).rows == nil:
		return nil, f.unreadable(s, "has no array of objects", "look for a parameter or an address that gives records as objects")
	}
	f.resource.records = oneRecord
	return nil, nil
}

// tableBelow finds rows of values within objects that only wrap them, as in results.series.values.
func (s samplePage) tableBelow(path string) string {
	const deepest = 5
	rows := s.split(path).rows
	if rows == nil || jsonrow.Member(rows[0], "id") != nil || strings.Count(path, ".") >= deepest {
		return ""
	}
	for _, name := range jsonrow.Names(rows[0]) {
		below := strings.TrimPrefix(path+"."+name, ".")
		items, isArray := bytes.CutPrefix(jsonrow.Member(rows[0], name), []byte("["))
		if !isArray || reference.MatchString(name) {
			continue
		} else if bytes.HasPrefix(bytes.TrimSpace(items), []byte("[")) && s.split(below).rows != nil {
			return below
		} else if table := s.tableBelow(below); table != "" {
			return table
		}
	}
	return ""
}

// includeClosed undoes a default of trackers and shops, under which a record would stay open in the file for good.
func (f recordsFinder) includeClosed(ctx context.Context, field string) {
	if _, given := f.params.get(inQuery(field)); given || f.resource.records == oneRecord || len(f.sample.first.rows) == 0 {
		return
	}
	open := textOf(jsonrow.Member(f.sample.first.rows[0], field))
	isOpen := func(row []byte) bool { return textOf(jsonrow.Member(row, field)) == open }
	notOpen := func(row []byte) bool { return !isOpen(row) }
	if !openState.MatchString(open) || slices.ContainsFunc(f.sample.first.rows, notOpen) {
		return
	}
	for _, widest := range []string{"all", "any"} {
		all, listed := f.caller.try(ctx, f.sample.first.asked.with(inQuery(field), textValue(widest)))
		listed = listed && len(all.rows) >= len(f.sample.first.rows)
		if listed && !slices.ContainsFunc(all.rows, notOpen) {
			// A server that refuses an unknown state heeds the parameter too.
			closed, err := f.caller.get(ctx, f.sample.first.asked.with(inQuery(field), textValue("closed")))
			listed = isBadRequest(err) || (err == nil && closed.Found && !slices.ContainsFunc(closed.rows, isOpen))
		}
		if listed {
			f.params.set(inQuery(field), textValue(widest))
			all.asked = f.sample.first.asked
			f.sample.startFrom(all)
			f.report.say("params", "added %s=%s, as the server filters by %[1]s and sent only %[3]s records", field, widest, open)
			return
		}
	}
	f.report.say("params", "every record has %s: %s; if the server hides others, add the parameter that shows them", field, open)
}

// findVolatile asks again, so that a field that differs in every reply is not taken for a sign of other records.
func (f recordsFinder) findVolatile(ctx context.Context) {
	f.sample.volatile = map[string]bool{}
	again, _ := f.caller.try(ctx, f.sample.first.asked)
	if len(again.rows) != len(f.sample.first.rows) {
		return
	}
	for _, name := range jsonrow.Names(f.sample.first.rows[0]) {
		for i, row := range f.sample.first.rows {
			f.sample.volatile[name] = f.sample.volatile[name] || !bytes.Equal(jsonrow.Member(row, name), jsonrow.Member(again.rows[i], name))
		}
	}
	// The list itself has moved.
	if slices.ContainsFunc(sortedKeys(f.sample.volatile), func(name string) bool { return f.sample.volatile[name] && f.sample.namesRecord(name) }) || f.sample.uniqueKey(f.sample.first.rows) == nil {
		clear(f.sample.volatile)
	}
	if f.resource.body != nil && (len(again.rows) == 1 || again.status != http.StatusOK) && len(f.sample.besides(f.sample.first.rows, again.rows)) == len(again.rows) {
		f.caller.halted = notAList("gave new records each time")
	}
}
