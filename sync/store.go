package sync

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
)

// update commits a change to the bookmark, after all rows in the ledger.
func (w *worker) update(l *ledger, change func(*bookmark)) error {
	return w.updateWith(l, func(_ Sink, b *bookmark) error {
		change(b)
		return nil
	})
}

// updateWith is update for a change that goes with one to the sink.
func (w *worker) updateWith(l *ledger, change func(Sink, *bookmark) error) error {
	if w.stream.Discover != nil {
		return nil // It has no table, so the file keeps no trace of it.
	}
	var next *bookmark
	return w.engine.writer.commit(l, func(sink Sink) error {
		next = w.book.Load().clone()
		if err := change(sink, next); err != nil {
			return err
		}
		next.Kind = w.stream.Kind
		w.locked(func() { next.Stamp, next.Members, next.Sides = w.stamp, w.memberNames(), nil })
		if w.stream.Members == nil {
			next.Members, next.Sides = nil, next.Members
		}
		state, err := json.Marshal(next)
		if err != nil {
			return fmt.Errorf("encode the bookmark: %w", err)
		}
		return sink.Save(storage.Bookmark{Stream: w.name, Source: w.source.name, State: state, Held: next.timeline().Held, Selection: next.Selection, UpdatedAt: w.now()})
	}, func() { w.book.Store(next) })
}

func (w *worker) define(plan sources.Plan) error {
	if w.stream.Members != nil {
		return nil
	}
	wanted := storage.Table{Source: w.source.name, Stream: w.stream, Columns: plan.Columns, Views: plan.Views}
	err := w.defineTable(&w.table, wanted)
	w.defined = err == nil
	return err
}

func (w *worker) defineTable(t *table, wanted storage.Table) error {
	wanted.Deletes = w.source.entitiesOf(wanted.Stream.Name)
	return w.engine.writer.commitAlone(func(sink Sink) error {
		change, err := sink.Define(wanted)
		if err == nil {
			w.changed(t, change, "older rows lack them until you restart the backfill (b, or --restart-backfill)")
		}
		return err
	})
}

// changed shows what a write did. It runs on the writer's goroutine.
func (w *worker) changed(t *table, change storage.Change, aboutNewColumns string) {
	before := t.rows.Swap(change.Rows)
	writer := w.engine.writer
	writer.undo = append(writer.undo, func() { t.rows.Store(before) })
	if change.Columns != nil {
		w.locked(func() { t.columns = change.Columns })
	}
	if change.KeyIgnored {
		w.log.Warn(t.name + " was made without a key, so its rows are still appended; drop the table to have it keyed")
	}
	for _, warning := range change.Warnings {
		w.log.Warn(warning)
	}
	if len(change.NewColumns) > 0 {
		w.log.Info(fmt.Sprintf("%s: added columns %.500s; %s", t.name, strings.Join(change.NewColumns, ", "), aboutNewColumns))
	}
}

// nextStamp is the server's likely time, unless that would take stamps back. A read's first is later than all before it.
func (w *worker) nextStamp(first bool) time.Time {
	now := w.readClock().likely.Truncate(time.Millisecond)
	w.mu.Lock()
	defer w.mu.Unlock()
	if first {
		w.stamp = w.stamp.Add(time.Millisecond)
	}
	if now.After(w.stamp) {
		w.stamp = now
	}
	return w.stamp
}

// warnOfMisfits warns once for each column, however many values do not fit it.
func (w *worker) warnOfMisfits(t *table, batch *sources.Batch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	warn := func(columns []int, warning string) {
		for _, i := range columns {
			if column := batch.Columns[i]; !w.misfits[t.name+"."+column.Name+warning] {
				w.misfits[t.name+"."+column.Name+warning] = true
				w.log.Warn(warning, "field", column.Name, "type", column.Type)
			}
		}
	}
	warn(batch.Misfits, "values that do not fit their column's type are kept as sent")
	warn(batch.Rounded, "fractions with more than 17 digits are rounded")
}
