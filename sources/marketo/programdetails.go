package marketo

import (
	"context"
	"encoding/json"

	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

// programDetail declares a list that only a program's own record has, as one of its members.
type programDetail struct {
	list
	of list
	// rows makes the stream's rows of that record.
	rows func(programRecord) []record
}

type programRecord struct{ Costs, Tags []record }

func programCosts(programs list) programDetail {
	costs := assetList("program_costs", "program/%d.json", "One row per period cost of a program.").keyedBy("programId", "number")
	// A cost has no id, and two may be alike.
	return programDetail{list: costs, of: programs, rows: func(p programRecord) (rows []record) {
		for _, cost := range p.Costs {
			if cost != nil {
				cost["number"], _ = json.Marshal(len(rows) + 1)
				rows = append(rows, cost)
			}
		}
		return rows
	}}
}

func programTags(programs list) programDetail {
	tags := assetList("program_tags", "program/%d.json", "One row per tag of a program.").keyedBy("programId", "tagType", "tagValue")
	return programDetail{list: tags, of: programs, rows: func(p programRecord) (rows []record) {
		for _, tag := range p.Tags {
			if tag.text("tagValue") != "" {
				rows = append(rows, tag)
			}
		}
		return rows
	}}
}

func (d programDetail) stream(a *account) sources.Stream {
	d.pages = func(ctx context.Context, c *api.Client, w sources.Watcher, r api.Request, use func([]json.RawMessage) error) error {
		program, err := fetchAsset[programRecord](ctx, c, w, r)
		if err != nil {
			return err
		}
		var objects []json.RawMessage
		for _, row := range d.rows(program) {
			object, err := json.Marshal(row)
			if err != nil {
				return err
			}
			objects = append(objects, object)
		}
		return use(objects)
	}
	stream := child{list: d.list, of: d.of}.stream(a)
	c := a.client
	stream.Daily = true
	stream.Prepare = func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
		some, err := api.Fetch[struct{ ID int64 }](ctx, c, w, d.of.With("maxReturn", "1"))
		if err == nil && len(some.Result) > 0 {
			_, err = api.Fetch[json.RawMessage](ctx, c, w, child{list: d.list}.under(some.Result[0].ID, "").Request)
		}
		return sources.Plan{}, api.UnlessNothingFound(err)
	}
	return a.optional.wrap(stream)
}

// fetchAsset reads one asset by its id. Marketo answers for one that is gone with an error or with no result.
func fetchAsset[Asset any](ctx context.Context, c *api.Client, w sources.Watcher, r api.Request) (asset Asset, err error) {
	page, err := api.FetchPage[Asset](ctx, c, w, r)
	if err != nil {
		return asset, err
	} else if len(page.Result) == 0 {
		return asset, &api.Error{Code: api.CodeNoAssets, Message: "no result"}
	}
	return page.Result[0], nil
}
