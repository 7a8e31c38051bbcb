package marketo

import (
	"context"
	"slices"
	"strconv"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

var (
	activityExport       = export{path: "/bulk/v1/activities/export", permission: readActivities}
	activityTypesRequest = request{path: "/rest/v1/activities/types.json", permission: readActivityTypes}
)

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

func (c *client) activities() sources.Stream {
	columns := jsonrow.Schema(schemas, "activities")
	return sources.Stream{
		Name: "activities", Doc: "One row per thing that a lead did or had done to it, of every type.", Kind: sources.Windowed, Columns: columns,
		Key: []string{"marketoGUID"}, TimeColumn: "activityDate", Joins: []string{"leadId", "activityTypeId"},
		Prepare: c.prepareActivities, Abandon: c.abandon(activityExport), Needs: []string{readActivities, readActivityTypes},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			o := order{Filter: filter{CreatedAt: spanOf(task.Window)}}
			for _, part := range task.Parts {
				id, _ := strconv.ParseInt(part, 10, 64)
				o.Filter.ActivityTypeIDs = append(o.Filter.ActivityTypeIDs, id)
			}
			outcome, rows, err := c.exportWindow(ctx, task, activityExport, o, csvLayout{columns: columns, timeField: "activityDate", end: c.End})
			// Some accounts keep more, so an old window is asked for, and is expired only if empty.
			if rows == 0 {
				outcome.KeptFrom = c.gate.Now().AddDate(0, -keptMonths, 0).Truncate(day)
			}
			return outcome, err
		},
	}
}

func (c *client) prepareActivities(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
	plan := c.exportPlan()
	page, err := fetch[activityType](ctx, c, w, activityTypesRequest)
	if err != nil {
		return plan, err
	}
	// In order of id, so that two types of one name keep their views' suffixes.
	slices.SortStableFunc(page.Result, func(a, b activityType) int { return int(a.ID - b.ID) })
	chosen, err := choose("activity_types", c.activityTypes, page.Result, func(t activityType) []string {
		return []string{t.Name, strconv.FormatInt(t.ID, 10)}
	})
	if err != nil {
		return plan, err
	}
	for _, t := range chosen {
		if t.ID == deleteLeadType {
			continue
		}
		plan.Views = append(plan.Views, t.view())
		if c.activityTypes != nil {
			plan.Parts = append(plan.Parts, strconv.FormatInt(t.ID, 10))
		}
	}
	if c.activityTypes != nil && len(plan.Parts) < len(chosen) {
		plan.Note = "Marketo cannot export Delete Lead activities; the deleted_leads stream has them"
		if len(plan.Parts) == 0 {
			return plan, &sources.Problem{What: plan.Note, Next: "name another type in activity_types"}
		}
	}
	return plan, nil
}

func (t activityType) view() sources.View {
	return sources.View{
		Name:   "activities " + t.Name,
		Keep:   []string{"marketoGUID", "leadId", "activityDate", "activityTypeId", "campaignId", "primaryAttributeValueId", "primaryAttributeValue"},
		JSON:   "attributes",
		Fields: columnsOf(t.Attributes, nil),
		Only:   sources.Match{Column: "activityTypeId", Values: []int64{t.ID}},
	}
}
