package pendo

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

const anonymousPrefix = "_PENDO_T_"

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
	// Outside is how many stored rows the last whole read left alone, as those of a wider selection.
	Outside int64 `json:"outside,omitempty"`
}

// movesWithVisits matches the times that Pendo moves at every visit, for all apps and for each.
var movesWithVisits = regexp.MustCompile(`^metadata\.auto(_[^.]+)?\.last(visit|updated)$`)

func (p people) stream(c *client) sources.Stream {
	declared := jsonrow.Schema(schemas, p.kind+"s")
	// justRead tells the count of a pass from that of a verification, which no read precedes.
	var justRead atomic.Bool
	return sources.Stream{
		Name: p.kind + "s", Doc: p.doc, Kind: sources.Cursor, Columns: declared, Entity: true, Volatile: movesWithVisits.MatchString,
		Key: []string{p.kind + "Id"}, TimeColumn: "metadata.auto.lastupdated", Joins: []string{"metadata.auto.accountid", "metadata.agent.email"},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			justRead.Store(false)
			// Without a schema, times would be stored as numbers.
			fields, err := paging.Confirm(func() ([]metadataField, error) { return c.metadataSchema(ctx, w, p.kind) },
				func(fields []metadataField, err error) bool { return err == nil && len(fields) == 0 })
			plan := sources.Plan{Selection: c.selection(p.kind == "visitor")}
			for _, f := range fields {
				plan.Columns = append(plan.Columns, f.column())
			}
			if err != nil {
				return plan, err
			}
			return plan, c.checkSpelling(ctx, w, p.kind, fields)
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			// Of two columns with one name, the decoder heeds the last.
			rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: slices.Concat(task.Plan.Columns, declared), Flatten: "metadata"})
			justRead.Store(true)
			return sources.Outcome{}, p.read(ctx, c, task, rows)
		},
		Estimate: func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
			return p.estimate(ctx, c, q)
		},
		Count: func(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
			return p.count(ctx, c, req, justRead.Load())
		},
	}
}

// scope says how the settings narrow the stream; the selection is "" if they do not.
func (p people) scope(c *client) (params *sourceParams, selection string) {
	identified := p.kind == "visitor" && !c.anonymous
	selection = strings.Join(c.apps, ",")
	if identified {
		selection = identifiedOnly + selection
	}
	return inApps(c.apps, identified), selection
}

func (p people) read(ctx context.Context, c *client, task sources.Task, rows *jsonrow.Decoder) error {
	at, err := sources.Resume(task.Position, peoplePosition{})
	if err != nil {
		return err
	}
	_, selection := p.scope(c)
	if p.kind == "visitor" && len(task.Position) > 0 && !at.AppsNamed {
		if at, err = upgrade(ctx, c, task.Watcher, at, selection); err != nil {
			return err
		}
	}
	if at.Selection != selection {
		at = peoplePosition{Selection: selection}
	}
	at.AppsNamed = true
	// Those whom an interrupted read had passed may have changed since, so finishing it is not enough.
	if !at.Began.IsZero() && at.Began.Before(task.Window.To) {
		if at, err = p.readOn(ctx, c, task, rows, at); err != nil {
			return err
		}
	}
	_, err = p.readOn(ctx, c, task, rows, at)
	return err
}

// readOn completes one read from a position, and returns the position that it saved.
func (p people) readOn(ctx context.Context, c *client, task sources.Task, rows *jsonrow.Decoder, at peoplePosition) (done peoplePosition, err error) {
	params, selection := p.scope(c)
	if at.Began.IsZero() {
		at.Began = task.Window.To
	}
	pages := byID{source: p.kind + "s", id: p.kind + "Id", params: params, limit: c.pageLimit}
	if !at.Previous.IsZero() {
		// From the previous read's start: a row may have changed after that read had passed it.
		pages.changedSince = at.Previous.Add(-c.Lag)
	}
	delivered := at.After != ""
	err = pages.each(ctx, c, task.Watcher, at.After, func(object []byte) error {
		delivered = true
		return rows.Row(ctx, object)
	}, func(next string) error {
		at.After = next
		if next == "" {
			return nil
		}
		return rows.Checkpoint(ctx, at)
	})
	if err != nil {
		return done, err
	}
	switch {
	case !at.Previous.IsZero():
	case selection == "":
		err = rows.Sweep(ctx, row.Scope{})
	case delivered:
		at.Outside, err = p.sweepSelection(ctx, c, task.Watcher, pages, rows)
	}
	if err != nil {
		return done, err
	}
	done = peoplePosition{Selection: selection, Previous: at.Began, AppsNamed: true, Outside: at.Outside}
	return done, rows.Checkpoint(ctx, done)
}

// sweepSelection takes for deleted only those whom no wider selection has either, and counts the others.
func (p people) sweepSelection(ctx context.Context, c *client, w sources.Watcher, pages byID, rows *jsonrow.Decoder) (outside int64, err error) {
	err = rows.Sweep(ctx, row.Scope{Parent: pages.id, Again: func(ctx context.Context, doubted []string) ([]string, error) {
		absent := map[string]bool{}
		var spared []string
		for _, id := range doubted {
			if pages.params.Identified && strings.HasPrefix(id, anonymousPrefix) {
				spared = append(spared, id)
			} else {
				absent[id] = true
			}
		}
		if len(absent) > 0 {
			err := pages.each(ctx, c, w, "", func(object []byte) error {
				delete(absent, idOf(object, pages.id))
				return rows.Row(ctx, object)
			}, nil)
			if err != nil {
				return nil, err
			}
		}
		elsewhere, err := p.inOtherApps(ctx, c, w, absent)
		if err != nil {
			return nil, err
		}
		outside = int64(len(spared) + len(elsewhere))
		return append(spared, elsewhere...), rows.Flush(ctx)
	}})
	return outside, err
}

// inOtherApps returns those of the absent that exist outside app_ids, or that Pendo will not say of.
func (p people) inOtherApps(ctx context.Context, c *client, w sources.Watcher, absent map[string]bool) ([]string, error) {
	if len(c.apps) == 0 {
		return nil, nil
	}
	field, found := p.kind+"Id", map[string]bool{}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(absent)), mostIDsInFilter) {
		q := query{source: p.kind + "s", params: inApps(nil, false), filter: anyOf(field, ids), doubtEmpty: true}
		_, err := c.aggregate(ctx, w, q, receiver{row: func(object []byte) error {
			if id := idOf(object, field); absent[id] {
				found[id] = true
			}
			return nil
		}})
		if declined(err) {
			w.Log().Warn(fmt.Sprintf("cannot tell deleted %s from those of other apps, so none is removed", q.source), "error", problem.WhatOf(err))
			return slices.Sorted(maps.Keys(absent)), nil
		} else if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

// idOf is an id as text, even if it came as a number.
func idOf(object []byte, field string) string {
	if text, isText := jsonrow.Text(object, field); isText {
		return text
	}
	return literalOf(object, field)
}

func metadataGroup(object []byte, group string) []byte {
	return jsonrow.Member(jsonrow.Member(object, "metadata"), group)
}

// lastUpdated is zero for a visitor or account that does not say.
func lastUpdated(object []byte) time.Time {
	if ms, dated := jsonrow.Int(metadataGroup(object, "auto"), "lastupdated"); dated {
		return time.UnixMilli(ms)
	}
	return time.Time{}
}
