package marketo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

var activityTypesRequest = api.Request{Path: "/rest/v1/activities/types.json", Permission: api.ReadActivities}

const (
	// deleteLeadType is listed, but bulk export refuses it.
	deleteLeadType = 37
	// keptMonths is how long Marketo keeps activities of any type.
	keptMonths = 25
)

type activityType struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	Attributes []field `json:"attributes"`
}

// activities is the stream of activities.
type activities struct {
	client     *api.Client
	exports    *bulk.Exporter
	merges     mergeTracker
	leadFields leadFields
	// activityTypes are as the user typed them; nil is all.
	activityTypes []string
	activityFeed  bool
	columns       []row.Column
	// fieldsRefused means that exports must do with the default columns.
	fieldsRefused atomic.Bool
	// allTypes are the ids that the latest Prepare chose, which the feed must be told even if they are all.
	allTypes atomic.Pointer[[]int64]
	quiet    atomic.Pointer[quietFeeds]
}

func activitiesStream(from *account) sources.Stream {
	a := &activities{
		client: from.client, exports: from.exports, merges: from.merges, columns: jsonrow.Schema(schemas, "activities"),
		activityTypes: from.config.activityTypes, activityFeed: from.config.activityFeed, leadFields: newLeadFields(from),
	}
	return sources.Stream{
		Name: "activities", Doc: "One row per thing that a lead did or had done to it, of every type.", Kind: sources.Windowed, Columns: a.columns,
		Key: []string{"marketoGUID"}, TimeColumn: "activityDate", Joins: []string{"leadId", "activityTypeId"}, Echo: leadEcho(from.env.Memory),
		Prepare: a.prepare, Read: a.read, Count: a.count, Estimate: a.estimate, Abandon: a.exports.Abandon(bulk.Activities), Needs: []string{api.ReadActivities},
	}
}

func (a *activities) prepare(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	plan := a.exports.Plan()
	plan.Windows.Counting = lateActivities
	types, err := api.FetchTwice[activityType](ctx, a.client, w, activityTypesRequest)
	if err != nil {
		return plan, err
	}
	if len(a.leadFields.settings.Exclude) > 0 {
		if _, err := a.leadFields.learn(ctx, w); err != nil {
			return plan, fmt.Errorf("exclude_fields needs the names of lead fields, to keep them out of activities: %w", err)
		}
	}
	// In order of id, so that two types of one name keep their views' suffixes.
	slices.SortStableFunc(types, func(a, b activityType) int { return int(a.ID - b.ID) })
	chosen, err := choose("activity_types", a.activityTypes, types, func(t activityType) []string { return []string{t.Name, t.part()} })
	if err != nil {
		return plan, err
	}
	var names, shortLived, shortLivedNames []string
	var ids []int64
	for _, t := range chosen {
		if t.ID == deleteLeadType {
			continue
		}
		view := t.view()
		view.Emails = a.emails
		plan.Views, ids = append(plan.Views, view), append(ids, t.ID)
		if a.activityTypes != nil {
			plan.Parts.Names, names = append(plan.Parts.Names, t.part()), append(names, t.Name)
		}
		if t.shortLived() {
			shortLived, shortLivedNames = append(shortLived, t.part()), append(shortLivedNames, t.Name)
		}
	}
	a.allTypes.Store(&ids)
	a.quiet.Store(&quietFeeds{})
	if len(ids) > 0 {
		plan.Metered.Fallback = a.fallback(len(ids))
	}
	if plan.Parts.Names != nil {
		plan.Parts.Only = row.Match{Column: "activityTypeId", Values: typeIDs(plan.Parts.Names)}
	}
	plan.Selection = selection("activity_types", names)
	if shortLived != nil {
		plan.Parts.ShortLived = sources.ShortLived{What: strings.Join(shortLivedNames, ", "), Parts: shortLived, KeptFor: shortLife, All: len(shortLived) == len(plan.Parts.Names)}
	}
	if a.activityTypes != nil && len(plan.Parts.Names) < len(chosen) {
		plan.Note = "Marketo cannot export Delete Lead activities; the deleted_leads stream has them"
		if len(plan.Parts.Names) == 0 {
			return plan, &problem.Problem{What: plan.Note, Next: "name another type in activity_types"}
		}
	}
	return plan, nil
}

