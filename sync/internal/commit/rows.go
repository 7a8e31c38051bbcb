package commit

import (
	"context"
	"fmt"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage"
)

// Define creates a table or adds what it lacks.
func (ts *Tables) Define(wanted storage.Table) (*Table, error) {
	t := ts.Named(wanted.Name())
	t.doc.Store(wanted.Stream.Doc)
	return t, ts.writer.CommitAlone(func(sink Sink) error {
		change, err := sink.Define(wanted)
		return ts.show(t, change, err, "older rows have them once they are read again")
	})
}

// Rows are a batch on its way to a table with this key. Arrivals means that its stamp is the time it came, not one that the source gave.
type Rows struct {
	*row.Batch
	Key      []string
	Arrivals bool
}

// Write takes over a batch.
func (ts *Tables) Write(ctx context.Context, status *Status, t *Table, rows Rows) error {
	batch := rows.Batch
	ts.warnOnce(t, batch, batch.Misfits, "values that do not fit their column's type are kept as sent")
	ts.warnOnce(t, batch, batch.Rounded, "fractions with more digits than a real holds are rounded in their column; _extra has them in full")
	count := int64(batch.Len())
	err := ts.inOrder(ctx, status, t, rows)
	if err == nil {
		t.Loaded.Add(count)
		ts.writer.loaded.Add(count)
	}
	return err
}

func (ts *Tables) queue(ctx context.Context, status *Status, t *Table, batch *row.Batch) error {
	if batch.Len() == 0 {
		batch.Release()
		return nil
	}
	return ts.writer.Queue(ctx, status, func(sink Sink) error {
		defer batch.Release()
		change, err := sink.Write(t.Name, batch)
		if added := change.Rows - t.Rows.Load(); err == nil {
			status.Added.Add(added)
			t.Added.Add(added)
		}
		return ts.show(t, change, err, "rows stored earlier did not have them")
	})
}

// show publishes what a write did, unless it failed. It runs on the writer's goroutine.
func (ts *Tables) show(t *Table, change storage.Change, err error, aboutNewColumns string) error {
	if err != nil {
		return err
	}
	before := t.Rows.Swap(change.Rows)
	ts.writer.undo = append(ts.writer.undo, func() { t.Rows.Store(before) })
	if change.Columns != nil {
		t.columns.Store(change.Columns)
	}
	if change.KeyIgnored {
		ts.log.Warn(t.Name + " was made without a key, so its rows are still appended; drop the table to have it keyed")
	}
	for _, warning := range change.Warnings {
		ts.log.Warn(warning)
	}
	if len(change.NewColumns) > 0 {
		ts.log.Info(fmt.Sprintf("%s: added columns %.500s; %s", t.Name, strings.Join(change.NewColumns, ", "), aboutNewColumns))
	}
	return nil
}

// warnOnce warns once for each column, however many of its values are concerned.
func (ts *Tables) warnOnce(t *Table, batch *row.Batch, columns []int, warning string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, i := range columns {
		if c := batch.Columns[i]; !ts.warned[t.Name+"."+c.Name+warning] {
			ts.warned[t.Name+"."+c.Name+warning] = true
			ts.log.Warn(warning, "field", c.Name, "type", c.Type)
		}
	}
}
