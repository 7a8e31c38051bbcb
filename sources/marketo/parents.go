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

// workspaceField is copied from a parent to its children, so that they are withheld with it when a role loses that workspace.
const workspaceField = "workspace"

// workspaces has each parent's workspace by its id.
type workspaces map[int64]string

func (w workspaces) note(parents []parent) {
	for _, p := range parents {
		w[p.id] = p.workspace
	}
}

// parents returns the rows of two reads of the list, in order of id and each once,
// so that one short reply leaves nothing unread.
func (l list) parents(ctx context.Context, c *client, w sources.Watcher) ([]parent, error) {
	byID := map[int64]parent{}
	for range 2 {
		err := l.pages(ctx, c, w, l.request, func(objects []json.RawMessage) error {
			for _, object := range objects {
				if id, known := jsonrow.Int(object, "id"); known {
					name, _ := jsonrow.Text(object, "name")
					text, _ := jsonrow.Text(object, "createdAt")
					created, _ := row.ParseTime([]byte(text))
					workspace, _ := jsonrow.Text(object, workspaceField)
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
