package singer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/sources/jsonrow"
)

// Entry is one stream of a catalog.
type Entry struct {
	Stream   string          `json:"stream,omitempty"`
	ID       string          `json:"tap_stream_id,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`
	Key      json.RawMessage `json:"key_properties,omitempty"`
	Metadata []Note          `json:"metadata,omitempty"`

	// members is the entry as it was read, with what only its tap understands.
	members map[string]json.RawMessage
}

// Note is metadata on a stream or, if the breadcrumb is "properties" and a name, on a field.
type Note struct {
	Breadcrumb []string       `json:"breadcrumb"`
	Metadata   map[string]any `json:"metadata"`
}

func (n Note) leftOut() bool {
	selected, said := n.Metadata["selected"].(bool)
	if !said {
		selected, said = n.Metadata["selected-by-default"].(bool)
	}
	return said && !selected
}

// Name is the stream's name in messages.
func (e *Entry) Name() string { return cmp.Or(e.Stream, e.ID) }

func (e *Entry) id() string { return cmp.Or(e.ID, e.Stream) }

// note returns the metadata at a breadcrumb, or nil.
func (e *Entry) note(breadcrumb ...string) map[string]any {
	for _, n := range e.Metadata {
		if slices.Equal(n.Breadcrumb, breadcrumb) {
			return n.Metadata
		}
	}
	return nil
}

// noteTexts reads a text, or a list of them, from the stream's metadata.
func (e *Entry) noteTexts(name string) []string {
	value, _ := json.Marshal(e.note()[name])
	return texts(value)
}

// annotate sets metadata at a breadcrumb.
func (e *Entry) annotate(name string, value any, breadcrumb ...string) {
	at := slices.IndexFunc(e.Metadata, func(n Note) bool { return slices.Equal(n.Breadcrumb, breadcrumb) })
	if at < 0 {
		at, e.Metadata = len(e.Metadata), append(e.Metadata, Note{Breadcrumb: breadcrumb})
	}
	if e.Metadata[at].Metadata == nil {
		e.Metadata[at].Metadata = map[string]any{}
	}
	e.Metadata[at].Metadata[name] = value
}

// Selected also knows the two places that older catalogs use.
func (e *Entry) Selected() bool {
	if selected, said := e.note()["selected"].(bool); said {
		return selected
	}
	return string(jsonrow.Member(e.Schema, "selected")) == "true" || string(e.members["selected"]) == "true"
}

func (e *Entry) key() []string {
	if key := e.noteTexts("table-key-properties"); key != nil {
		return key
	}
	return texts(e.Key)
}

// withSelection returns the entry with its selection written wherever a tap may look for it. Fields
// are selected too, unless the entry has its own word on them.
func (e *Entry) withSelection(selected bool) map[string]any {
	entry := map[string]any{}
	for name, member := range e.members {
		entry[name] = member
	}
	var schema map[string]json.RawMessage
	notes, noted := slices.Clone(e.Metadata), map[string]bool{}
	for _, n := range notes {
		noted[strings.Join(n.Breadcrumb, "\x00")] = true
	}
	if !noted[""] {
		notes = append(notes, Note{})
	}
	for _, name := range distinct(e.schemaFields()) {
		if !noted["properties\x00"+name] {
			notes = append(notes, Note{Breadcrumb: []string{"properties", name}})
		}
	}
	for i, n := range notes {
		notes[i] = Note{Breadcrumb: append([]string{}, n.Breadcrumb...), Metadata: map[string]any{}}
		maps.Copy(notes[i].Metadata, n.Metadata)
		if len(n.Breadcrumb) == 0 || (selected && n.Metadata["selected"] == nil && n.Metadata["inclusion"] != "unsupported") {
			notes[i].Metadata["selected"] = selected
		}
	}
	if json.Unmarshal(e.Schema, &schema) == nil && schema != nil {
		schema["selected"] = fmt.Append(nil, selected)
		entry["schema"] = schema
	}
	entry["metadata"] = notes
	return entry
}
