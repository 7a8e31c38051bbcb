package plan

import (
	"slices"
	"time"

	"tapdeck/internal/span"
)

// Selections tell by a row's stamp under which settings it was last read, where the row itself does not show it.
type Selections struct {
	// SelectionHash is that of the settings in force.
	SelectionHash string `json:"selection_hash,omitempty"`
	// EarlierSelections are in order.
	EarlierSelections []EarlierSelection `json:"earlier_selections,omitempty"`
}

// EarlierSelection was in force from the end of the one before it.
type EarlierSelection struct {
	Hash  string    `json:"hash"`
	Until time.Time `json:"until"`
}

// NoteSelection takes the settings for rows stamped from now on. The first that are noted hold for all rows so far.
func (s *Selections) NoteSelection(hash string, now time.Time) {
	if s.SelectionHash != "" {
		s.EarlierSelections = append(slices.Clip(s.EarlierSelections), EarlierSelection{Hash: s.SelectionHash, Until: now})
	}
	s.SelectionHash = hash
}

// Unselected is when rows were written under other settings than those in force.
func (s *Selections) Unselected() (written span.Ranges) {
	from := time.Unix(0, 0).UTC()
	for _, earlier := range s.EarlierSelections {
		if earlier.Hash != s.SelectionHash {
			written = written.With(span.Range{From: from, To: earlier.Until})
		}
		from = earlier.Until
	}
	return written
}
