package marketo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

var leadExport = export{path: "/bulk/v1/leads/export", permission: readLeads}

// leads is the stream of leads.
type leads struct {
	*client
	declared []row.Column
}

// fieldsToExport adds the fields that a read from before a change of `lead_fields` vouches for.
func fieldsToExport(task sources.Task) []row.Column {
	columns, all := task.Plan.Columns, task.Plan.Offered
	for _, part := range task.Parts {
		_, name, piece := strings.Cut(part, "/")
		if !piece {
			return all
		}
		if i := slices.IndexFunc(all, func(c row.Column) bool { return c.Name == name }); i >= 0 && !slices.Contains(columns, all[i]) {
			columns = append(slices.Clip(columns), all[i])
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
		Prepare:   l.prepare, Read: l.read, Count: l.count, Estimate: l.price, Abandon: c.abandon(leadExport), Needs: []string{readLeads},
	}
}

func (l *leads) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	all, selected, err := l.describeLeads(ctx, w)
	if err != nil {
		return sources.Plan{}, err
	}
	if err := l.retryChangeFilter(ctx, w, missingFilterMemory, leadExport, "id"); err != nil {
		return sources.Plan{}, err
	}
	plan, mode := l.exportPlan(), byChange
	plan.Columns, plan.Offered, plan.Windows.Lookback = selected, all, l.attributionWindow
	switch {
	case l.lacksChangeFilter(missingFilterMemory):
		mode, plan.Windows.Lookback, plan.Windows.ReadAllAgain = byCreation, 0, true
		plan.Note = "This account cannot filter leads by updatedAt (code 1035), so catching changes means reading all leads again: on every sync, and daily in the app"
	case l.allLeads:
		plan.Parts.Remainder, plan.Windows.FromIsOldest = olderLeads, true
	}
	plan.Parts.Names = []string{mode}
	if l.leadFields != nil {
		plan.Parts.Names, plan.Selection = nil, selection("lead_fields", l.leadFields)
		for _, name := range slices.Sorted(slices.Values(namesOf(selected))) {
			plan.Parts.Names = append(plan.Parts.Names, mode+"/"+name)
		}
	}
	if mode == byCreation || l.allLeads {
		plan.Windows.From, err = l.firstLeadTime(ctx, w)
	}
	return plan, err
}

func (c *client) leadFieldList(ctx context.Context, w sources.Watcher) (fields []field, err error) {
	type described struct {
		field
		Rest struct{ Name string } `json:"rest"`
	}
	list, err := fetchTwice[described](ctx, c, w, request{path: "/rest/v1/leads/describe.json", permission: readLeads})
	for _, d := range list {
		d.Name = d.Rest.Name
		if d.Name != "" {
			fields = append(fields, d.field)
		}
	}
	if err == nil && len(fields) == 0 {
		err = &problem.Problem{What: "Marketo describes no lead fields", Next: "retry later"}
	}
	return fields, err
}

// describeLeads runs on every pass, because one unknown field fails a whole export.
func (l *leads) describeLeads(ctx context.Context, w sources.Watcher) (all, selected []row.Column, err error) {
	fields, err := l.leadFieldList(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := choose("lead_fields", l.leadFields, fields, func(f field) []string { return []string{f.Name, f.DisplayName} })
	if err != nil {
		return nil, nil, err
	}
	if err := rememberLabels(ctx, l.Memory, fields); err != nil {
		return nil, nil, err
	}
	id := []field{{Name: "id"}}
	all = columnsOf(slices.Concat(id, fields), l.declared)
	always := slices.DeleteFunc(fields, func(f field) bool { return f.Name != "createdAt" && f.Name != "updatedAt" })
	return all, columnsOf(slices.Concat(id, chosen, always), l.declared), nil
}

// labelsMemory has each lead field's display name, by which activities name it. The model lead_history reads it.
const labelsMemory = "lead_field_labels"

func rememberLabels(ctx context.Context, memory sources.Memory, fields []field) error {
	labels := map[string]string{}
	for _, f := range fields {
		labels[f.Name] = f.DisplayName
	}
	if maps.Equal(labels, sources.Recall[map[string]string](memory, labelsMemory, nil)) {
		return nil
	}
	return sources.Remember(ctx, memory, labelsMemory, labels)
}

func leadFilter(task sources.Task, window span.Range) filter {
	if task.Windowed.InRemainder(window) || slices.ContainsFunc(task.Parts, func(part string) bool { return strings.HasPrefix(part+"/", byCreation+"/") }) {
		return filter{CreatedAt: spanOf(window)}
	}
	return filter{UpdatedAt: spanOf(window)}
}

func (l *leads) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	w := &leadWindow{client: l.client, task: task, columns: fieldsToExport(task), filter: leadFilter(task, task.Window)}
	outcome, err := w.read(ctx)
	if w.filter.UpdatedAt != nil {
		err = l.noteChangeFilter(ctx, missingFilterMemory, err)
	}
	if hasCode(err, codeInvalidData) {
		if now, _, describeErr := l.describeLeads(ctx, task.Watcher); describeErr == nil && !slices.Equal(now, task.Plan.Offered) {
			return outcome, fmt.Errorf("%w: the lead fields have changed", sources.ErrPlanOutdated)
		}
	}
	return outcome, err
}

// price adds the lookups, going by how many leads the account seems to have.
func (l *leads) price(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	tariff, err := l.priceWindows(leadExport)(ctx, q)
	byID := q.Remainder
	if q.Plan.Windows.ReadAllAgain {
		byID = q.Due
	}
	if err != nil || len(byID)+len(q.Refill) == 0 {
		return tariff, err
	}
	sample, err := l.sampleLeads(ctx, q.Watcher)
	count := sample.createdIn(byID)
	if len(q.Refill) > 0 || q.Plan.Windows.ReadAllAgain {
		count = max(count, q.StoredRows)
	}
	tariff.OnceBytes, tariff.AtLeast = sample.createdIn(q.Remainder)*bytesPerLeadKey, true
	tariff.Once.Calls += int((count + valuesPerLookup - 1) / valuesPerLookup)
	return tariff, err
}

func (l *leads) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	task := exportTask(req)
	return counter{
		client: l.client, export: leadExport, task: task, locating: req.Locate, key: "id", people: []string{"id"},
		filter: func(window span.Range) filter { return leadFilter(task, window) },
		excuse: func(ctx context.Context, ids []string) ([]string, error) { return l.notForgotten(ctx, task, ids) },
	}.count(ctx)
}

// notForgotten leaves out the leads whose email is a forgotten person's. Asking for these few spares exporting every email.
func (l *leads) notForgotten(ctx context.Context, task sources.Task, ids []string) ([]string, error) {
	type lead struct {
		ID    int64
		Email string
	}
	forgotten := map[string]bool{}
	for some := range slices.Chunk(ids, tokenPageSize) {
		err := eachTokenPage(ctx, l.client, task.Watcher, leadLookup(some, []string{"id", "email"}), func(found []lead) error {
			for _, f := range found {
				forgotten[strconv.FormatInt(f.ID, 10)] = f.Email != "" && task.Forgotten("email", f.Email)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return forgotten[id] }), nil
}
