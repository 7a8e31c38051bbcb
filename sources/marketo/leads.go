package marketo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// What a covered range of leads means depends on the filter that read it, so
// each way of reading is a part with coverage of its own. With `lead_fields` the parts
// are its pieces, such as updatedAt/email. The names are stored.
const (
	byChange   = "updatedAt"
	byCreation = "createdAt"
	// olderLeads are those created before the time from which changes are read.
	olderLeads = "all_leads"
)

// leads is the stream of leads.
type leads struct {
	client  *api.Client
	exports *bulk.Exporter
	fields  leadFields
	oldest  oldestLead
	changes changeFilter
	gone    *goneLeads

	allLeads          bool
	attributionWindow time.Duration
}

// fieldsToExport adds the fields that a read from before a change of `lead_fields` covers.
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

func leadsStream(a *account) sources.Stream {
	l := &leads{
		client: a.client, exports: a.exports, fields: newLeadFields(a), oldest: a.oldest, changes: newChangeFilter(a, missingFilterMemory),
		gone: newGoneLeads(a), allLeads: a.config.allLeads, attributionWindow: a.config.attributionWindow,
	}
	return sources.Stream{
		Name: "leads", Doc: "One row per person, with every field.", Kind: sources.Windowed, Columns: l.fields.declared,
		Key: []string{"id"}, TimeColumn: "updatedAt", Joins: []string{"email"}, Entity: true,
		DeletedBy: &sources.Tombstones{Stream: "deleted_leads", KeyColumn: "leadId", TimeColumn: "activityDate"},
		MergedBy:  &sources.Tombstones{Stream: mergedLeads.Name, KeyColumn: "leadId", TimeColumn: "activityDate", IntoColumn: "mergedInto"},
		Prepare:   l.prepare, Read: l.read, Revise: l.gone.revise, Count: l.count, Estimate: l.estimate, Abandon: a.exports.Abandon(bulk.Leads), Needs: []string{api.ReadLeads},
	}
}

func (l *leads) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	all, selected, err := l.fields.describe(ctx, w)
	if err != nil {
		return sources.Plan{}, err
	}
	if err := l.changes.retry(ctx, w, bulk.Leads, "id"); err != nil {
		return sources.Plan{}, err
	}
	plan, mode := l.exports.Plan(), byChange
	plan.Columns, plan.Offered, plan.Windows.Lookback = selected, all, l.attributionWindow
	switch {
	case l.changes.lacking():
		mode, plan.Windows.Lookback, plan.Windows.ReadAllAgain = byCreation, 0, true
		plan.Note = "This account cannot filter leads by updatedAt (code 1035), so catching changes means reading all leads again: on every sync, and daily in the app"
	case l.allLeads:
		plan.Parts.Remainder, plan.Windows.FromIsOldest = olderLeads, true
	}
	plan.Parts.Names = []string{mode}
	if l.fields.typed != nil {
		plan.Parts.Names, plan.Selection = nil, selection("lead_fields", l.fields.typed)
		for _, name := range slices.Sorted(slices.Values(row.NamesOf(selected))) {
			plan.Parts.Names = append(plan.Parts.Names, mode+"/"+name)
		}
	}
	if mode == byCreation || l.allLeads {
		plan.Windows.From, err = l.oldest.firstLeadTime(ctx, w)
	}
	return plan, err
}

func leadFilter(task sources.Task, window span.Range) bulk.Filter {
	if task.Windowed.InRemainder(window) || slices.ContainsFunc(task.Parts, func(part string) bool { return strings.HasPrefix(part+"/", byCreation+"/") }) {
		return bulk.Filter{CreatedAt: bulk.PeriodOf(window)}
	}
	return bulk.Filter{UpdatedAt: bulk.PeriodOf(window)}
}

func (l *leads) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	w := &leadWindow{client: l.client, exports: l.exports, oldest: l.oldest, task: task, columns: fieldsToExport(task), filter: leadFilter(task, task.Window)}
	outcome, err := w.read(ctx)
	if w.filter.UpdatedAt != nil {
		err = l.changes.note(ctx, err)
	}
	if api.HasCode(err, api.CodeInvalidData) {
		if now, _, describeErr := l.fields.describe(ctx, task.Watcher); describeErr == nil && !slices.Equal(now, task.Plan.Offered) {
			return outcome, fmt.Errorf("%w: the lead fields have changed", sources.ErrPlanOutdated)
		}
	}
	return outcome, err
}

// estimate adds the lookups, going by how many leads the account seems to have.
func (l *leads) estimate(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	estimate, err := l.exports.EstimateWindows(bulk.Leads)(ctx, q)
	if err != nil {
		return estimate, err
	}
	gone, err := l.gone.cost(ctx, q)
	estimate.Once = estimate.Once.Plus(1, gone)
	byID := q.Remainder
	if q.Plan.Windows.ReadAllAgain {
		byID = q.Due
	}
	if err != nil || len(byID)+len(q.Refill) == 0 {
		return estimate, err
	}
	sample, err := sampleLeads(ctx, l.client, q.Watcher)
	count := sample.createdIn(byID)
	if len(q.Refill) > 0 || q.Plan.Windows.ReadAllAgain {
		count = max(count, q.StoredRows)
	}
	estimate.OnceBytes, estimate.AtLeast = sample.createdIn(q.Remainder)*bytesPerLeadKey, true
	estimate.Once.Calls += int((count + valuesPerLookup - 1) / valuesPerLookup)
	return estimate, err
}

func (l *leads) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	task := exportTask(req)
	return counter{
		client: l.client, exports: l.exports, kind: bulk.Leads, task: task, locating: req.Locate, key: "id", people: []string{"id"},
		filter: func(window span.Range) bulk.Filter { return leadFilter(task, window) },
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
	for some := range slices.Chunk(ids, api.TokenPageSize) {
		err := api.EachTokenPage(ctx, l.client, task.Watcher, leadLookup(some, []string{"id", "email"}), func(found []lead) error {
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
