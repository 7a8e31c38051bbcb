package tap

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"

	"tapdeck/sources/row"
	"tapdeck/sources/singer"
	"tapdeck/storage"
)

// State is the value of a STATE message: the engine's bookmarks by stream, and each source's facts, such as today's spend.
type State struct {
	Bookmarks map[string]json.RawMessage            `json:"bookmarks"`
	Memory    map[string]map[string]json.RawMessage `json:"memory,omitempty"`
	// Types are those that fields were sent as, by stream, except for the built-in fields.
	Types map[string]map[string]row.Type `json:"types,omitempty"`
	Keys  map[string]Keys                `json:"keys,omitempty"`
}

// LoadState reads the last state in a file, because targets print one line for each.
func LoadState(path string) (State, error) {
	file, err := os.Open(path)
	if err != nil {
		return State{}, err
	}
	defer func() { _ = file.Close() }()
	var last State
	for decoder := json.NewDecoder(singer.Text(file)); ; {
		var read struct {
			State
			// Value is set if a whole STATE message was saved.
			Value *State `json:"value"`
		}
		if err := decoder.Decode(&read); errors.Is(err, io.EOF) {
			return last, nil
		} else if err != nil {
			return State{}, err
		}
		last = *cmp.Or(read.Value, &read.State)
	}
}

func (s State) clone() State {
	next := State{Bookmarks: map[string]json.RawMessage{}, Memory: map[string]map[string]json.RawMessage{}}
	next.Types, next.Keys = map[string]map[string]row.Type{}, map[string]Keys{}
	maps.Copy(next.Types, s.Types)
	maps.Copy(next.Keys, s.Keys)
	maps.Copy(next.Bookmarks, s.Bookmarks)
	for source, facts := range s.Memory {
		next.Memory[source] = maps.Clone(facts)
	}
	return next
}

func (s State) saved() storage.Saved {
	saved := storage.Saved{Bookmarks: map[string]storage.Bookmark{}, Memory: s.Memory}
	for stream, state := range s.Bookmarks {
		saved.Bookmarks[stream] = storage.Bookmark{Stream: stream, State: state}
	}
	return saved
}
