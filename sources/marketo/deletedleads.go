package marketo

import (
	"context"
	"strconv"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

// deletionsKept is how far back the feed goes.
const deletionsKept = 14 * day

var deletionFeed = api.Request{Path: "/rest/v1/activities/deletedleads.json"}

// shortFeed is a paging token and a page.
var shortFeed = sources.Cost{Calls: 2}

// deletedLeads is the stream of deleted leads.
type deletedLeads struct {
	client   *api.Client
	merges   mergeTracker
	followed followedDeletions
	// mergesExported means that the activities stream meets every merge, so this one need not look for them.
	mergesExported bool
}

func newDeletedLeads(a *account) deletedLeads {
	return deletedLeads{client: a.client, merges: a.merges, followed: a.followed, mergesExported: exportsMerges(a.config, a.env.Streams)}
}

func deletedLeadsStream(a *account) sources.Stream {
	d, lag := newDeletedLeads(a), a.config.Lag
	columns := jsonrow.Schema(schemas, "deleted_leads")
	return sources.Stream{
		Name: "deleted_leads", Doc: "One row per deleted lead.", Kind: sources.Windowed, Columns: columns,
		Key: []string{"marketoGUID"}, TimeColumn: "activityDate", Joins: []string{"leadId"}, Needs: []string{api.ReadActivities},
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			// The feed has no upper bound, so shorter windows would only read it again and again.
			const anyLength = 100 * 365 * day
			_, err := d.client.SignIn(ctx, w)
			windows := sources.Sizing{Shortest: anyLength, Longest: anyLength, Align: time.Second}
			return sources.Plan{Closed: true, Windows: sources.Windows{Lag: lag, Counting: lateActivities, Size: windows, Slots: d.client.Gate().Reads()}}, err
		},
		Count: d.count, Estimate: d.estimate,
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			began := d.client.Now()
			err := d.read(ctx, task, jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns}))
			if err == nil {
				err = d.followed.extend(ctx, began)
			}
			return sources.Outcome{KeptFrom: d.client.Now().Add(time.Second - deletionsKept).Truncate(time.Second)}, err
		},
	}
}

func (d deletedLeads) read(ctx context.Context, task sources.Task, rows *jsonrow.Decoder) error {
	err := api.EachActivity(ctx, d.client, task.Watcher, deletionFeed, task.Window.From, func(object []byte, _ time.Time) error { return rows.Row(ctx, object) })
	if err == nil {
		err = rows.Flush(ctx)
	}
	if err != nil || d.mergesExported {
		return err
	}
	return d.readMerges(ctx, task, task.Window.From)
}

func (d deletedLeads) readMerges(ctx context.Context, task sources.Task, from time.Time) error {
	merges, err := d.merges.search.find(ctx, task, span.Range{From: from})
	if err != nil {
		return err
	}
	return d.merges.record(ctx, task, merges)
}

func (d deletedLeads) count(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
	count := sources.RowCount{Scope: row.Scope{Window: req.Window}, ByKey: true}
	keys := keyLookup{stored: req.Stored, see: func(row keyedRow) {
		count.Rows++
		if row.missing {
			count.Missing++
		}
	}}
	err := api.EachActivity(ctx, d.client, req.Watcher, deletionFeed, req.Window.From, func(object []byte, at time.Time) error {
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
	return []sources.RowCount{count}, uncountableIfRefused(err)
}

// estimate has the search for merges once, from where the first read would begin.
func (d deletedLeads) estimate(ctx context.Context, q sources.EstimateRequest) (estimate sources.Estimate, err error) {
	estimate = sources.Estimate{Read: shortFeed, Count: shortFeed, AtLeast: true}
	if !d.mergesExported && len(q.Due) > 0 {
		estimate.Once, err = d.merges.search.cost(ctx, q.Watcher, q.Due[0].From)
	}
	return estimate, err
}
