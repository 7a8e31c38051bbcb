package marketo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

const (
	// bytesPerLeadKey is an id and a time in an export, and bytesPerField a field's average in Adobe's sample.
	bytesPerLeadKey = 30
	bytesPerField   = 7
)

var (
	errUnanswered = errors.New("a lookup left out some leads")
	// errAllAnswered spares the call for an empty page, which may follow a full one.
	errAllAnswered = errors.New("all leads have been answered for")
)

// leadWindow reads the leads of one window. Recent changes are exported. The many older leads would take days of
// the export quota, so only their ids are, and their fields are looked up. Lookups answer only for
// the role's partitions and may be refused: the window is then exported after all.
type leadWindow struct {
	client  *api.Client
	exports *bulk.Exporter
	oldest  oldestLead

	task    sources.Task
	columns []row.Column
	filter  bulk.Filter

	at leadPosition
	// waiting are the ids for the next lookup, and changed those of them that the change windows answer for.
	waiting []string
	changed map[string]bool
	rows    *row.Rows
	// index has each field's column in rows, by its name in lower case.
	index map[string]int
}

type leadPosition struct {
	bulk.Position
	// IDs marks an export of ids, of whose leads the first Done are stored.
	IDs  bool  `json:"ids,omitempty"`
	Done int64 `json:"done,omitempty"`
	// Unanswered is how many leads the window has, once a lookup has failed.
	Unanswered int64 `json:"unanswered,omitempty"`
}

func leadLookup(ids, fields []string) api.Request {
	query := url.Values{"filterType": {"id"}, "filterValues": {strings.Join(ids, ",")}, "fields": {strings.Join(fields, ",")}}
	return api.Request{Path: "/rest/v1/leads.json", Query: query, Permission: api.ReadLeads}
}

func (w *leadWindow) read(ctx context.Context) (outcome sources.Outcome, err error) {
	if w.at, err = sources.Resume(w.task.Position, leadPosition{}); err != nil {
		return outcome, err
	}
	if w.at.IDs || (w.at == leadPosition{} && w.task.Windowed.Lane == sources.Backfill && (w.task.Windowed.Refill || w.filter.CreatedAt != nil)) {
		outcome.MeteredBytes, err = w.lookUpAll(ctx)
		if !errors.Is(err, errUnanswered) {
			return outcome, err
		}
		w.task.Watcher.Log().Info(err.Error() + "; exporting this window's leads instead")
		if err := row.Checkpoint(ctx, w.task.Output, w.at); err != nil {
			return outcome, err
		}
	}
	x := w.export(ctx, row.NamesOf(w.columns))
	x.Layout = bulk.Layout{Columns: w.task.Plan.Offered, Partial: true}
	if w.at.Unanswered > 0 {
		x.Task.Metered.ExpectedBytes = w.at.Unanswered * int64(len(w.columns)) * bytesPerField
		if x.ID == "" && x.Divisible && x.Task.Metered.ExpectedBytes > w.exports.Budget.Daily()/2 {
			return outcome, fmt.Errorf("%w: its leads would take most of a day's export budget", sources.ErrWindowTooLarge)
		}
	}
	size, err := x.Run(ctx)
	if err != nil {
		return outcome, err
	}
	outcome.MeteredBytes += size
	return outcome, w.noteIfEmpty(ctx, x)
}

func (w *leadWindow) export(ctx context.Context, fields []string) *bulk.Export {
	return &bulk.Export{
		Exporter: w.exports, Kind: bulk.Leads, Task: w.task, Order: bulk.Order{Fields: fields, Filter: w.filter}, ID: w.at.ExportID,
		Divisible: w.task.Window.Length() > bulk.ShortestWindow,
		Save: func(id string) error {
			w.at.ExportID, w.at.Done = id, 0
			return row.Checkpoint(ctx, w.task.Output, w.at)
		},
	}
}

