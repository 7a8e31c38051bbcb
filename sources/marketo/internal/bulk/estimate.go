package bulk

import (
	"context"
	"net/url"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const (
	// processedAtOnce is how many of an account's exports Marketo works on.
	processedAtOnce = 2
	// callsPerExport are create, enqueue and the download. Polls come on top.
	callsPerExport = 3
	// callsPerRefresh add up today's exports, once for all streams.
	callsPerRefresh = 4
	// filesKept is how long a finished export can be downloaded.
	filesKept = 7 * day
)

// Cost is one export. It is taken to last as long as the recent ones of its kind did, queue included, or else one poll.
func (ex *Exporter) Cost(ctx context.Context, w sources.Watcher, e Kind) (sources.Cost, error) {
	// A sync begins by adding up today's exports, and so knows what is left of the quota.
	if err := ex.Budget.Refresh(ctx, w, e); err != nil {
		return sources.Cost{}, err
	}
	type timedJob struct{ QueuedAt, FinishedAt string }
	list := api.Request{Path: e.Path + ".json", Query: url.Values{"status": {string(completed)}}, Permission: e.Permission, MayBeGone: true}
	page, _ := api.Fetch[timedJob](ctx, ex.client, w, list) // The refresh has warned of a list that cannot be read.
	var took []time.Duration
	for _, j := range page.Result {
		from, began := row.ParseTime([]byte(j.QueuedAt))
		if to, ended := row.ParseTime([]byte(j.FinishedAt)); began && ended {
			took = append(took, to.Sub(from))
		}
	}
	polls := 1
	slices.Sort(took)
	if len(took) > 0 {
		polls = max(int((took[len(took)/2]+ex.PollInterval-1)/ex.PollInterval), 1)
	}
	takes := time.Duration(polls) * ex.PollInterval
	return sources.Cost{Exports: 1, Calls: callsPerExport + polls, Wait: takes / time.Duration(min(ex.Jobs, processedAtOnce)), Takes: takes}, ctx.Err()
}

// ResumeCost is what is left of a saved export, which is all of one if Marketo has no file to give for it.
func (ex *Exporter) ResumeCost(ctx context.Context, w sources.Watcher, e Kind, id string, anew sources.Cost) (sources.Cost, error) {
	if id == "" {
		return anew, nil
	}
	j, err := api.FetchOne(ctx, ex.client, w, e.step(id, "status"), func(j job) bool { return j.Status != "" })
	finished, dated := row.ParseTime([]byte(j.FinishedAt))
	switch {
	case err != nil && !UnknownJob(err):
		return anew, err
	case j.is(completed) && (!dated || ex.client.Now().Sub(finished) < filesKept):
		return sources.Cost{Calls: 2}, nil
	case j.is(queued) || j.is(processing):
		anew.Exports = 0
	}
	return anew, nil
}

// EstimateWindows is the Estimate of a stream that makes one export for each window and each count.
func (ex *Exporter) EstimateWindows(e Kind) func(context.Context, sources.EstimateRequest) (sources.Estimate, error) {
	return func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		var estimate sources.Estimate
		if !ex.refreshEstimated {
			estimate.Once.Calls, ex.refreshEstimated = callsPerRefresh, true
		}
		one, err := ex.Cost(ctx, q.Watcher, e)
		estimate.Read, estimate.Count = one, one
		for i := 0; err == nil && i < len(q.Positions); i++ {
			var at Position
			var rest sources.Cost
			at, err = sources.Resume(q.Positions[i], at)
			if err == nil {
				rest, err = ex.ResumeCost(ctx, q.Watcher, e, at.ExportID, one)
			}
			estimate.Once = estimate.Once.Plus(1, rest)
		}
		return estimate, err
	}
}
