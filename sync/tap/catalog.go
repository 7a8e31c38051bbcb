package tap

import (
	"encoding/json"
	"slices"

	"tapdeck/sources/singer"
	"tapdeck/sync"
)

// Entry is a stream in the catalog that discovery prints.
type Entry struct {
	ID                string          `json:"tap_stream_id"`
	Stream            string          `json:"stream"`
	Key               []string        `json:"key_properties"`
	ReplicationKey    string          `json:"replication_key,omitempty"`
	ReplicationMethod string          `json:"replication_method"`
	Schema            json.RawMessage `json:"schema"`
	Metadata          []singer.Note   `json:"metadata"`
}

// NewEntry describes a stream of the named source. It is selected if the config selects it.
func NewEntry(source string, d sync.Described) Entry {
	name := source + "_" + d.Name
	var fields []field
	for _, c := range columnsOf(d.Stream, d.Columns) {
		fields = append(fields, fieldOf(c))
	}
	e := Entry{ID: name, Stream: name, Key: append([]string{}, d.Key...), ReplicationMethod: "FULL_TABLE", Schema: schemaOf(fields, d.Key)}
	cursor := replicationKeys(d.Stream, fields)
	if len(cursor) > 0 {
		e.ReplicationKey, e.ReplicationMethod = cursor[0], "INCREMENTAL"
	}
	e.Metadata = []singer.Note{{Breadcrumb: []string{}, Metadata: map[string]any{
		"inclusion": "available", "selected": d.Selected, "selected-by-default": d.Selected, "table-key-properties": e.Key,
		"forced-replication-method": e.ReplicationMethod, "valid-replication-keys": cursor,
	}}}
	for _, f := range fields {
		inclusion := "available"
		if slices.Contains(e.Key, f.name) || f.name == e.ReplicationKey || isAdded(f.name) {
			inclusion = "automatic"
		}
		e.Metadata = append(e.Metadata, singer.Note{Breadcrumb: []string{"properties", f.name}, Metadata: map[string]any{"inclusion": inclusion, "selected-by-default": true}})
	}
	return e
}
