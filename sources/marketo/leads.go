package marketo

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

var leadExport = export{path: "/bulk/v1/leads/export", permission: readLeads}

// leads is the stream of leads, with the fields of its current pass.
type leads struct {
	*client
	declared []sources.Column
	columns  atomic.Pointer[[]sources.Column]
}

func (c *client) leads() sources.Stream {
	l := &leads{client: c, declared: jsonrow.Schema(schemas, "leads")}
	return sources.Stream{
		Name: "leads", Doc: "One row per person, with every field.", Kind: sources.Windowed, Columns: l.declared,
		Key: []string{"id"}, TimeColumn: "updatedAt", Joins: []string{"email"}, Entity: true,
		DeletedBy: &sources.Tombstones{Stream: "deleted_leads", KeyColumn: "leadId", TimeColumn: "activityDate"},
		Prepare:   l.prepare, Read: l.read, Abandon: c.abandon(leadExport), Needs: []string{readLeads},
	}
}

func (l *leads) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	columns, err := l.describeLeads(ctx, w)
	if err != nil {
		return sources.Plan{}, err
	}
	l.columns.Store(&columns)
	plan := l.exportPlan()
	plan.Columns, plan.Lookback, plan.Parts = columns, l.attributionWindow, []string{byChange}
	switch {
	case l.lacksChangeFilter():
		plan.Parts, plan.Lookback, plan.ReadAllAgain = []string{byCreation}, 0, true
		plan.Note = "This account cannot filter leads by updatedAt (code 1035), so catching changes means exporting all leads again: on every sync, and daily in the app"
	case l.allLeads:
		plan.Parts = []string{byCreationThenChange}
	default:
		return plan, nil
	}
	plan.From, err = l.firstLeadTime(ctx, w)
	return plan, err
}

// describeLeads runs on every pass, because one unknown field fails a whole export.
func (l *leads) describeLeads(ctx context.Context, w sources.Watcher) ([]sources.Column, error) {
	type described struct {
		field
		Rest struct{ Name string } `json:"rest"`
	}
	page, err := fetch[described](ctx, l.client, w, request{path: "/rest/v1/leads/describe.json", permission: readLeads})
	if err != nil {
		return nil, err
	}
	var fields []field
	for _, d := range page.Result {
		if d.Name = d.Rest.Name; d.Name != "" {
			fields = append(fields, d.field)
		}
	}
	chosen, err := choose("lead_fields", l.leadFields, fields, func(f field) []string { return []string{f.Name, f.DisplayName} })
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, &sources.Problem{What: "Marketo describes no lead fields", Next: "retry later"}
	}
	always := slices.DeleteFunc(fields, func(f field) bool { return f.Name != "createdAt" && f.Name != "updatedAt" })
	return columnsOf(slices.Concat([]field{{Name: "id"}}, chosen, always), l.declared), nil
}

func (l *leads) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	columns := *l.columns.Load()
	o := order{Fields: namesOf(columns), Filter: filter{UpdatedAt: spanOf(task.Window)}}
	if slices.Contains(task.Parts, byCreation) || (slices.Contains(task.Parts, byCreationThenChange) && task.Lane == sources.Backfill) {
		o.Filter = filter{CreatedAt: spanOf(task.Window)}
	}
	outcome, _, err := l.exportWindow(ctx, task, leadExport, o, csvLayout{columns: columns, partial: true})
	switch {
	case hasCode(err, codeUnsupportedFilter) && o.Filter.UpdatedAt != nil:
		return outcome, l.noteMissingFilter(ctx)
	case hasCode(err, codeInvalidData):
		if now, describeErr := l.describeLeads(ctx, task.Watcher); describeErr == nil && !slices.Equal(now, columns) {
			return outcome, fmt.Errorf("%w: the lead fields have changed", sources.ErrPlanOutdated)
		}
	}
	return outcome, err
}
