package commit

import (
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// Mover moves rows within the commit of a bookmark, and keeps the sizes of the tables true. After an error it does nothing.
type Mover struct {
	extracts *storage.Extracts
	err      error
}

// Move commits a change to the bookmark together with the rows that it is about. The sink must be a file.
func (ts *Tables) Move(change func(*plan.Bookmark, *Mover)) error {
	return ts.update(nil, func(b *plan.Bookmark) error {
		m := &Mover{extracts: ts.writer.File.Extracts}
		change(b, m)
		return m.err
	})
}

// Transfer copies or moves rows from one stream's own table to another's.
func (m *Mover) Transfer(from, to *Tables, x storage.Transfer) {
	if m.err != nil {
		return
	}
	x.To = to.Of
	to.Stamp(from.Bookmark().Stamp, false) // What is read from now on must be newer than the copies.
	var left, rows int64
	left, rows, m.err = m.extracts.Transfer(x)
	m.resize(to, rows)
	if x.Move {
		m.resize(from, left)
	}
}

// Remove deletes rows of a stream's own table.
func (m *Mover) Remove(of *Tables, x storage.Excerpt) {
	if m.err == nil && of.Own.Rows.Load() > 0 {
		var rows int64
		rows, m.err = m.extracts.Remove(x)
		m.resize(of, rows)
	}
}

// MarkDeleted applies the sync's feeds of deletions to an extract's table.
func (m *Mover) MarkDeleted(of *Tables) {
	if m.err == nil {
		m.err = m.extracts.MarkDeleted(of.Of)
	}
}

func (m *Mover) resize(of *Tables, rows int64) {
	m.err = of.show(of.Own, storage.Change{Rows: rows}, m.err, "")
}
