package singer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tapdeck/sources/jsonrow"
)

// MaxCatalogBytes is the longest catalog.
const MaxCatalogBytes = 64 << 20

// Catalog lists a tap's streams, and says which are wanted.
type Catalog struct {
	Streams []*Entry `json:"streams"`
}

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

var errNoCatalog = errors.New(`it has no "streams"`)

// ReadCatalog reads the first JSON value.
func ReadCatalog(in io.Reader) (c Catalog, err error) {
	var read struct{ Streams []json.RawMessage }
	limited := &io.LimitedReader{R: in, N: MaxCatalogBytes}
	if err := json.NewDecoder(&finiteReader{lines: bufio.NewReader(limited)}).Decode(&read); limited.N == 0 {
		return c, fmt.Errorf("it is past the limit of %d MB", MaxCatalogBytes>>20)
	} else if err != nil {
		return c, err
	}
	if read.Streams == nil {
		return c, errNoCatalog
	}
	for _, text := range read.Streams {
		e, decoder := &Entry{}, json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := cmp.Or(decoder.Decode(e), json.Unmarshal(text, &e.members)); err != nil {
			return Catalog{}, err
		}
		c.Streams = append(c.Streams, e)
	}
	return c, nil
}

// LoadCatalog reads a file.
func LoadCatalog(path string) (Catalog, error) {
	file, err := os.Open(path)
	if err != nil {
		return Catalog{}, err
	}
	defer func() { _ = file.Close() }()
	return ReadCatalog(Text(file))
}

// Text drops the byte order mark that editors on Windows write.
func Text(in io.Reader) io.Reader { return transform.NewReader(in, unicode.BOMOverride(transform.Nop)) }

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

// Selected also knows the two places that older catalogs use.
func (e *Entry) Selected() bool {
	if selected, said := e.note()["selected"].(bool); said {
		return selected
	}
	return string(jsonrow.Member(e.Schema, "selected")) == "true" || string(e.members["selected"]) == "true"
}

// Fields returns those that are wanted, or nil if none is left out, so that new ones are wanted too.
func (e *Entry) Fields() map[string]bool {
	var listed map[string]json.RawMessage
	_ = json.Unmarshal(jsonrow.Member(e.Schema, "properties"), &listed)
	fields, narrowed := map[string]bool{}, false
	for name := range listed {
		fields[name] = true
	}
	for _, n := range e.Metadata {
		if len(n.Breadcrumb) == 2 {
			wanted := n.Metadata["inclusion"] == "automatic" || !n.leftOut()
			fields[n.Breadcrumb[1]], narrowed = wanted, narrowed || !wanted
		}
	}
	if !narrowed {
		return nil
	}
	return fields
}

func (e *Entry) key() []string {
	noted, _ := json.Marshal(e.note()["table-key-properties"])
	if key := texts(noted); key != nil {
		return key
	}
	return texts(e.Key)
}

// marked returns the entry with its selection written wherever a tap may look for it. Fields
// are selected too, unless the entry has its own word on them.
func (e *Entry) marked(selected bool) map[string]any {
	entry := map[string]any{}
	for name, member := range e.members {
		entry[name] = member
	}
	var schema map[string]json.RawMessage
	var fields map[string]map[string]json.RawMessage
	_ = json.Unmarshal(jsonrow.Member(e.Schema, "properties"), &fields)
	notes, noted := slices.Clone(e.Metadata), map[string]bool{}
	for _, n := range notes {
		noted[strings.Join(n.Breadcrumb, "\x00")] = true
	}
	if !noted[""] {
		notes = append(notes, Note{})
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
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
