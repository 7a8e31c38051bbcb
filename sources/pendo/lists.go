package pendo

import (
	"context"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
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
	plan, partition, apps := sources.Plan{Views: l.views}, "", []string(nil)
	if l.perApp {
		plan.Selection, partition, apps = c.selection(false), appField, c.apps
	}
	return sources.Stream{
		Name: l.name, Doc: l.doc, Kind: sources.Snapshot, Columns: columns, Key: []string{"id"}, TimeColumn: "lastUpdatedAt", Entity: true, Partition: partition,
		Prepare: func(context.Context, sources.Watcher) (sources.Plan, error) { return plan, nil },
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns})
			err := l.each(ctx, c, task.Watcher, apps, func(object []byte) error {
				if inOtherApp(object, apps) {
					return nil
				}
				return rows.Row(ctx, object)
			})
			if err == nil {
				err = rows.Sweep(ctx, row.Scope{Only: withinApps(apps)})
			}
			return sources.Outcome{}, err
		},
	}
}

func (l list) each(ctx context.Context, c *client, w sources.Watcher, apps []string, use func(object []byte) error) error {
	if t := c.tags[l.name]; t != nil {
		return t.share(ctx, w, use)
	}
	if l.path != "" {
		return c.eachListed(ctx, w, l.path, receiver{row: use}, false)
	}
	pages := byID{source: l.source, id: "id", params: inApps(apps, false), limit: c.pageLimit}
	return pages.each(ctx, c, w, "", use, nil)
}
