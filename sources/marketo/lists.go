package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"

	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

// pager passes on every row of a list endpoint, page by page.
type pager func(context.Context, *api.Client, sources.Watcher, api.Request, func([]json.RawMessage) error) error

// list declares a stream that is one list endpoint, read whole because only that reveals deletions.
type list struct {
	name, doc string
	api.Request
	pages pager
	// key is id, unless it is set.
	key []string
	// amend sets what the key needs and the row lacks.
	amend func(rows *jsonrow.Decoder, object []byte) error
}

func restList(name, path, permission, doc string) list {
	return list{name: name, doc: doc, Request: api.Request{Path: "/rest/v1/" + path, Permission: permission, ConfirmEmpty: true}, pages: api.EachTokenPage[json.RawMessage]}
}

func assetList(name, path, doc string) list {
	return list{name: name, doc: doc, Request: api.Request{Path: "/rest/asset/v1/" + path, Permission: api.ReadAssets, ConfirmEmpty: true}, pages: api.EachOffsetPage}
}

func (l list) keyedBy(key ...string) list {
	l.key = key
	return l
}

func (l list) unpaged() list {
	l.pages = func(ctx context.Context, c *api.Client, w sources.Watcher, r api.Request, use func([]json.RawMessage) error) error {
		page, err := api.FetchPage[json.RawMessage](ctx, c, w, r)
		if err != nil {
			return err
		}
		return use(page.Result)
	}
	return l
}

func (l list) stream(a *account) sources.Stream {
	client := a.client
	stream := l.declare()
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: stream.Columns})
		count, err := l.read(ctx, client, task.Watcher, rows, nil)
		if err == nil {
			err = rows.Sweep(ctx, row.Scope{})
		} else if count == 0 {
			err = keepIfNotFound(task.Watcher, err)
		}
		return sources.Outcome{}, err
	}
	return stream
}

// keepIfNotFound ends a read whose list is not found. An account without such assets may answer so, and so may an outage.
func keepIfNotFound(w sources.Watcher, err error) error {
	if !api.NothingFound(err) {
		return err
	}
	return api.WarnIfFailed(w, err, "either there are none or they cannot be read now, so the stored rows are left as they are")
}

func (l list) declare() sources.Stream {
	stream := sources.Stream{Name: l.name, Doc: l.doc, Kind: sources.Snapshot, Columns: jsonrow.Schema(schemas, l.name), Key: l.key, Entity: true}
	stream.Needs = []string{l.Permission}
	if l.key == nil {
		stream.Key = []string{"id"}
	}
	stream.TimeColumn, stream.Joins = "updatedAt", append([]string{"programId"}, stream.Key[1:]...)
	for _, column := range stream.Columns {
		if column.Name == "workspace" || column.Name == "workspaceName" {
			stream.Partition = column.Name
		}
	}
	return stream
}

func (l list) read(ctx context.Context, c *api.Client, w sources.Watcher, rows *jsonrow.Decoder, turn *paging.Turn) (count int, err error) {
	// A draft may share its id with the approved asset, which is the one in use.
	approved := map[int64]bool{}
	write := turn.Each(func(object []byte) error {
		err := rows.Object(object)
		if err == nil && l.amend != nil {
			err = l.amend(rows, object)
		}
		if err != nil {
			return err
		}
		return rows.EndRow(ctx)
	})
	err = l.pages(ctx, c, w, l.Request, func(objects []json.RawMessage) error {
		count += len(objects)
		for _, object := range objects {
			id, _ := jsonrow.Int(object, "id")
			switch state, _ := jsonrow.Text(object, "status"); {
			case state == "approved":
				approved[id] = true
			case state == "draft" && approved[id]:
				continue
			}
			if err := write(object); err != nil {
				return err
			}
		}
		return turn.AwaitRoom(ctx)
	})
	return count, err
}

// folders are told apart by id and type, because a program is a folder with ids of its own.
func folders() list {
	l := assetList("folders", "folders.json", "One row per folder, programs included.").keyedBy("id", "folderId.type")
	l.Query = url.Values{"maxDepth": {"100"}} // The default stops at the second level.
	l.amend = func(rows *jsonrow.Decoder, object []byte) error {
		kind, _ := jsonrow.Text(jsonrow.Member(object, "folderId"), "type")
		return rows.SetText("folderId.type", []byte(cmp.Or(kind, "Folder")))
	}
	return l
}
