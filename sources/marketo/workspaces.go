package marketo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
)

// workspace has an id of 0 if Marketo does not tell it.
type workspace struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

func (a workspace) is(b workspace) bool {
	return (a.ID != 0 && a.ID == b.ID) || (a.Name != "" && a.Name == b.Name)
}

func (a workspace) isDefault() bool { return strconv.FormatInt(a.ID, 10) == defaultWorkspace }

func workspaceNames(all []workspace) string {
	names := make([]string, len(all))
	for i, one := range all {
		names[i] = cmp.Or(one.Name, fmt.Sprint("id ", one.ID))
	}
	return fmt.Sprintf("%.200s", strings.Join(names, ", "))
}

// checkWorkspaces looks for signs that the role sees only some. Exports bring the leads of all, and no other call does.
func checkWorkspaces(ctx context.Context, c *api.Client, w sources.Watcher, sample keySampler) sources.Finding {
	const missed = "deletions and merges of leads there are missed, and so are programs and assets"
	partial := func(sign string) sources.Finding {
		return sources.Finding{Subject: "workspaces", Warning: true, Detail: fmt.Sprintf("%s: %s; give the API user's role every workspace in Admin > Users & Roles", sign, missed)}
	}
	seen, all := seenWorkspaces(ctx, c, w), allWorkspaces(ctx, c, w)
	hidden := slices.DeleteFunc(slices.Clone(all), func(one workspace) bool { return slices.ContainsFunc(seen, one.is) })
	only := "the role sees only some workspaces (" + workspaceNames(seen) + "), and not "
	switch {
	case len(seen) > 0 && len(hidden) > 0:
		return partial(only + workspaceNames(hidden))
	case len(seen) > 0 && len(all) == 0 && !slices.ContainsFunc(seen, func(one workspace) bool { return one.ID == 0 || one.isDefault() }):
		return partial(only + "the default one")
	}
	// A role may see a workspace's assets, and not its leads.
	if unseen, asked := unseenLeads(ctx, c, w, sample); unseen > 0 {
		return partial(fmt.Sprintf("Marketo does not show %d of %d leads from the file, so unless they were deleted since the last sync, the role sees only some workspaces", unseen, asked))
	}
	found := sources.Finding{Subject: "workspaces"}
	switch {
	case len(seen) == 0:
		found.Detail = "Marketo does not tell which the role sees; if it lacks one, " + missed
	case len(all) == 0:
		found.Detail = "the role sees " + workspaceNames(seen) + "; Marketo does not tell it whether there are others"
	default:
		found.Detail = "the role sees them all: " + workspaceNames(seen)
	}
	return found
}

// seenWorkspaces are those of the top folders. It gives none if those cannot be read.
func seenWorkspaces(ctx context.Context, c *api.Client, w sources.Watcher) (seen []workspace) {
	top := folders()
	r := top.With("maxDepth", "2")
	r.Unbudgeted, r.MayBeGone = true, true
	err := top.pages(ctx, c, w, r, func(objects []json.RawMessage) error {
		for _, object := range objects {
			var one workspace
			one.ID, _ = jsonrow.Int(object, "accessZoneId")
			one.Name, _ = jsonrow.Text(object, bulk.WorkspaceField)
			if one != (workspace{}) && !slices.ContainsFunc(seen, one.is) {
				seen = append(seen, one)
			}
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return seen
}

// allWorkspaces gives none unless the role may manage users, which few do. Its reply is a bare array.
func allWorkspaces(ctx context.Context, c *api.Client, w sources.Watcher) (all []workspace) {
	r := api.Request{Path: "/userservice/management/v1/users/workspaces.json", Unbudgeted: true, Attempts: 1}
	_ = c.Do(ctx, w, r, func(reply *gate.Reply) error {
		if reply.StatusCode != http.StatusOK || reply.DecodeJSON(&all) != nil {
			all = nil
		}
		return nil
	})
	return all
}

// unseenLeads looks up a sample of the exported leads, a missing one twice. It asks about none if the lookup fails.
func unseenLeads(ctx context.Context, c *api.Client, w sources.Watcher, sample keySampler) (unseen, asked int) {
	if sample == nil {
		return 0, 0
	}
	ids := sample("leads", valuesPerLookup)
	asked = len(ids)
	for try := 0; try < 2 && len(ids) > 0; try++ {
		query := url.Values{"filterType": {"id"}, "filterValues": {strings.Join(ids, ",")}, "fields": {"id"}}
		err := api.EachTokenPage(ctx, c, w, api.Request{Path: "/rest/v1/leads.json", Query: query, Unbudgeted: true}, func(found []record) error {
			for _, lead := range found {
				id := lead.text("id")
				ids = slices.DeleteFunc(ids, func(wanted string) bool { return wanted == id })
			}
			return nil
		})
		if err != nil {
			return 0, 0
		}
	}
	return len(ids), asked
}
