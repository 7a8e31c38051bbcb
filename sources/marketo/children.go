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
	// NotFound are the parents for which Marketo found nothing.
	NotFound []int64 `json:"not_found,omitempty"`
}

func (ch child) stream(c *client) sources.Stream {
	stream := ch.declare()
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		r := childRead{child: ch, client: c, task: task, workspaces: workspaces{}, rows: jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: stream.Columns})}
		return sources.Outcome{}, leaveAlone(task.Watcher, r.readAll(ctx))
	}
	return stream
}

// childRead is one read of a child stream.
type childRead struct {
	child
	client     *client
	task       sources.Task
	rows       *jsonrow.Decoder
	workspaces workspaces
}

func (r childRead) readAll(ctx context.Context) error {
	at, err := sources.Resume(r.task, childPosition{})
	if err != nil {
		return err
	}
	parents, err := r.of.parents(ctx, r.client, r.task.Watcher)
	if err != nil {
		return err
	}
	r.workspaces.note(parents)
	for i, p := range parents {
		if r.task.Watcher.Progress(int64(i), int64(len(parents))); p.id <= at.After {
			continue
		}
		if err := r.readOne(ctx, p.id, &at.NotFound); err != nil {
			return err
		}
		at.After = p.id
		if err := r.rows.Checkpoint(ctx, at); err != nil {
			return err
		}
	}
	unread, err := r.stillListed(ctx, at.NotFound)
	if err != nil {
		return err
	}
	return r.rows.Sweep(ctx, sources.Scope{Parent: r.key[0], Except: unread, Again: r.readAgain})
}

func (r childRead) readOne(ctx context.Context, id int64, notFound *[]int64) error {
	one := r.list
	one.path, one.mayBeGone = fmt.Sprintf(r.path, id), true
	one.amend = func(rows *jsonrow.Decoder, _ []byte) error {
		if workspace := r.workspaces[id]; workspace != "" {
			if err := rows.SetText(workspaceField, []byte(workspace)); err != nil {
				return err
			}
		}
		return rows.SetInt(r.key[0], id)
	}
	_, err := one.read(ctx, r.client, r.task.Watcher, r.rows)
	if nothingFound(err) {
		*notFound = append(*notFound, id)
		return nil
	}
	return err
}

func (r childRead) readAgain(ctx context.Context, doubted []string) (unread []string, err error) {
	parents, err := r.of.parents(ctx, r.client, r.task.Watcher)
	if err != nil {
		return nil, err
	}
	r.workspaces.note(parents)
	var notFound []int64
	for _, id := range idsAmong(parents, doubted) {
		if err := r.readOne(ctx, id, &notFound); err != nil {
			return nil, err
		}
	}
	if unread, err = r.stillListed(ctx, notFound); err != nil {
		return nil, err
	}
	return unread, r.rows.Flush(ctx)
}

// stillListed returns the parents that exist though Marketo found nothing for them. The others have been deleted.
func (r childRead) stillListed(ctx context.Context, notFound []int64) ([]string, error) {
	if len(notFound) == 0 {
		return nil, nil
	}
	parents, err := r.of.parents(ctx, r.client, r.task.Watcher)
	unread := spellIDs(idsAmong(parents, spellIDs(notFound)))
	if err == nil && len(unread) > 0 {
		r.task.Watcher.Log().Warn(fmt.Sprintf("Marketo found nothing for %d of the %s that it lists, such as %s; their stored rows are left as they are", len(unread), r.of.name, unread[0]))
	}
	return unread, err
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
		page, err := fetchPage[struct{ Tokens []json.RawMessage }](ctx, c, w, r)
		for i := 0; err == nil && i < len(page.Result); i++ {
			err = use(page.Result[i].Tokens)
		}
		return err
	}
	return child{list: tokens, of: programs}
}
