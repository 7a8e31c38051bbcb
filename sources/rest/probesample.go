package rest

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sources/jsonrow"
)

// samplePage is a reply that is kept whole.
type samplePage struct {
	reply
	asked  requestArgs
	status int
	body   []byte
	rows   [][]byte
}

// split finds the records at a path, and none unless all are objects.
func (s samplePage) split(path string) samplePage {
	var err error
	s.rows = nil
	s.Envelope, err = jsonrow.List{At: path, Lines: isJSONLines(s.header)}.Each(bytes.NewReader(s.body), func(object []byte) error {
		s.rows = append(s.rows, bytes.Clone(object))
		return nil
	})
	if err != nil {
		s.rows, s.Found = nil, false
	}
	return s
}

func (s samplePage) start() string {
	return show.OneLine(string(s.body[:min(len(s.body), 4096)]))
}

// sample is what a probe has seen of a list.
type sample struct {
	// name is the resource's.
	name string
	// first is the reply to the resource as it stands, and pages are all that came of the same list.
	first samplePage
	pages []samplePage
	// longest is the longest run of records that has come.
	longest [][]byte
	// volatile are the fields that differ from one call to the next.
	volatile map[string]bool
}

func (sm *sample) startFrom(first samplePage) {
	sm.first, sm.pages, sm.longest = first, []samplePage{first}, first.rows
}

// keep notes a page, and the rows that are known to come before it.
func (sm *sample) keep(s samplePage, before [][]byte) {
	longest := s.rows
	if before != nil {
		longest = slices.Concat(before, sm.besides(before, s.rows))
	}
	sm.pages = append(sm.pages, s)
	if len(longest) > len(sm.longest) {
		sm.longest = longest
	}
}

// identity is a record's content, less what is volatile.
func (sm *sample) identity(row []byte) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(row, &members) // It has been read as an object.
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return sm.volatile[name] })
	text, _ := json.Marshal(members)
	return string(text)
}

func (sm *sample) alike(a, b [][]byte) bool {
	return slices.EqualFunc(a, b, func(a, b []byte) bool { return sm.identity(a) == sm.identity(b) })
}

// besides returns each of the rows that is not among the known ones, once.
func (sm *sample) besides(known, rows [][]byte) (others [][]byte) {
	seen := map[string]bool{}
	for i, row := range slices.Concat(known, rows) {
		id := sm.identity(row)
		if !seen[id] && i >= len(known) {
			others = append(others, row)
		}
		seen[id] = true
	}
	return others
}

// fields lists a record's paths, down to the members of its objects.
func (sm *sample) fields(row []byte) []string {
	var top, nested []string
	for _, name := range jsonrow.Names(row) {
		if inner := jsonrow.Member(row, name); sm.volatile[name] {
			continue
		} else if inner[0] == '{' {
			for _, below := range jsonrow.Names(inner) {
				nested = append(nested, name+"."+below)
			}
		} else {
			top = append(top, name)
		}
	}
	// The config would not read these names back as they are.
	return slices.DeleteFunc(append(top, nested...), func(path string) bool {
		return path == "" || reference.MatchString(path) || path != strings.TrimSpace(show.Clean(path))
	})
}
