package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// byLead is the part of a custom object's coverage whose windows are those in which the records' leads were created. The name is stored.
const byLead = "by_lead"

// deletionsEvery is the least time between two looks for deleted records in one run.
const deletionsEvery = 23 * time.Hour

// customRecords reads one custom object.
type customRecords struct {
	*client
	object customObject
	// link is the object's field that holds its lead's leadField. Both are set for a pass that goes by lead.
	link, leadField string
	revised         time.Time
}

func (r *customRecords) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	fields, err := r.object.fields(ctx, r.client, w)
	if err != nil {
		return sources.Plan{}, err
	}
	if err := r.retryChangeFilter(ctx, w, missingObjectFilterMemory, r.object.export(), r.object.key()); err != nil {
		return sources.Plan{}, err
	}
	plan := r.exportPlan()
	plan.Columns = columnsOf(fields, r.object.keyColumns())
	if !r.lacksFilter() {
		plan.Windows.FromIsOldest = true
		return plan, r.reachFirstRecord(ctx, w, &plan)
	}
	if err := r.findLeadLink(ctx, w, plan.Columns); err != nil {
		return plan, err
	}
	plan.Parts.Names, plan.Windows.ReadAllAgain = []string{byLead}, true
	plan.Note = "This account cannot export custom objects by updatedAt (code 1035), so the records of every lead are looked up, a call per 300 leads: " +
		"on every sync, and daily in the app. A record that is linked to no lead is not found"
	plan.Windows.From, err = r.firstLeadTime(ctx, w)
	return plan, err
}

// reachFirstRecord starts the plan when the object was made, or else when the account was.
func (r *customRecords) reachFirstRecord(ctx context.Context, w sources.Watcher, plan *sources.Plan) (err error) {
	if made, known := r.object.made(); known {
		plan.Windows.From = made
		return nil
	}
	plan.Windows.From, err = r.firstLeadTime(ctx, w)
	return err
}

// The filter is a feature of the subscription, but is noted apart from the leads', which may have it.
const missingObjectFilterMemory = "no_updated_at_filter_for_objects"

func (r *customRecords) lacksFilter() bool { return r.lacksChangeFilter(missingObjectFilterMemory) }

// findLeadLink also makes sure that Marketo answers lookups by that link, before any export is spent on the leads.
func (r *customRecords) findLeadLink(ctx context.Context, w sources.Watcher, columns []row.Column) error {
	cannot := func(why string, err error) error {
		return &problem.Problem{
			What: "this account cannot export custom objects by updatedAt (code 1035), and " + why,
			Next: "ask Adobe to enable that filter, or remove this stream from streams", Err: err,
		}
	}
	links := r.object.leadFields(columns)
	if len(links) == 0 {
		return cannot("Marketo does not say which field links this one to leads", nil)
	}
	r.link, r.leadField = links[0], "id"
	i := slices.IndexFunc(r.object.Relationships, func(link relationship) bool { return link.toLead() && link.Field == r.link })
	if i >= 0 && r.object.Relationships[i].RelatedTo.Field != "" && !strings.EqualFold(r.object.Relationships[i].RelatedTo.Field, "id") {
		to := r.object.Relationships[i].RelatedTo.Field
		all, err := r.leadFieldList(ctx, w)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(all, func(f field) bool {
			return strings.EqualFold(f.Name, to) || strings.EqualFold(f.DisplayName, to) || (f.Name == "email" && sources.IsEmailField(to))
		})
		if at < 0 {
			return cannot(fmt.Sprintf("leads have no field %.80q to look its records up by", to), nil)
		}
		r.leadField = all[at].Name
	}
	err := r.object.lookup(r.link, r.object.keyColumns()).probe(ctx, r.client, w)
	if refused(err) {
		return cannot(whatOf(err), err)
	}
	return err
}

func (r *customRecords) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	if slices.Contains(task.Parts, byLead) {
		return r.readByLead(ctx, task)
	}
	layout := csvLayout{columns: task.Plan.Columns, partial: true}
	outcome, _, err := r.exportWindow(ctx, task, r.object.export(), order{Fields: namesOf(layout.columns), Filter: filter{UpdatedAt: spanOf(task.Window)}}, layout)
	return outcome, r.noteChangeFilter(ctx, missingObjectFilterMemory, err)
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
	scan := keyScan{fields: []string{r.leadField}, see: func(values []string) error { return queue.add(ctx, values[0]) }}
	outcome, leads, err := r.exportWindow(ctx, task, leadExport, order{Fields: scan.fields, Filter: filter{CreatedAt: spanOf(task.Window)}}, scan.layout())
	if err == nil && leads == 0 {
		err = r.noteNoLeads(ctx, task.Window)
	}
	err = cmp.Or(err, scan.err)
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
	if r.Clock.Now().Sub(r.revised) < deletionsEvery {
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
	err = warnIfRefused(task.Watcher, err, "deleted records are not noticed")
	if err == nil {
		r.revised = r.Clock.Now()
	}
	return err
}

func (r *customRecords) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	task := exportTask(req)
	if slices.Contains(task.Parts, byLead) {
		return nil, fmt.Errorf("without the updatedAt filter, a custom object %w", sources.ErrUncountable)
	}
	return counter{
		client: r.client, export: r.object.export(), task: task, locating: req.Locate, key: r.object.key(), people: r.object.leadFields(task.Plan.Columns),
		filter: func(window span.Range) filter { return filter{UpdatedAt: spanOf(window)} },
	}.count(ctx)
}

// export is the kind that a pass makes now.
func (r *customRecords) export() export {
	if r.lacksFilter() {
		return leadExport
	}
	return r.object.export()
}

func (r *customRecords) price(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	tariff, err := r.priceWindows(r.export())(ctx, q)
	const objectLists = 2 // They come before the pass.
	tariff.Once.Calls += objectLists + int(q.StoredRows+valuesPerLookup-1)/valuesPerLookup
	if r.lacksFilter() {
		tariff.Read.Calls, tariff.AtLeast = tariff.Read.Calls+1, true
	}
	return tariff, err
}

func (r *customRecords) abandon(ctx context.Context, w sources.Watcher, position json.RawMessage) error {
	return r.client.abandon(r.export())(ctx, w, position)
}
