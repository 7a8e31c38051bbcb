package marketo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// child declares a list that is asked for once per parent. Its path has %d for
// the parent's id, and its key starts with the field for that id.
type child struct {
	list
	of list
}

type childPosition struct {
	// After is the last parent that is done.
	After int64 `json:"after"`
}

func (ch child) stream(c *client) sources.Stream {
	stream := ch.declare()
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		return sources.Outcome{}, ch.readAll(ctx, c, task, jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: stream.Columns}))
	}
	return stream
}

func (ch child) readAll(ctx context.Context, c *client, task sources.Task, rows *jsonrow.Decoder) error {
	at, err := sources.Resume(task, childPosition{})
	if err != nil {
		return err
	}
	parents, err := ch.of.parents(ctx, c, task.Watcher)
	if err != nil {
		return err
	}
	for i, p := range parents {
		if task.Watcher.Progress(int64(i), int64(len(parents))); p.ID <= at.After {
			continue
		}
		one := ch.list
		one.path = fmt.Sprintf(ch.path, p.ID)
		one.amend = func(rows *jsonrow.Decoder, _ []byte) error { return rows.SetInt(ch.key[0], p.ID) }
		if err := one.read(ctx, c, task.Watcher, rows); err != nil {
			return err
		}
		if err := rows.Sweep(ctx, sources.Scope{Only: sources.Match{Column: ch.key[0], Values: []int64{p.ID}}}); err != nil {
			return err
		}
		if err := rows.Checkpoint(ctx, childPosition{After: p.ID}); err != nil {
			return err
		}
	}
	// What is left belongs to parents that are gone.
	return rows.Sweep(ctx, sources.Scope{})
}

func listMembers(lists list) child {
	members := restList("list_members", "lists/%d/leads.json", readLeads, "One row per lead on a static list.").keyedBy("listId", "id")
	members.query = url.Values{"fields": {"id"}}
	return child{list: members, of: lists}
}

func programTokens(programs list) child {
	tokens := assetList("program_tokens", "folder/%d/tokens.json", "One row per token of a program.").keyedBy("programId", "name")
	tokens.query = url.Values{"folderType": {"Program"}}
	// The tokens come wrapped in one object for the program.
	tokens.pages = func(ctx context.Context, c *client, w sources.Watcher, r request, use func([]json.RawMessage) error) error {
		page, err := fetchList[struct{ Tokens []json.RawMessage }](ctx, c, w, r)
		for i := 0; err == nil && i < len(page.Result); i++ {
			err = use(page.Result[i].Tokens)
		}
		return err
	}
	return child{list: tokens, of: programs}
}