// lookUpAll exports the window's ids and looks their leads up. After errUnanswered, the position is that of a plain export.
func (w *leadWindow) lookUpAll(ctx context.Context) (size int64, err error) {
	w.at.IDs, w.changed, w.index = true, map[string]bool{}, map[string]int{}
	w.rows = row.NewRows(w.task.Output)
	w.rows.Partial = true
	for _, c := range w.columns {
		if w.index[strings.ToLower(c.Name)], err = w.rows.Column(c); err != nil {
			return 0, err
		}
	}
	scan := bulk.KeyScan{Fields: []string{"id"}}
	if w.task.Windowed.InRemainder(w.task.Window) {
		scan.Fields = append(scan.Fields, among(row.NamesOf(w.columns), "updatedAt")...)
	}
	x := w.export(ctx, scan.Fields)
	// The slot is kept, since another export may follow.
	x.Task.Windowed.ReleaseSlot, x.Task.Metered.ExpectedBytes, x.Layout = func() {}, 0, scan.Layout()
	var seen int64
	scan.See = func(values []string) error {
		seen++
		if seen <= w.at.Done || values[0] == "" {
			return nil
		}
		w.rows.AsOf = x.Started // No later export can then pass for older than a lookup.
		w.waiting = append(w.waiting, values[0])
		if updated, known := row.ParseTime([]byte(values[len(values)-1])); len(values) > 1 && known && !updated.Before(w.task.Windowed.ChangesFrom) {
			w.changed[values[0]] = true
		}
		if len(w.waiting)-len(w.changed) < valuesPerLookup && len(w.changed) < keysPerLookup {
			return nil
		}
		if err := w.lookUpWaiting(ctx); err != nil {
			return err
		}
		w.at.Done = seen
		return w.rows.Checkpoint(ctx, w.at)
	}
	size, err = x.Run(ctx)
	err = cmp.Or(scan.Err, err)
	if err == nil {
		err = w.lookUpWaiting(ctx)
	}
	if err == nil {
		err = cmp.Or(w.rows.Flush(ctx), w.noteIfEmpty(ctx, x))
	}
	if errors.Is(err, errUnanswered) {
		w.at = leadPosition{Unanswered: max(x.Rows, 1)}
		err = cmp.Or(w.rows.Flush(ctx), err)
	}
	return size, err
}

// lookUpWaiting leaves out the stored leads that have changed since, which other windows keep current.
func (w *leadWindow) lookUpWaiting(ctx context.Context) error {
	ids, changed := w.waiting, w.changed
	w.waiting, w.changed = nil, map[string]bool{}
	if len(changed) > 0 && w.task.Stored != nil {
		lacking, err := w.task.Stored.Lacks(slices.Collect(maps.Keys(changed)))
		if err != nil {
			return err
		}
		for _, id := range lacking {
			delete(changed, id)
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return changed[id] })
	}
	for some := range slices.Chunk(ids, valuesPerLookup) {
		if err := w.lookUp(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func (w *leadWindow) lookUp(ctx context.Context, ids []string) error {
	unanswered := map[string]bool{}
	for _, id := range ids {
		unanswered[id] = true
	}
	_, dated := w.index["createdat"]
	request := leadLookup(ids, row.NamesOf(w.columns))
	request.MayBeGone = true
	err := api.EachTokenPage(ctx, w.client, w.task.Watcher, request, func(found []record) error {
		for _, r := range found {
			// Every lead has a createdAt, so a record without one has not been given the fields that were asked for.
			if id := r.text("id"); unanswered[id] && (!dated || r.text("createdAt") != "") {
				delete(unanswered, id)
				if err := w.write(ctx, r); err != nil {
					return err
				}
			}
		}
		if len(unanswered) == 0 {
			return errAllAnswered
		}
		return nil
	})
	switch {
	case errors.Is(err, errAllAnswered):
		return nil
	case api.Refused(err):
		return fmt.Errorf("%w (%s)", errUnanswered, problem.WhatOf(err))
	case err == nil:
		return errUnanswered
	}
	return err
}

// write reads each value as it would the cell of an export.
func (w *leadWindow) write(ctx context.Context, r record) error {
	for name := range r {
		column, asked := w.index[strings.ToLower(name)]
		if text := strings.ReplaceAll(r.text(name), "\x00", ""); asked && text != "" {
			w.rows.Parse(column, []byte(text))
		}
	}
	return w.rows.EndRow(ctx)
}

func (w *leadWindow) noteIfEmpty(ctx context.Context, x *bulk.Export) error {
	if x.Rows > 0 || w.filter.CreatedAt == nil {
		return nil
	}
	return w.oldest.noteNoLeads(ctx, w.task.Window)
}
