package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// pager passes on every row of a list endpoint, page by page.
type pager func(context.Context, *client, sources.Watcher, request, func([]json.RawMessage) error) error

// list declares a stream that is one list endpoint, read whole because only that reveals deletions.
type list struct {
	name, doc string
	request
	pages pager
	// key is id, unless it is set.
	key []string
	// amend sets what the key needs and the row lacks.
	amend func(rows *jsonrow.Decoder, object []byte) error
}

func restList(name, path, permission, doc string) list {
	return list{name: name, doc: doc, request: request{path: "/rest/v1/" + path, permission: permission}, pages: eachTokenPage[json.RawMessage]}
}

func assetList(name, path, doc string) list {
	return list{name: name, doc: doc, request: request{path: "/rest/asset/v1/" + path, permission: readAssets}, pages: eachOffsetPage}
}

func (l list) keyedBy(key ...string) list {
	l.key = key
	return l
}

func (l list) unpaged() list {
	l.pages = onePage
	return l
}

func (l list) stream(c *client) sources.Stream {
	stream := l.declare()
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: stream.Columns})
		if err := l.read(ctx, c, task.Watcher, rows); err != nil {
			return sources.Outcome{}, err
		}
		return sources.Outcome{}, rows.Sweep(ctx, sources.Scope{})
	}
	return stream
}

func (l list) declare() sources.Stream {
	stream := sources.Stream{Name: l.name, Doc: l.doc, Kind: sources.Snapshot, Columns: jsonrow.Schema(schemas, l.name), Key: l.key, Entity: true}
	if stream.Needs = []string{l.permission}; l.key == nil {
		stream.Key = []string{"id"}
	}
	stream.TimeColumn, stream.Joins = "updatedAt", append([]string{"programId"}, stream.Key[1:]...)
	return stream
}

func (l list) read(ctx context.Context, c *client, w sources.Watcher, rows *jsonrow.Decoder) error {
	// A draft may share its id with the approved asset, which is the one in use.
	approved := map[int64]bool{}
	return l.pages(ctx, c, w, l.request, func(objects []json.RawMessage) error {
		for _, object := range objects {
			id, _ := jsonrow.Int(object, "id")
			switch state, _ := jsonrow.Text(object, "status"); {
			case state == "approved":
				approved[id] = true
			case state == "draft" && approved[id]:
				continue
			}
			err := rows.Object(object)
			if err == nil && l.amend != nil {
				err = l.amend(rows, object)
			}
			if err == nil {
				err = rows.EndRow(ctx)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// folders are told apart by id and type, because a program is a folder with ids of its own.
func folders() list {
	l := assetList("folders", "folders.json", "One row per folder, programs included.").keyedBy("id", "folderId.type")
	l.query = url.Values{"maxDepth": {"100"}} // The default stops at the second level.
	l.amend = func(rows *jsonrow.Decoder, object []byte) error {
		kind, _ := jsonrow.Text(jsonrow.Member(object, "folderId"), "type")
		return rows.SetText("folderId.type", []byte(cmp.Or(kind, "Folder")))
	}
	return l
}

// parent is all that a child stream keeps of its parent.
type parent struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// parents returns the list's rows in order of id, each once.
func (l list) parents(ctx context.Context, c *client, w sources.Watcher) (all []parent, err error) {
	err = l.pages(ctx, c, w, l.request, func(objects []json.RawMessage) error {
		for _, object := range objects {
			if id, known := jsonrow.Int(object, "id"); known {
				name, _ := jsonrow.Text(object, "name")
				all = append(all, parent{id, name})
			}
		}
		return nil
	})
	slices.SortFunc(all, func(a, b parent) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b parent) bool { return a.ID == b.ID }), err
}
