package plan

import (
	"encoding/json"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Positions are where reads can resume.
type Positions struct {
	// Pending are the reads that saved a position and have not finished.
	Pending []PendingRead `json:"flights,omitempty"`
	// Abandoned are positions that the source has yet to be told to release.
	Abandoned []json.RawMessage `json:"abandoned,omitempty"`
	// Cursor is where the last complete read of a cursor stream ended.
	Cursor json.RawMessage `json:"cursor,omitempty"`
}

// PendingRead is one read, with the coverage that it will add when it ends.
type PendingRead struct {
	ID     int          `json:"id"`
	Lane   sources.Lane `json:"lane,omitempty"`
	Window span.Range   `json:"window,omitzero"`
	Parts  []string     `json:"parts,omitempty"`
	// Settled is the part of the window that had settled when it was planned.
	Settled span.Range `json:"vouches,omitzero"`
	// Repeats is the part of the window that was due to be read again by then.
	Repeats span.Ranges `json:"repeats,omitempty"`
	// Since is the read's first stamp: rows stamped earlier did not come from it.
	Since    time.Time       `json:"since,omitzero"`
	Position json.RawMessage `json:"position,omitempty"`
}

// SavePending keeps a read for a later run to resume.
func (p *Positions) SavePending(r PendingRead) {
	p.DropPending(r.ID)
	p.Pending = append(p.Pending, r)
}

// DropPending forgets a read.
func (p *Positions) DropPending(id int) {
	p.Pending = slices.DeleteFunc(p.Pending, func(r PendingRead) bool { return r.ID == id })
}

func (p *Positions) abandon(unwanted func(PendingRead) bool) {
	for _, r := range p.Pending {
		if unwanted(r) {
			p.Abandoned = append(p.Abandoned, r.Position)
		}
	}
	p.Pending = slices.DeleteFunc(p.Pending, unwanted)
}

func (p *Positions) abandonAll() { p.abandon(func(PendingRead) bool { return true }) }
