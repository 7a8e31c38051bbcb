package marketo

import (
	"context"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// deletionsKept is how far back the feed goes.
const deletionsKept = 14 * day

var deletionFeed = request{path: "/rest/v1/activities/deletedleads.json"}

func (c *client) deletedLeads() sources.Stream {
	columns := jsonrow.Schema(schemas, "deleted_leads")
	return sources.Stream{
		Name: "deleted_leads", Doc: "One row per deleted lead. It sets _deleted_at in leads.", Kind: sources.Windowed, Columns: columns,
		Key: []string{"marketoGUID"}, TimeColumn: "activityDate", Joins: []string{"leadId"}, Needs: []string{readActivities},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			// The feed has no upper bound, so shorter windows would only read it again and again.
			const anyLength = 100 * 365 * day
			_, err := c.signIn(ctx, w)
			return sources.Plan{Lag: c.Lag, Windows: sources.Sizing{Shortest: anyLength, Longest: anyLength, Align: time.Second}, Slots: c.gate.Reads()}, err
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			err := c.readDeletions(ctx, task, jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns}))
			return sources.Outcome{KeptFrom: c.gate.Now().Add(time.Second - deletionsKept).Truncate(time.Second)}, err
		},
	}
}

func (c *client) readDeletions(ctx context.Context, task sources.Task, rows *jsonrow.Decoder) error {
	err := c.eachActivity(ctx, task.Watcher, deletionFeed, task.Window.From, func(object []byte, _ time.Time) error { return rows.Row(ctx, object) })
	if err == nil {
		err = rows.Flush(ctx)
	}
	if err != nil || c.exportsMerges() {
		return err
	}
	merges, err := c.mergesFromFeed(ctx, task.Watcher, sources.Range{From: task.Window.From})
	if err != nil {
		return err
	}
	return c.recordMerges(ctx, task, merges)
}
