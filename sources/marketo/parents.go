package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// parent is all that is kept of a row that decides what else is read.
type parent struct {
	id        int64
	name      string
	created   time.Time
	workspace string
	// program is the name of the one that holds it, if any.
	program string
}

// workspaces has each parent's workspace by its id.
type workspaces map[int64]string

func (w workspaces) note(parents []parent) {
	for _, p := range parents {
		w[p.id] = p.workspace
	}
}

// parents returns the rows of two reads of the list, in order of id and each once,
// so that one short reply leaves nothing unread.
func (l list) parents(ctx context.Context, c *api.Client, w sources.Watcher) ([]parent, error) {
	byID := map[int64]parent{}
	for range 2 {
		err := l.pages(ctx, c, w, l.Request, func(objects []json.RawMessage) error {
			for _, object := range objects {
				if id, known := jsonrow.Int(object, "id"); known {
					name, _ := jsonrow.Text(object, "name")
					text, _ := jsonrow.Text(object, "createdAt")
					created, _ := row.ParseTime([]byte(text))
					workspace, _ := jsonrow.Text(object, bulk.WorkspaceField)
					workspaceName, _ := jsonrow.Text(object, "workspaceName")
					program, _ := jsonrow.Text(object, "programName")
					byID[id] = parent{id, name, created, cmp.Or(workspace, workspaceName), program}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b parent) int { return cmp.Compare(a.id, b.id) }), nil
}

func idsOf(parents []parent) (ids []int64) {
	for _, p := range parents {
		ids = append(ids, p.id)
	}
	return ids
}

// listingCost is that of list.parents, which reads its list twice.
func listingCost(parents int) sources.Cost {
	return sources.Cost{Calls: 2 * (parents/api.OffsetPageSize + 1)}
}