func (a *activities) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	now := a.client.Now()
	scan := &activityScan{expiry: now.Add(-shortLife).Truncate(time.Second)}
	for _, id := range task.Plan.Parts.ShortLived.Parts {
		if task.Window.From.Before(scan.expiry) && (task.Parts == nil || slices.Contains(task.Parts, id)) {
			scan.shortLived = append(scan.shortLived, id)
		}
	}
	outcome, rows, err := a.fetchWindow(ctx, task, scan)
	if err != nil {
		return outcome, err
	}
	// Some accounts keep more, so an old window is asked for, and is expired only if nothing came.
	if rows == 0 {
		outcome.KeptFrom = now.AddDate(0, -keptMonths, 0).Truncate(day)
	}
	if scan.shortLived != nil {
		outcome.ShortLivedFrom = scan.expiry
	}
	return outcome, a.merges.record(ctx, task, scan.merges)
}

// export names the fields, which is the only way to get actionResult. If Marketo refuses them or
// leaves out the attributes, it makes do with the default columns.
func (a *activities) export(ctx context.Context, task sources.Task, scan *activityScan) (sources.Outcome, int64, error) {
	o := bulk.Order{Filter: bulk.Filter{CreatedAt: bulk.PeriodOf(task.Window), ActivityTypeIDs: typeIDs(task.Parts)}}
	layout := bulk.Layout{Columns: a.columns, TimeField: "activityDate", End: a.exports.End, Scan: scan.start}
	var refusal error
	if !a.fieldsRefused.Load() {
		named, whole := o, layout
		named.Fields, whole.Needs = row.NamesOf(a.columns), "attributes"
		outcome, rows, err := a.exports.Window(ctx, task, bulk.Activities, named, whole)
		if !api.HasCode(err, api.BadRequestCodes...) && !errors.Is(err, bulk.ErrColumnMissing) {
			return outcome, rows, err
		}
		refusal, task.Position = err, nil
	}
	layout.Partial = true
	outcome, rows, err := a.exports.Window(ctx, task, bulk.Activities, o, layout)
	if err == nil && refusal != nil && !a.fieldsRefused.Swap(true) {
		err = api.WarnIfFailed(task.Watcher, refusal, "activities are exported without action_result")
	}
	return outcome, rows, err
}

func typeIDs(parts []string) (ids []int64) {
	for _, part := range parts {
		id, _ := strconv.ParseInt(part, 10, 64)
		ids = append(ids, id)
	}
	return ids
}

func (a *activities) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	task := exportTask(req)
	types := typeIDs(task.Parts)
	c := counter{
		client: a.client, exports: a.exports, kind: bulk.Activities, task: task, locating: req.Locate, key: "marketoGUID", people: []string{"leadId"}, date: "activityDate",
		filter: func(window span.Range) bulk.Filter {
			return bulk.Filter{CreatedAt: bulk.PeriodOf(window), ActivityTypeIDs: types}
		},
	}
	if types != nil {
		c.only = row.Match{Column: "activityTypeId", Values: types}
	}
	return c.count(ctx)
}

func (t activityType) view() sources.View {
	return sources.View{
		Name:   "activities " + t.Name,
		Keep:   []string{"marketoGUID", "leadId", "activityDate", "activityTypeId", "campaignId", "primaryAttributeValueId", "primaryAttributeValue", "actionResult"},
		JSON:   "attributes",
		Fields: columnsOf(t.Attributes, nil),
		Only:   row.Match{Column: "activityTypeId", Values: []int64{t.ID}},
	}
}
