package commit

import (
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// Transfers is what a File can do between a stream's table and those of its extracts.
type Transfers interface {
	Transfer(storage.Transfer) (from, to int64, err error)
	Remove(storage.Excerpt) (rows int64, err error)
	MarkDeleted(storage.Table) error
	KeptOut(table string) (sources.Exclusion, error)
}

// Mover moves rows within the commit of a bookmark, and keeps the sizes of the tables true. After an error it does nothing.
type Mover struct {
	file Transfers
	err  error
}

// Move commits a change to the bookmark together with the rows that it is about. The sink must be a File.
func (ts *Tables) Move(change func(*plan.Bookmark, *Mover)) error {
	return ts.update(nil, func(b *plan.Bookmark) error {
		m := &Mover{file: ts.writer.File}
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
	left, rows, m.err = m.file.Transfer(x)
	m.resize(to, rows)
	if x.Move {
		m.resize(from, left)
	}
}

// Remove deletes rows of a stream's own table.
func (m *Mover) Remove(of *Tables, x storage.Excerpt) {
	if m.err == nil && of.Own.Rows.Load() > 0 {
		var rows int64
		rows, m.err = m.file.Remove(x)
		m.resize(of, rows)
	}
}

// MarkDeleted applies the sync's feeds of deletions to an extract's table.
func (m *Mover) MarkDeleted(of *Tables) {
	if m.err == nil {
		m.err = m.file.MarkDeleted(of.Of)
	}
}

func (m *Mover) resize(of *Tables, rows int64) {
	m.err = of.show(of.Own, storage.Change{Rows: rows}, m.err, "")
}
