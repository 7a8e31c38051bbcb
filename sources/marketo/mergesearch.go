package marketo

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// mergePages of the feed are tried before an export, which costs about as much.
const mergePages = 3

var (
	errLongFeed = errors.New("the feed is longer than an export")
	mergeFields = []string{"leadId", "activityDate", "activityTypeId", "attributes"}
)

// mergeSearch finds the merges in a range, which has no end if To is zero. The feed takes a call for
// each block of the whole log, whether or not it has a merge, so it serves only where the log is short.
type mergeSearch struct {
	client  *api.Client
	exports *bulk.Exporter
	// activityFeed allows a long read of the feed while the export budget is spent.
	activityFeed bool
}

// find gives up the task's slot if it has to export.
func (s mergeSearch) find(ctx context.Context, task sources.Task, within span.Range) ([]*merge, error) {
	merges, err := s.fromFeed(ctx, task.Watcher, within, mergePages)
	if errors.Is(err, errLongFeed) {
		merges, err = s.fromExports(ctx, task, within)
		if api.Refused(err) || errors.Is(err, bulk.ErrColumnMissing) || (s.activityFeed && api.ExportQuotaSpent(err)) {
			merges, err = s.fromFeed(ctx, task.Watcher, within, 0)
		}
	}
	return merges, api.WarnIfRefused(task.Watcher, err, mergesUnmarked)
}

// fromFeed gives errLongFeed after mostPages, unless that is 0.
func (s mergeSearch) fromFeed(ctx context.Context, w sources.Watcher, within span.Range, mostPages int) (merges []*merge, err error) {
	feed, pages := api.Request{Path: api.ActivityFeedPath, Query: url.Values{"activityTypeIds": {mergeType}}}, 0
	feed.Paged = func(next string) error {
		pages++
		if next != "" && pages == mostPages {
			return errLongFeed
		}
		return nil
	}
	err = api.EachActivity(ctx, s.client, w, feed, within.From, func(object []byte, at time.Time) error {
		if !within.To.IsZero() && at.After(within.To) {
			return api.ErrEnough
		}
		var attributes []struct {
			Name  string
			Value json.RawMessage
		}
		_ = json.Unmarshal(jsonrow.Member(object, "attributes"), &attributes) // Without them it names no other lead.
		for _, a := range attributes {
			if a.Name == mergeIDs {
				merges = append(merges, newMerge(at, jsonrow.Member(object, "leadId"), a.Value))
			}
		}
		return nil
	})
	return merges, err
}

func (s mergeSearch) windows(within span.Range) (windows []span.Range) {
	end := s.client.Now().Truncate(time.Second)
	if !within.To.IsZero() && within.To.Before(end) {
		end = within.To.Truncate(time.Second).Add(time.Second)
	}
	for from := within.From.Truncate(time.Second); from.Before(end); from = from.Add(s.exports.Longest) {
		windows = append(windows, span.Range{From: from, To: from.Add(s.exports.Longest)}.Until(end))
	}
	return windows
}

// fromExports saves no position: its files are too small to be worth resuming.
func (s mergeSearch) fromExports(ctx context.Context, task sources.Task, within span.Range) ([]*merge, error) {
	task.Windowed.ReleaseSlot()
	scan, fields := &activityScan{}, mergeFields
	export := func(window span.Range) error {
		x := bulk.Export{
			Exporter: s.exports, Kind: bulk.Activities, Save: func(string) error { return nil },
			Task:   sources.Task{Output: row.Discard, Watcher: task.Watcher, Metered: sources.MeteredTask{GiveWay: func(context.Context) error { return nil }}},
			Order:  bulk.Order{Fields: fields, Filter: bulk.Filter{CreatedAt: bulk.PeriodOf(window), ActivityTypeIDs: typeIDs([]string{mergeType})}},
			Layout: bulk.Layout{Unstored: true, Needs: "attributes", Scan: scan.start},
		}
		return x.RunInTurn(ctx)
	}
	for _, window := range s.windows(within) {
		err := export(window)
		if fields != nil && (api.HasCode(err, api.BadRequestCodes...) || errors.Is(err, bulk.ErrColumnMissing)) {
			fields = nil // The default columns have them too.
			err = export(window)
		}
		if err != nil {
			return nil, err
		}
	}
	return scan.merges, nil
}

// cost tries the feed as a search would.
func (s mergeSearch) cost(ctx context.Context, w sources.Watcher, from time.Time) (sources.Cost, error) {
	if _, err := s.fromFeed(ctx, w, span.Range{From: from}, mergePages); !errors.Is(err, errLongFeed) {
		return shortFeed, ctx.Err()
	}
	one, err := s.exports.Cost(ctx, w, bulk.Activities)
	// An empty page is asked for twice.
	return sources.Cost{Calls: 1 + 2*mergePages}.Plus(len(s.windows(span.Range{From: from})), one), err
}
