package marketo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

var leadExport = export{path: "/bulk/v1/leads/export", permission: readLeads}

// leads is the stream of leads, with the fields of its current pass.
type leads struct {
	*client
	declared []sources.Column
	fields   atomic.Pointer[leadFields]
}

// leadFields are the fields that the account has, and those of them that the config selects.
type leadFields struct{ all, selected []sources.Column }

// toExport adds the fields that a read from before a change of `lead_fields` vouches for.
func (f *leadFields) toExport(parts []string) []sources.Column {
	columns := f.selected
	for _, part := range parts {
		_, name, piece := strings.Cut(part, "/")
		if !piece {
			return f.all
		}
		if i := slices.IndexFunc(f.all, func(c sources.Column) bool { return c.Name == name }); i >= 0 && !slices.Contains(columns, f.all[i]) {
			columns = append(slices.Clip(columns), f.all[i])
		}
	}
	return columns
}

func (c *client) leads() sources.Stream {
	l := &leads{client: c, declared: jsonrow.Schema(schemas, "leads")}
	return sources.Stream{
		Name: "leads", Doc: "One row per person, with every field.", Kind: sources.Windowed, Columns: l.declared,
		Key: []string{"id"}, TimeColumn: "updatedAt", Joins: []string{"email"}, Entity: true,
		DeletedBy: &sources.Tombstones{Stream: "deleted_leads", KeyColumn: "leadId", TimeColumn: "activityDate"},
		MergedBy:  &sources.Tombstones{Stream: mergedLeads.Name, KeyColumn: "leadId", TimeColumn: "activityDate", IntoColumn: "mergedInto"},
		Prepare:   l.prepare, Read: l.read, Abandon: c.abandon(leadExport), Needs: []string{readLeads},
	}
}

func (l *leads) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	fields, err := l.describeLeads(ctx, w)
	if err != nil {
		return sources.Plan{}, err
	}
	l.fields.Store(fields)
	plan, mode := l.exportPlan(), byChange
	plan.Columns, plan.Lookback = fields.selected, l.attributionWindow
	switch {
	case l.lacksChangeFilter():
		mode, plan.Lookback, plan.ReadAllAgain = byCreation, 0, true
		plan.Note = "This account cannot filter leads by updatedAt (code 1035), so catching changes means exporting all leads again: on every sync, and daily in the app"
	case l.allLeads:
		mode, plan.LanesDiffer = byCreationThenChange, true
	}
	if plan.Parts = []string{mode}; l.leadFields != nil {
		plan.Parts, plan.Selection = nil, selection("lead_fields", l.leadFields)
		for _, name := range slices.Sorted(slices.Values(namesOf(fields.selected))) {
			plan.Parts = append(plan.Parts, mode+"/"+name)
		}
	}
	if mode != byChange {
		plan.From, err = l.firstLeadTime(ctx, w)
	}
	return plan, err
}

// describeLeads runs on every pass, because one unknown field fails a whole export.
func (l *leads) describeLeads(ctx context.Context, w sources.Watcher) (*leadFields, error) {
	type described struct {
		field
		Rest struct{ Name string } `json:"rest"`
	}
	list, err := fetchTwice[described](ctx, l.client, w, request{path: "/rest/v1/leads/describe.json", permission: readLeads})
	if err != nil {
		return nil, err
	}
	var fields []field
	for _, d := range list {
		if d.Name = d.Rest.Name; d.Name != "" {
			fields = append(fields, d.field)
		}
	}
	if len(fields) == 0 {
		return nil, &sources.Problem{What: "Marketo describes no lead fields", Next: "retry later"}
	}
	chosen, err := choose("lead_fields", l.leadFields, fields, func(f field) []string { return []string{f.Name, f.DisplayName} })
	if err != nil {
		return nil, err
	}
	id := []field{{Name: "id"}}
	all := columnsOf(slices.Concat(id, fields), l.declared)
	always := slices.DeleteFunc(fields, func(f field) bool { return f.Name != "createdAt" && f.Name != "updatedAt" })
	return &leadFields{all: all, selected: columnsOf(slices.Concat(id, chosen, always), l.declared)}, nil
}

func (l *leads) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	fields := l.fields.Load()
	o := order{Fields: namesOf(fields.toExport(task.Parts)), Filter: filter{UpdatedAt: spanOf(task.Window)}}
	reads := func(mode string) bool {
		return slices.ContainsFunc(task.Parts, func(part string) bool { return part == mode || strings.HasPrefix(part, mode+"/") })
	}
	if reads(byCreation) || (reads(byCreationThenChange) && task.Lane == sources.Backfill) {
		o.Filter = filter{CreatedAt: spanOf(task.Window)}
	}
	outcome, _, err := l.exportWindow(ctx, task, leadExport, o, csvLayout{columns: fields.all, partial: true})
	switch {
	case hasCode(err, codeUnsupportedFilter) && o.Filter.UpdatedAt != nil:
		return outcome, l.noteMissingFilter(ctx)
	case hasCode(err, codeInvalidData):
		if now, describeErr := l.describeLeads(ctx, task.Watcher); describeErr == nil && !slices.Equal(now.all, fields.all) {
			return outcome, fmt.Errorf("%w: the lead fields have changed", sources.ErrPlanOutdated)
		}
	}
	return outcome, err
}
