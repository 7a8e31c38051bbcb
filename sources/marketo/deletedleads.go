package marketo

import (
	"context"
	"strconv"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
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
			windows := sources.Sizing{Shortest: anyLength, Longest: anyLength, Align: time.Second}
			return sources.Plan{Closed: true, Windows: sources.Windows{Lag: c.Lag, Counting: lateActivities, Size: windows, Slots: c.gate.Reads()}}, err
		},
		Count: c.countDeletions, Estimate: c.priceFeed,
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
	merges, err := c.mergesFromFeed(ctx, task.Watcher, span.Range{From: task.Window.From})
	if err != nil {
		return err
	}
	return c.recordMerges(ctx, task, merges)
}

func (c *client) countDeletions(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	census := sources.RowCount{Scope: row.Scope{Window: req.Window}, ByKey: true}
	keys := keyLookup{stored: req.Stored, see: func(row keyedRow) {
		census.Rows++
		if row.missing {
			census.Missing++
		}
	}}
	err := c.eachActivity(ctx, req.Watcher, deletionFeed, req.Window.From, func(object []byte, at time.Time) error {
		lead, _ := jsonrow.Int(object, "leadId")
		key, isText := jsonrow.Text(object, "marketoGUID")
		if !isText {
			key = string(jsonrow.Member(object, "marketoGUID"))
		}
		// The feed's order is not relied on: a late row may come last.
		if at.Before(req.Window.To) && (req.Forgotten == nil || !req.Forgotten("leadId", strconv.FormatInt(lead, 10))) {
			keys.add(keyedRow{key: key})
		}
		return nil
	})
	if err == nil {
		err = keys.flush()
	}
	return []sources.RowCount{census}, uncountableIfRefused(err)
}
