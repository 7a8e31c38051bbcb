package marketo

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"tapdeck/sources"
)

type customObject struct {
	Name          string         `json:"name"`
	IDField       string         `json:"idField"`
	Relationships []relationship `json:"relationships"`
}

type relationship struct {
	Field     string                `json:"field"`
	RelatedTo struct{ Name string } `json:"relatedTo"`
}

func (r relationship) toLead() bool { return strings.EqualFold(r.RelatedTo.Name, "Lead") }

func (c *client) customObjects() sources.Stream {
	return sources.Stream{
		Name: "custom_*", Doc: "A table for each custom object that is linked to leads, such as custom_car_c.", Kind: sources.Windowed,
		Needs: []string{readCustomObjects},
		Discover: func(ctx context.Context, w sources.Watcher) (streams []sources.Stream, err error) {
			page, err := fetchList[customObject](ctx, c, w, request{path: "/rest/v1/customobjects.json", permission: readCustomObjects})
			taken := map[string]bool{}
			slices.SortFunc(page.Result, func(a, b customObject) int { return strings.Compare(a.Name, b.Name) })
			for _, o := range page.Result {
				if len(o.Relationships) > 0 && !slices.ContainsFunc(o.Relationships, relationship.toLead) {
					w.Log().Info(fmt.Sprintf("custom object %s is not linked to leads, so Marketo cannot export it", o.Name))
					continue
				}
				streams = append(streams, o.stream(c, sources.Claim(taken, "custom_"+sources.SnakeCase(o.Name))))
			}
			return streams, err
		},
	}
}

func (o customObject) stream(c *client, name string) sources.Stream {
	e := export{path: "/bulk/v1/customobjects/" + url.PathEscape(o.Name) + "/export", permission: readCustomObjects}
	key := sources.Column{Name: cmp.Or(o.IDField, "marketoGUID"), Type: sources.Text}
	stream := sources.Stream{
		Name: name, Doc: "One row per record of the custom object " + o.Name + ".", Kind: sources.Windowed,
		Columns: []sources.Column{key}, Key: []string{key.Name}, TimeColumn: "updatedAt", Entity: true, Abandon: c.abandon(e),
	}
	for _, r := range o.Relationships {
		stream.Joins = append(stream.Joins, r.Field)
	}
	var columns atomic.Pointer[[]sources.Column]
	stream.Prepare = func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
		fields, err := c.describe(ctx, w, request{path: "/rest/v1/customobjects/" + url.PathEscape(o.Name) + "/describe.json", permission: readCustomObjects})
		plan := c.exportPlan()
		plan.Columns = columnsOf(append([]field{{Name: key.Name}}, fields...), stream.Columns)
		columns.Store(&plan.Columns)
		return plan, err
	}
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		layout := csvLayout{columns: *columns.Load(), partial: true}
		outcome, _, err := c.exportWindow(ctx, task, e, order{Fields: namesOf(layout.columns), Filter: filter{UpdatedAt: spanOf(task.Window)}}, layout)
		if hasCode(err, codeUnsupportedFilter) {
			err = &sources.Problem{
				What: "this account lacks the updatedAt filter (code 1035), the only one that exports all of a custom object",
				Next: "ask Adobe to enable it, or remove this stream from streams",
				Err:  err,
			}
		}
		return outcome, err
	}
	return stream
}
