package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources/jsonrow"
)

const oneRecord = "."

var (
	usualRecords  = regexp.MustCompile(`^(data|items|results?|records|rows|values?|entries|hits|docs|elements|content|nodes|edges|objects|list)$`)
	besideRecords = regexp.MustCompile(`(^|_)(errors?|warnings|links|included|facets|facet_results|columns)(_|$)`)
)

func (p *probe) findRecords(ctx context.Context) error {
	s, err := p.get(ctx, ask{})
	if hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) && len(p.target.positions) > 0 {
		// It insists on a number, which the paging will give.
		for n := 0; n <= 1 && err != nil; n++ {
			s, err = p.get(ctx, ask{}.with(inQuery(p.target.positions[0]), numberValue(n)))
		}
	}
	if err != nil {
		return err
	}
	if len(s.Members["rows"]) > 0 && len(s.Members["columns"]) > 0 && !s.split("rows").Found {
		// Datasette sends rows as arrays unless asked.
		if objects, _ := p.try(ctx, ask{}.with(inQuery("_shape"), textValue("objects"))); objects.split("rows").rows != nil {
			p.setParam("_shape", "objects")
			s, s.asked = objects, ask{}
			p.say("params", "added _shape=objects, which gives the rows their names")
		}
	}
	if report := s.errorReport(); report != "" {
		return p.unreadable(s, "reports an error in "+report, "check the URL's parameters and the credentials")
	}
	others, err := p.chooseRecords(s)
	if err != nil {
		return err
	}
	p.startFrom(s.split(p.records))
	switch count := show.Plural(int64(len(p.first.rows)), "record"); p.records {
	case "":
		p.say("records", "the reply is an array, of %s", count)
	case oneRecord:
		p.say("records", "the reply is taken as one record; for a list, probe the list's address")
	default:
		p.say("records", "%s at %s", count, p.records)
	}
	if len(others) > 0 {
		p.say("records", "other arrays that records could name: %.200s", strings.Join(others, ", "))
	}
	if len(p.target.positions) > 0 {
		p.say("params", "left out %s, so as to start at the beginning", strings.Join(p.target.positions, " and "))
	}
	return nil
}

func (p *probe) startFrom(first specimen) {
	p.first, p.pages, p.stretch = first, []specimen{first}, first.rows
}

// keep notes a page, and the rows that are known to come before it.
func (p *probe) keep(s specimen, before [][]byte) {
	stretch := s.rows
	if before != nil {
		stretch = slices.Concat(before, p.besides(before, s.rows))
	}
	p.pages = append(p.pages, s)
	if len(stretch) > len(p.stretch) {
		p.stretch = stretch
	}
}

func (p *probe) unreadable(s specimen, what, next string) error {
	return &problem.Problem{What: fmt.Sprintf("the reply %s: %.200s", what, p.gate.Scrub(s.start())), Next: next}
}

// chooseRecords prefers an array with a usual name, and then the longest.
func (p *probe) chooseRecords(s specimen) (others []string, err error) {
	const mostTried = 50
	usual := func(path string) bool {
		name := names.SnakeCase(leaf(path))
		return path == "" || name == p.name || usualRecords.MatchString(name)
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
	// An object with an id of its own is a record, whatever arrays it has.
	if _, identified := s.Members["id"]; identified && named == nil {
		arrays = nil
	}
	most, empty := 0, false
	for _, path := range slices.Concat(named, arrays[:min(len(arrays), mostTried)]) {
		found := s.split(path)
		empty = empty || (found.Found && found.rows == nil)
		if len(found.rows) > most && (named == nil || usual(path)) {
			p.records, most = path, len(found.rows)
		}
		if found.rows != nil && !slices.Contains(others, path) {
			others = append(others, path)
		}
	}
	switch {
	case most > 0:
		return slices.DeleteFunc(others, func(path string) bool { return path == p.records }), nil
	case empty && (named == nil || s.split(named[0]).Found):
		return nil, p.unreadable(s, "has no records to learn from", "probe a list that has some, or loosen the URL's filters")
	case named != nil || s.split(oneRecord).rows == nil:
		return nil, p.unreadable(s, "has no array of objects", "look for a parameter or an address that gives records as objects")
	}
	p.records = oneRecord
	return nil, nil
}

// includeClosed undoes a default of issue trackers, under which a record would stay open in the file for good.
func (p *probe) includeClosed(ctx context.Context) {
	const field = "state"
	notOpen := func(row []byte) bool { return textOf(jsonrow.Member(row, field)) != "open" }
	if _, given := p.param(field); given || p.records == oneRecord || slices.ContainsFunc(p.first.rows, notOpen) {
		return
	}
	all, listed := p.try(ctx, p.first.asked.with(inQuery(field), textValue("all")))
	listed = listed && len(all.rows) >= len(p.first.rows)
	if listed && !slices.ContainsFunc(all.rows, notOpen) {
		closed, heeded := p.try(ctx, p.first.asked.with(inQuery(field), textValue("closed")))
		listed = heeded && !slices.ContainsFunc(closed.rows, func(row []byte) bool { return !notOpen(row) })
	}
	if !listed {
		p.say("params", "every record has state: open; if the server hides others, add the parameter that shows them")
		return
	}
	p.setParam(field, "all")
	all.asked = p.first.asked
	p.startFrom(all)
	p.say("params", "added state=all, as the server filters by state and sent only open records")
}

// findRestless asks again, so that a field that differs in every reply is not taken for a sign of other records.
func (p *probe) findRestless(ctx context.Context) {
	p.restless = map[string]bool{}
	again, _ := p.try(ctx, p.first.asked)
	if len(again.rows) != len(p.first.rows) {
		return
	}
	for _, name := range jsonrow.Names(p.first.rows[0]) {
		for i, row := range p.first.rows {
			p.restless[name] = p.restless[name] || !bytes.Equal(jsonrow.Member(row, name), jsonrow.Member(again.rows[i], name))
		}
	}
	// The list itself has moved.
	if slices.ContainsFunc(sortedKeys(p.restless), func(name string) bool { return p.restless[name] && p.namesRecord(name) }) || p.uniqueKey(p.first.rows) == nil {
		clear(p.restless)
	}
}

// identity is a record's content, less what is restless.
func (p *probe) identity(row []byte) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(row, &members) // It has been read as an object.
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return p.restless[name] })
	text, _ := json.Marshal(members)
	return string(text)
}

func (p *probe) alike(a, b [][]byte) bool {
	return slices.EqualFunc(a, b, func(a, b []byte) bool { return p.identity(a) == p.identity(b) })
}

// besides returns each of the rows that is not among the known ones, once.
func (p *probe) besides(known, rows [][]byte) (others [][]byte) {
	seen := map[string]bool{}
	for i, row := range slices.Concat(known, rows) {
		id := p.identity(row)
		if !seen[id] && i >= len(known) {
			others = append(others, row)
		}
		seen[id] = true
	}
	return others
}
