package pendo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
)

// people declares the stream of visitors or of accounts.
type people struct{ kind, doc string }

type peoplePosition struct {
	// Selection is the settings that the rest holds for.
	Selection string `json:"selection"`
	// Previous is when the last complete read began, and Began when the unfinished one did.
	Previous time.Time `json:"previous,omitzero"`
	Began    time.Time `json:"began,omitzero"`
	After    string    `json:"after,omitempty"`
	// AppsNamed is missing from format 1, whose queries of visitors named no app.
	AppsNamed bool `json:"apps_named,omitempty"`
}

func (p people) stream(c *client) sources.Stream {
	declared := jsonrow.Schema(schemas, p.kind+"s")
	return sources.Stream{
		Name: p.kind + "s", Doc: p.doc, Kind: sources.Cursor, Columns: declared, Entity: true,
		Key: []string{p.kind + "Id"}, TimeColumn: "metadata.auto.lastupdated", Joins: []string{"metadata.auto.accountid", "metadata.agent.email"},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			// Without a schema, times would be stored as numbers.
			fields, err := paging.Confirm(func() ([]metadataField, error) { return c.metadataSchema(ctx, w, p.kind) },
				func(fields []metadataField, err error) bool { return err == nil && len(fields) == 0 })
			plan := sources.Plan{Selection: c.selection(p.kind == "visitor")}
			for _, f := range fields {
				plan.Columns = append(plan.Columns, f.column())
			}
			return plan, err
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			// Of two columns with one name, the decoder heeds the last.
			rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: slices.Concat(task.Plan.Columns, declared), Flatten: "metadata"})
			return sources.Outcome{}, p.read(ctx, c, task, rows)
		},
	}
}

// scope says how the settings narrow the stream; the selection is "" if they do not.
func (p people) scope(c *client) (params *sourceParams, selection string) {
	identified := p.kind == "visitor" && !c.anonymous
	if selection = strings.Join(c.apps, ","); identified {
		selection = identifiedOnly + selection
	}
	return inApps(c.apps, identified), selection
}

func (p people) read(ctx context.Context, c *client, task sources.Task, rows *jsonrow.Decoder) error {
	at, err := sources.Resume(task, peoplePosition{})
	if err != nil {
		return err
	}
	params, selection := p.scope(c)
	if p.kind == "visitor" && len(task.Position) > 0 && !at.AppsNamed {
		if at, err = upgrade(ctx, c, task.Watcher, at, selection); err != nil {
			return err
		}
	}
	if at.Selection != selection {
		at = peoplePosition{Selection: selection}
	}
	at.AppsNamed = true
	if at.Began.IsZero() {
		at.Began = task.Window.To
	}
	pages := byID{source: p.kind + "s", id: p.kind + "Id", params: params, limit: c.pageLimit}
	if !at.Previous.IsZero() {
		// From the previous read's start: a row may have changed after that read had passed it.
		pages.changedSince = at.Previous.Add(-c.Lag)
	}
	err = pages.each(ctx, c, task.Watcher, at.After, func(object []byte) error { return rows.Row(ctx, object) }, func(next string) error {
		if at.After = next; next == "" {
			return nil
		}
		return rows.Checkpoint(ctx, at)
	})
	if err != nil {
		return err
	}
	if at.Previous.IsZero() && selection == "" {
		if err := rows.Sweep(ctx, sources.Scope{}); err != nil {
			return err
		}
	}
	return rows.Checkpoint(ctx, peoplePosition{Selection: selection, Previous: at.Began, AppsNamed: true})
}

// upgrade keeps a position of format 1, unless naming no app hid visitors that reading on would not bring.
func upgrade(ctx context.Context, c *client, w sources.Watcher, at peoplePosition, selection string) (peoplePosition, error) {
	identified := at.Selection == identifiedOnly
	if identified && c.anonymous {
		return peoplePosition{}, nil
	}
	q := query{source: "visitors", count: true, doubtEmpty: true, timeouts: timeoutsBeforeNarrowing}
	if !at.Previous.IsZero() {
		q.filter = fmt.Sprintf("metadata.auto.lastupdated < %d", at.Previous.Add(-c.Lag).UnixMilli())
	}
	var counts [2]int64
	var err error
	for i, params := range []*sourceParams{{Identified: identified}, inApps(nil, identified)} {
		if q.params = params; err == nil {
			_, err = c.aggregate(ctx, w, q, receiver{row: func(object []byte) error {
				counts[i], _ = jsonrow.Int(object, "count")
				return nil
			}})
		}
	}
	switch {
	case declined(err) || tooMuch(err):
		w.Log().Warn("cannot tell whether an earlier version missed the visitors of other apps; restart the backfill to be sure", "error", causeOf(err))
	case err != nil:
		return at, err
	case counts[1] > counts[0]:
		w.Log().Warn("an earlier version read the default app's visitors only, so all are read once more")
		return peoplePosition{}, nil
	}
	at.Selection = selection
	return at, nil
}
