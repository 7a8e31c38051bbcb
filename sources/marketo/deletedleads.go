package marketo

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
)

// deletionsKept is how far back the feed goes.
const deletionsKept = 14 * day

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
	// A second early, in case "since" leaves out its own instant.
	since := task.Window.From.Add(-time.Second).UTC().Format(time.RFC3339)
	start := request{path: "/rest/v1/activities/pagingtoken.json", query: url.Values{"sinceDatetime": {since}}, permission: readActivities}
	feed := request{path: "/rest/v1/activities/deletedleads.json", permission: readActivities, feed: true}
	err := c.do(ctx, task.Watcher, start, func(reply *gate.Reply) error {
		first, err := decode[json.RawMessage](c, reply, start)
		if err == nil && first.NextPageToken == "" {
			return reply.Malformed(errors.New("no nextPageToken"))
		}
		feed = feed.with("nextPageToken", first.NextPageToken)
		return err
	})
	if err != nil {
		return err
	}
	err = eachTokenPage(ctx, c, task.Watcher, feed, func(objects []json.RawMessage) error {
		for _, object := range objects {
			text, _ := jsonrow.Text(object, "activityDate")
			if at, known := sources.ParseTime([]byte(text)); known && (at.Before(task.Window.From) || (!c.End.IsZero() && !at.Before(c.End))) {
				continue
			}
			if err := rows.Row(ctx, object); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return rows.Flush(ctx)
}
