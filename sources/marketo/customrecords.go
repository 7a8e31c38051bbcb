package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// byLead is the part of a custom object's coverage whose windows are those in which the records' leads were created. The name is stored.
const byLead = "by_lead"

// deletionsEvery is the least time between two looks for deleted records in one run.
const deletionsEvery = 23 * time.Hour

// customRecords reads one custom object.
type customRecords struct {
	client  *api.Client
	exports *bulk.Exporter
	clock   clock.Clock
	oldest  oldestLead
	keys    leadKeys
	changes changeFilter

	object customObject
	// leadLink is set for a pass that goes by lead.
	leadLink
	// file has the leads of the older windows of such a pass.
	file    atomic.Pointer[storedLeads]
	revised time.Time
}

func (r *customRecords) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	fields, err := r.object.fields(ctx, r.client, w)
	if err != nil {
		return sources.Plan{}, err
	}
	if err := r.changes.retry(ctx, w, r.object.export(), r.object.key()); err != nil {
		return sources.Plan{}, err
	}
	plan := r.exports.Plan()
	plan.Columns = columnsOf(fields, r.object.keyColumns())
	if !r.changes.lacking() {
		plan.Windows.FromIsOldest = true
		return plan, r.reachFirstRecord(ctx, w, &plan)
	}
	if r.leadLink, err = r.object.findLeadLink(ctx, r.client, w, plan.Columns); err != nil {
		return plan, err
	}
	plan.Parts.Names, plan.Windows.ReadAllAgain = []string{byLead}, true
	plan.Note = "This account cannot export custom objects by updatedAt (code 1035), so the records of every lead are looked up, a call per 300 leads: " +
		"on every sync, and daily in the app. A record that is linked to no lead is not found"
	if plan.Windows.From, err = r.oldest.firstLeadTime(ctx, w); err != nil {
		return plan, err
	}
	return plan, r.findStoredLeads(ctx, w)
}

// findStoredLeads asks only for ids, since windows of creation do not show whose other fields have changed.
func (r *customRecords) findStoredLeads(ctx context.Context, w sources.Watcher) error {
	var file storedLeads
	held, err := r.keys.held()
	if err == nil && r.leadField == "id" {
		file, err = r.keys.stored(ctx, w, held, []string{"id", "createdAt"})
	}
	if file.byChange {
		file.since = file.since.Add(-visitorsKept)
	}
	r.file.Store(&file)
	return err
}

// reachFirstRecord starts the plan when the object was made, or else when the account was.
func (r *customRecords) reachFirstRecord(ctx context.Context, w sources.Watcher, plan *sources.Plan) (err error) {
	if made, known := r.object.made(); known {
		plan.Windows.From = made
		return nil
	}
	plan.Windows.From, err = r.oldest.firstLeadTime(ctx, w)
	return err
}

// The filter is a feature of the subscription, but is noted apart from the leads', which may have it.
const missingObjectFilterMemory = "no_updated_at_filter_for_objects"

func (r *customRecords) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	if slices.Contains(task.Parts, byLead) {
		return r.readByLead(ctx, task)
	}
	layout := bulk.Layout{Columns: task.Plan.Columns, Partial: true}
	outcome, _, err := r.exports.Window(ctx, task, r.object.export(), bulk.Order{Fields: row.NamesOf(layout.Columns), Filter: bulk.Filter{UpdatedAt: bulk.PeriodOf(task.Window)}}, layout)
	return outcome, r.changes.note(ctx, err)
}

func (r *customRecords) readByLead(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	if !slices.Contains(task.Plan.Parts.Names, byLead) {
		return sources.Outcome{}, fmt.Errorf("%w: the updatedAt filter is due to be tried again", sources.ErrPlanOutdated)
	}
	task.Fresh = false // No row comes from the export.
	rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: task.Plan.Columns})
	queue := &keyQueue{send: func(ctx context.Context, values []string) error {
		return r.object.lookup(r.link, task.Plan.Columns).store(ctx, r.client, task.Watcher, values, rows)
	}}
	if file := r.file.Load(); !task.Window.To.After(file.since) && len(task.Position) == 0 {
		return sources.Outcome{}, file.each(ctx, sources.HeldPage{Fields: []string{"id"}, Time: "createdAt", Window: task.Window}, func(leads [][]string) error {
			for _, lead := range leads {
				if err := queue.add(ctx, lead[0]); err != nil {
					return err
				}
			}
			return cmp.Or(queue.flush(ctx), rows.Flush(ctx))
		})
	}
	scan := bulk.KeyScan{Fields: []string{r.leadField}, See: func(values []string) error { return queue.add(ctx, values[0]) }}
	outcome, leads, err := r.exports.Window(ctx, task, bulk.Leads, bulk.Order{Fields: scan.Fields, Filter: bulk.Filter{CreatedAt: bulk.PeriodOf(task.Window)}}, scan.Layout())
	if err == nil && leads == 0 {
		err = r.oldest.noteNoLeads(ctx, task.Window)
	}
	err = cmp.Or(err, scan.Err)
	if err == nil {
		err = queue.flush(ctx)
	}
	if err == nil {
		err = rows.Flush(ctx)
	}
	return outcome, err
}

