package pendo

import (
	"context"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// list declares a stream that is read whole, because a deletion shows only as absence.
type list struct {
	name, doc string
	// The rows come from a GET of path or, if there is none, an aggregation of source.
	path, source string
	// perApp rows belong to one app each.
	perApp bool
	views  []sources.View
}

func (l list) stream(c *client) sources.Stream {
	columns := jsonrow.Schema(schemas, l.name)
	return sources.Stream{
		Name: l.name, Doc: l.doc, Kind: sources.Snapshot, Columns: columns, Key: []string{"id"}, TimeColumn: "lastUpdatedAt", Entity: true,
		Prepare: func(context.Context, sources.Watcher) (sources.Plan, error) { return sources.Plan{Views: l.views}, nil },
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			var apps []string
			if l.perApp {
				apps = c.apps
			}
			rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns})
			err := l.each(ctx, c, task.Watcher, func(object []byte) error {
				if inOtherApp(object, apps) {
					return nil
				}
				return rows.Row(ctx, object)
			})
			if err != nil {
				return sources.Outcome{}, err
			}
			return sources.Outcome{}, rows.Sweep(ctx, sources.Scope{Only: withinApps(apps)})
		},
	}
}

func (l list) each(ctx context.Context, c *client, w sources.Watcher, use func(object []byte) error) (err error) {
	if l.path != "" {
		return c.eachListed(ctx, w, l.path, use)
	}
	pages := byID{source: l.source, id: "id", params: inApps(c.apps), limit: c.pageLimit}
	for after := ""; ; {
		if after, err = pages.page(ctx, c, w, after, use); after == "" {
			return err
		}
	}
}
