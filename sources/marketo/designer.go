package marketo

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
)

const (
	designerPageSize = 50
	// defaultWorkspace is the id of the one that every account has.
	defaultWorkspace = "1"
)

// designed declares a kind of asset of the new email designer. Its lists leave out the content, so each asset takes a call.
type designed struct {
	name, path, doc string
	// access is the permission that it takes beside readAssets and "Access Design Studio".
	access string
}

var (
	designerEmails    = designed{"designer_emails", "email", "One row per email of the new designer, with its content.", "Access Email"}
	designerTemplates = designed{"designer_email_templates", "emailtemplate", "One row per email template of the new designer, with its content.", "Access Email Template"}
	designerFragments = designed{"designer_fragments", "fragment", "One row per fragment of the new designer, with its content.", "Access Snippet"}
)

func (d designed) request(last string) api.Request {
	return api.Request{
		Path: "/rest/asset/v2/" + d.path + "/" + url.PathEscape(last), Permission: api.ReadAssets + ", Access Design Studio, " + d.access,
		ConfirmEmpty: true, MayBeGone: true, Prepare: func(r *http.Request) { r.Header.Set("x-app-type", "marketo") },
	}
}

func (d designed) page(workspace string, index int) api.Request {
	return d.request("filter").With("workspaceId", workspace).With("includeArchived", "true").
		With("pageSize", strconv.Itoa(designerPageSize)).With("pageIndex", strconv.Itoa(index))
}

func (d designed) stream(a *account) sources.Stream {
	client := a.client
	columns := jsonrow.Schema(schemas, "designer_assets")
	return a.optional.wrap(sources.Stream{
		Name: d.name, Doc: d.doc, Kind: sources.Snapshot, Columns: columns, Key: []string{"id"}, Entity: true, Daily: true, Partition: "workspaceId", Needs: []string{api.ReadAssets},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			spaces, _, err := workspaceIDs(ctx, client, w)
			if err == nil {
				_, err = fetchDesignerPage(ctx, client, w, d.page(spaces[0], 0))
			}
			return sources.Plan{}, api.UnlessNothingFound(err)
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			return sources.Outcome{}, d.read(ctx, client, task, jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns}))
		},
		Estimate: func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
			assets, calls, err := d.list(ctx, client, q.Watcher)
			rows := int64(len(assets))
			return sources.Estimate{Read: listingCost(0).Plus(calls+len(assets), sources.Cost{Calls: 1}), Rows: &rows}, err
		},
	})
}

func (d designed) read(ctx context.Context, c *api.Client, task sources.Task, rows *jsonrow.Decoder) error {
	w, workspaceOf := task.Watcher, map[string]string{}
	return paging.Children[string]{
		Gate: c.Gate(), Rows: rows.Rows, Column: "id",
		Parents: func(ctx context.Context) ([]string, error) {
			listed, _, err := d.list(ctx, c, w)
			maps.Copy(workspaceOf, listed)
			return slices.Sorted(maps.Keys(listed)), err
		},
		ReadOne: func(ctx context.Context, id string, turn *paging.Turn) (bool, error) {
			asset, err := fetchAsset[record](ctx, c, w, d.request(id))
			if api.NothingFound(err) || api.HasCode(err, api.CodeNotFound) || (err == nil && asset == nil) {
				return false, nil
			} else if err != nil {
				return false, err
			}
			asset["workspaceId"], _ = json.Marshal(workspaceOf[id])
			size := 0
			for _, value := range asset {
				size += len(value)
			}
			return true, turn.Do(size, func() error { return asset.write(ctx, rows) })
		},
		Warn: func(unread []string) {
			w.Log().Warn(fmt.Sprintf("Marketo found nothing for %d of the assets that it lists, such as %s; their stored rows are left as they are", len(unread), unread[0]))
		},
	}.Read(ctx, task)
}

// list returns each asset's workspace by its id. It reads twice, so that one short reply leaves nothing out.
func (d designed) list(ctx context.Context, c *api.Client, w sources.Watcher) (workspaceOf map[string]string, calls int, err error) {
	spaces, guessed, err := workspaceIDs(ctx, c, w)
	workspaceOf = map[string]string{}
	for _, workspace := range slices.Concat(spaces, spaces) {
		if err != nil {
			break
		}
		var pages int
		pages, err = d.listIn(ctx, c, w, workspace, func(id string) { workspaceOf[id] = workspace })
		calls += pages
	}
	if guessed && err == nil {
		w.Log().Warn("Marketo's folders do not tell the ids of the workspaces, so only the default one's assets are read")
	}
	return workspaceOf, calls, err
}

// designerPage has a result that the guide shows as an array, and the reference as an object with items.
type designerPage struct {
	Items      []record
	TotalItems int
}

func (p *designerPage) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &p.Items) == nil {
		return nil
	}
	type members designerPage
	return json.Unmarshal(data, (*members)(p))
}

// listIn ends on an empty page past the total, which counts the A/B variants that are not sent.
func (d designed) listIn(ctx context.Context, c *api.Client, w sources.Watcher, workspace string, see func(id string)) (pages int, err error) {
	// A server that counts pages from 1 sends the first twice.
	const mostRepeats = 2
	seen, total := map[string]bool{}, 0
	for repeats := 0; repeats <= mostRepeats; pages++ {
		page, err := fetchDesignerPage(ctx, c, w, d.page(workspace, pages))
		if err != nil && !api.NothingFound(err) {
			return pages, err
		}
		total = max(total, page.TotalItems)
		if len(page.Items) == 0 && pages*designerPageSize >= total {
			return pages + 1, nil
		}
		before := len(seen)
		for _, item := range page.Items {
			if id := item.text("id"); id != "" {
				seen[id] = true
				see(id)
			}
		}
		if len(page.Items) > 0 && len(seen) == before {
			repeats++
		}
	}
	// A server may answer past the end with its last page.
	if total > 0 && len(seen) >= total {
		return pages, nil
	}
	return pages, api.Stuck(d.request("filter"))
}

func fetchDesignerPage(ctx context.Context, c *api.Client, w sources.Watcher, r api.Request) (page designerPage, err error) {
	err = c.Do(ctx, w, r, func(reply *gate.Reply) error {
		body, err := api.DecodeAs[designerPage](c, reply, r)
		page = body.Result
		return err
	})
	return page, err
}

// workspaceIDs takes them from the top folders, since the API's own list of workspaces needs the right to manage users.
func workspaceIDs(ctx context.Context, c *api.Client, w sources.Watcher) (ids []string, guessed bool, err error) {
	top := folders()
	for i := 0; err == nil && i < 2; i++ {
		err = top.pages(ctx, c, w, top.With("maxDepth", "2"), func(objects []json.RawMessage) error {
			for _, object := range objects {
				if id, known := jsonrow.Int(object, "accessZoneId"); known && id > 0 {
					ids = append(ids, strconv.FormatInt(id, 10))
				}
			}
			return nil
		})
	}
	if api.NothingFound(err) || (err == nil && ids == nil) {
		return []string{defaultWorkspace}, true, nil
	}
	slices.Sort(ids)
	return slices.Compact(ids), false, err
}
