package marketo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// child declares a list that is asked for once per parent. Its path has %d for
// the parent's id, and its key starts with the field for that id.
type child struct {
	list
	of list
}

func (ch child) stream(c *client) sources.Stream {
	stream := ch.declare()
	stream.Estimate = c.pricePerParent(ch.of)
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		return sources.Outcome{}, ch.walk(ctx, c, task, stream.Columns, func(ctx context.Context, rows *jsonrow.Decoder, id int64, workspace string) error {
			_, err := ch.under(id, workspace).read(ctx, c, task.Watcher, rows)
			return err
		})
	}
	return stream
}

// walk has each parent's children read, and sweeps.
func (ch child) walk(ctx context.Context, c *client, task sources.Task, columns []row.Column, readOne func(ctx context.Context, rows *jsonrow.Decoder, id int64, workspace string) error) error {
	w, rows, spaces := task.Watcher, jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns}), workspaces{}
	children := paging.Children[int64]{
		Rows: rows.Rows, Column: ch.key[0],
		Parents: func(ctx context.Context) ([]int64, error) {
			parents, err := ch.of.parents(ctx, c, w)
			spaces.note(parents)
			return idsOf(parents), err
		},
		ReadOne: func(ctx context.Context, id int64) (bool, error) {
			err := readOne(ctx, rows, id, spaces[id])
			if nothingFound(err) {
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
	one.path, one.mayBeGone = fmt.Sprintf(ch.path, id), true
	one.amend = func(rows *jsonrow.Decoder, _ []byte) error {
		if workspace != "" {
			if err := rows.SetText(workspaceField, []byte(workspace)); err != nil {
				return err
			}
		}
		return rows.SetInt(ch.key[0], id)
	}
	return one
}

func programTokens(programs list) child {
	tokens := assetList("program_tokens", "folder/%d/tokens.json", "One row per token of a program.").keyedBy("programId", "name")
	tokens.query = url.Values{"folderType": {"Program"}}
	// The tokens come wrapped in one object for the program.
	tokens.pages = func(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
		page, err := fetchPage[struct{ Tokens []json.RawMessage }](ctx, c, w, r)
		for i := 0; err == nil && i < len(page.Result); i++ {
			err = use(page.Result[i].Tokens)
		}
		return err
	}
	return child{list: tokens, of: programs}
}
