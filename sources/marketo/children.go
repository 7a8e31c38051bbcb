package marketo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// child declares a list that is asked for once per parent. Its path has %d for
// the parent's id, and its key starts with the field for that id.
type child struct {
	list
	of list
	// inTurn, if set, picks the parents that are not read ahead.
	inTurn func(id int64) bool
}

func (ch child) stream(a *account) sources.Stream {
	client := a.client
	stream := ch.declare()
	stream.Estimate = estimatePerParent(client, ch.of)
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		return sources.Outcome{}, ch.walk(ctx, client, task, stream.Columns, func(ctx context.Context, rows *jsonrow.Decoder, id int64, workspace string, turn *paging.Turn) error {
			_, err := ch.under(id, workspace).read(ctx, client, task.Watcher, rows, turn)
			return err
		})
	}
	return stream
}

// walk has each parent's children read, and sweeps.
func (ch child) walk(ctx context.Context, c *api.Client, task sources.Task, columns []row.Column, readOne func(ctx context.Context, rows *jsonrow.Decoder, id int64, workspace string, turn *paging.Turn) error) error {
	w, rows, spaces := task.Watcher, jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns}), workspaces{}
	children := paging.Children[int64]{
		Gate: c.Gate(), Rows: rows.Rows, Column: ch.key[0], InTurn: ch.inTurn,
		Parents: func(ctx context.Context) ([]int64, error) {
			parents, err := ch.of.parents(ctx, c, w)
			spaces.note(parents)
			return idsOf(parents), err
		},
		ReadOne: func(ctx context.Context, id int64, turn *paging.Turn) (bool, error) {
			err := readOne(ctx, rows, id, spaces[id], turn)
			if api.NothingFound(err) {
				return false, nil
			}
			return true, err
		},
		Warn: func(unread []string) {
			w.Log().Warn(fmt.Sprintf("Marketo found nothing for %d of the %s that it lists, such as %s; their stored rows are left as they are", len(unread), ch.of.name, unread[0]))
		},
	}
	return keepIfNotFound(w, children.Read(ctx, task))
}

// under is one parent's list.
func (ch child) under(id int64, workspace string) list {
	one := ch.list
	one.Path, one.MayBeGone = fmt.Sprintf(ch.Path, id), true
	one.amend = func(rows *jsonrow.Decoder, _ []byte) error {
		if workspace != "" {
			if err := rows.SetText(bulk.WorkspaceField, []byte(workspace)); err != nil {
				return err
			}
		}
		return rows.SetInt(ch.key[0], id)
	}
	return one
}

func programTokens(programs list) child {
	tokens := assetList("program_tokens", "folder/%d/tokens.json", "One row per token of a program.").keyedBy("programId", "name")
	tokens.Query = url.Values{"folderType": {"Program"}}
	// The tokens come wrapped in one object for the program.
	tokens.pages = func(ctx context.Context, c *api.Client, w sources.Watcher, r api.Request, use func([]json.RawMessage) error) error {
		page, err := api.FetchPage[struct{ Tokens []json.RawMessage }](ctx, c, w, r)
		for i := 0; err == nil && i < len(page.Result); i++ {
			err = use(page.Result[i].Tokens)
		}
		return err
	}
	return child{list: tokens, of: programs}
}

// estimatePerParent is the Estimate of a stream that takes at least a call for each row of a list.
func estimatePerParent(c *api.Client, of list) func(context.Context, sources.EstimateRequest) (sources.Estimate, error) {
	return func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		parents, err := of.parents(ctx, c, q.Watcher)
		return sources.Estimate{Read: listingCost(len(parents)).Plus(len(parents), sources.Cost{Calls: 1}), AtLeast: true}, keepIfNotFound(q.Watcher, err)
	}
}
