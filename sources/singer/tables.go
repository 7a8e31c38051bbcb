package singer

import (
	"slices"

	"tapdeck/internal/names"
	"tapdeck/sources"
)

const tablesMemory = "tables"

// tables is what is remembered of a tap's streams, by their ids. Its JSON is part of the file format.
type tables struct {
	// Names stay for good, whichever streams with like names come later.
	Names map[string]string `json:"names"`
	// Dropped are the streams that the tap sent unasked. Its state may be past those records.
	Dropped map[string]bool `json:"dropped,omitempty"`

	catalog Catalog
}

func (t tap) recallTables(c Catalog) *tables {
	return new(sources.Recall(t.Memory, tablesMemory, tables{Names: map[string]string{}, Dropped: map[string]bool{}, catalog: c}))
}

// nameOf goes by the id if the name is not the stream's alone, as with one table in two schemas of a database.
func (t *tables) nameOf(e *Entry) string {
	if t.Names[e.id()] == "" {
		name, taken := e.Name(), map[string]bool{}
		if slices.ContainsFunc(t.catalog.Streams, func(other *Entry) bool { return other != e && other.Name() == name }) {
			name = e.id()
		}
		for _, given := range t.Names {
			taken[given] = true
		}
		t.Names[e.id()] = names.Claim(taken, names.SnakeCase(name))
	}
	return t.Names[e.id()]
}
