package singer

import (
	"encoding/json"
	"slices"
)

// notPositions are what taps keep in a state without resuming from it.
var notPositions = []string{"version", "last_replication_method", "replication_key", "context", "currently_syncing", "activate_versions", "versions"}

// savedState is what a state shows of where a tap will resume.
type savedState struct {
	// positions and partitioned have the streams whose bookmarks hold those, by id.
	positions, partitioned map[string]bool
	// unexplained means that it has values which may be any stream's position.
	unexplained bool
}

func readState(state json.RawMessage, c Catalog) savedState {
	s := savedState{positions: map[string]bool{}, partitioned: map[string]bool{}}
	var whole any
	_ = json.Unmarshal(state, &whole)
	members, isObject := whole.(map[string]any)
	if !isObject {
		s.unexplained = holdsPosition(whole)
		return s
	}
	bookmarks, _ := members["bookmarks"].(map[string]any)
	for _, e := range c.Streams {
		for _, bookmark := range []any{bookmarks[e.id()], bookmarks[e.Name()], members[e.id()], members[e.Name()]} {
			if holdsPosition(bookmark) {
				s.positions[e.id()] = true
			}
			if parts, _ := bookmark.(map[string]any); parts["partitions"] != nil {
				s.partitioned[e.id()] = true
			}
		}
	}
	for _, e := range c.Streams {
		for _, name := range []string{e.id(), e.Name()} {
			delete(bookmarks, name)
			delete(members, name)
		}
	}
	// Outside a stream's bookmark, a version may be anything.
	s.unexplained = holdsPosition(members) || holdsPosition(members["version"])
	return s
}

func holdsPosition(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			if !slices.Contains(notPositions, name) && holdsPosition(member) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, holdsPosition)
	case string:
		return v != ""
	case float64:
		return true
	}
	return false
}
