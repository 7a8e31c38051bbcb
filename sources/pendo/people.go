package pendo

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/sources"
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
}

func (p people) stream(c *client) sources.Stream {
	declared := jsonrow.Schema(schemas, p.kind+"s")
	var columns atomic.Pointer[[]sources.Column]
	return sources.Stream{
		Name: p.kind + "s", Doc: p.doc, Kind: sources.Cursor, Columns: declared, Entity: true,
		Key: []string{p.kind + "Id"}, TimeColumn: "metadata.auto.lastupdated", Joins: []string{"metadata.auto.accountid", "metadata.agent.email"},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			fields, err := c.metadataSchema(ctx, w, p.kind)
			var plan sources.Plan
			for _, f := range fields {
				plan.Columns = append(plan.Columns, f.column())
			}
			// Of two columns with one name, the decoder heeds the last.
			columns.Store(new(slices.Concat(plan.Columns, declared)))
			return plan, err
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: *columns.Load(), Flatten: "metadata"})
			return sources.Outcome{}, p.read(ctx, c, task, rows)
		},
	}
}

// scope says how the settings narrow the stream; the selection is "" if they do not.
func (p people) scope(c *client) (params *sourceParams, selection string) {
	switch {
	case p.kind == "account":
		return inApps(c.apps), strings.Join(c.apps, ",")
	case c.anonymous:
		return nil, ""
	default:
		return &sourceParams{Identified: true}, identifiedOnly
	}
}

func (p people) read(ctx context.Context, c *client, task sources.Task, rows *jsonrow.Decoder) error {
	at, err := sources.Resume(task, peoplePosition{})
	if err != nil {
		return err
	}
	params, selection := p.scope(c)
	if at.Selection != selection {
		at = peoplePosition{Selection: selection}
	}
	if at.Began.IsZero() {
		at.Began = task.Window.To
	}
	pages := byID{source: p.kind + "s", id: p.kind + "Id", params: params, limit: c.pageLimit}
	if !at.Previous.IsZero() {
		// From the previous read's start: a row may have changed after that read had passed it.
		pages.changedSince = at.Previous.Add(-c.Lag)
	}
	for {
		if at.After, err = pages.page(ctx, c, task.Watcher, at.After, func(object []byte) error { return rows.Row(ctx, object) }); err != nil {
			return err
		}
		if at.After == "" {
			break
		}
		if err := rows.Checkpoint(ctx, at); err != nil {
			return err
		}
	}
	if at.Previous.IsZero() && selection == "" {
		if err := rows.Sweep(ctx, sources.Scope{}); err != nil {
			return err
		}
	}
	return rows.Checkpoint(ctx, peoplePosition{Selection: selection, Previous: at.Began})
}