// revise asks for every stored record by its key, since nothing else tells of a deletion.
func (r *customRecords) revise(ctx context.Context, req sources.ReviseRequest) error {
	if r.clock.Now().Sub(r.revised) < deletionsEvery {
		return nil
	}
	task := req.Task
	rows, byKey := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: task.Plan.Columns}), r.object.lookup(r.object.key(), task.Plan.Columns)
	some, err := task.Stored.Keys("", 1)
	if err != nil || len(some) == 0 {
		return err
	}
	err = byKey.refresh(ctx, r.client, task, rows)
	if err == nil {
		err = byKey.sweep(ctx, r.client, task, rows)
	}
	err = api.WarnIfRefused(task.Watcher, err, "deleted records are not noticed")
	if err == nil {
		r.revised = r.clock.Now()
	}
	return err
}

func (r *customRecords) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	task := exportTask(req)
	if slices.Contains(task.Parts, byLead) {
		return nil, fmt.Errorf("without the updatedAt filter, a custom object %w", sources.ErrUncountable)
	}
	return counter{
		client: r.client, exports: r.exports, kind: r.object.export(), task: task, locating: req.Locate, key: r.object.key(), people: r.object.leadFields(task.Plan.Columns),
		filter: func(window span.Range) bulk.Filter { return bulk.Filter{UpdatedAt: bulk.PeriodOf(window)} },
	}.count(ctx)
}

// export is the kind that a pass makes now.
func (r *customRecords) export() bulk.Kind {
	if r.changes.lacking() {
		return bulk.Leads
	}
	return r.object.export()
}

func (r *customRecords) estimate(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	estimate, err := r.exports.EstimateWindows(r.export())(ctx, q)
	const objectLists = 2 // They come before the pass.
	estimate.Once.Calls += objectLists + int(q.StoredRows+valuesPerLookup-1)/valuesPerLookup
	if r.changes.lacking() {
		estimate.Read.Calls, estimate.AtLeast = estimate.Read.Calls+1, true
		// The engine counts an export for every window.
		export := estimate.Read.Plus(-1, sources.Cost{Calls: 1})
		spared := q.Due.Within(span.Range{To: r.file.Load().since}).Length()
		estimate.Once = estimate.Once.Plus(-int(spared/r.exports.Longest), export)
	}
	return estimate, err
}

func (r *customRecords) abandon(ctx context.Context, w sources.Watcher, position json.RawMessage) error {
	return r.exports.Abandon(r.export())(ctx, w, position)
}

// leadLink is a custom object's field, link, that holds its lead's leadField.
type leadLink struct{ link, leadField string }

// findLeadLink also makes sure that Marketo answers lookups by that link, before any export is spent on the leads.
func (o customObject) findLeadLink(ctx context.Context, c *api.Client, w sources.Watcher, columns []row.Column) (found leadLink, _ error) {
	cannot := func(why string, err error) error {
		return &problem.Problem{
			What: "this account cannot export custom objects by updatedAt (code 1035), and " + why,
			Next: "ask Adobe to enable that filter, or remove this stream from streams", Err: err,
		}
	}
	links := o.leadFields(columns)
	if len(links) == 0 {
		return found, cannot("Marketo does not say which field links this one to leads", nil)
	}
	found.link, found.leadField = links[0], "id"
	i := slices.IndexFunc(o.Relationships, func(link relationship) bool { return link.toLead() && link.Field == found.link })
	if i >= 0 && o.Relationships[i].RelatedTo.Field != "" && !strings.EqualFold(o.Relationships[i].RelatedTo.Field, "id") {
		to := o.Relationships[i].RelatedTo.Field
		all, err := leadFieldList(ctx, c, w)
		if err != nil {
			return found, err
		}
		at := slices.IndexFunc(all, func(f field) bool {
			return strings.EqualFold(f.Name, to) || strings.EqualFold(f.DisplayName, to) || (f.Name == "email" && sources.IsEmailField(to))
		})
		if at < 0 {
			return found, cannot(fmt.Sprintf("leads have no field %.80q to look its records up by", to), nil)
		}
		found.leadField = all[at].Name
	}
	err := o.lookup(found.link, o.keyColumns()).probe(ctx, c, w)
	if api.Refused(err) {
		return found, cannot(problem.WhatOf(err), err)
	}
	return found, err
}
