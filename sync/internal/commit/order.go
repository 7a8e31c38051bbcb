package commit

import (
	"cmp"
	"context"

	"tapdeck/sources/row"
	"tapdeck/sync/internal/sorter"
)

// ordering holds back a read's scattered rows, one table's at a time, to write them in the order of their keys.
// It belongs to the read's goroutine. Whatever the read commits comes after them.
type ordering struct {
	scatter map[*Table]*sorter.Scatter
	// held is nil unless rows of table are waiting. arrivals means that their stamp is the time they came.
	held     *sorter.Sorter
	table    *Table
	tables   *Tables
	arrivals bool
}

// inOrder queues a batch, or holds it back.
func (ts *Tables) inOrder(ctx context.Context, s *Status, t *Table, rows Rows) error {
	batch, more := rows.Batch, rows.More
	if err := cmp.Or(ctx.Err(), s.Err()); err != nil {
		return err
	}
	scattered := more && ts.writer.File != nil && s.scatterOf(t).Sees(rows.Key, batch)
	if s.held != nil && s.table == t {
		// Rows that are stamped on arrival can share the first stamp: none of them is older than that.
		alike := s.arrivals == rows.Arrivals && (rows.Arrivals || batch.AsOf.Equal(s.held.AsOf()))
		if !alike || !s.held.Fits(batch) {
			if err := s.Release(ctx); err != nil {
				return err
			}
		}
	}
	if s.held == nil && scattered {
		s.held, s.table, s.tables, s.arrivals = sorter.New(rows.Key, batch, ts.writer.spoolDir), t, ts, rows.Arrivals
	}
	if s.held == nil || s.table != t {
		return ts.queue(ctx, s, t, batch)
	}
	if err := s.held.Add(batch); err != nil {
		s.Abandon(err)
		return err
	}
	if more {
		return nil
	}
	return s.Release(ctx)
}

func (o *ordering) scatterOf(t *Table) *sorter.Scatter {
	if o.scatter == nil {
		o.scatter = map[*Table]*sorter.Scatter{}
	}
	if o.scatter[t] == nil {
		o.scatter[t] = &sorter.Scatter{}
	}
	return o.scatter[t]
}

// Release queues the rows that are held back. If it fails they are lost, so the read can commit nothing more.
func (s *Status) Release(ctx context.Context) error {
	if s == nil || s.held == nil {
		return nil
	}
	held := s.held
	s.held = nil
	err := held.Drain(ctx, func(ctx context.Context, batch *row.Batch) error { return s.tables.queue(ctx, s, s.table, batch) })
	if err != nil {
		s.lose(err)
	}
	return err
}

// Abandon drops the rows that are held back, if there are any, and then the read can commit nothing more.
func (s *Status) Abandon(cause error) {
	if s.held != nil {
		s.held.Close()
		s.held = nil
		s.lose(cause)
	}
}
