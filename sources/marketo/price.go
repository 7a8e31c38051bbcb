package marketo

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

const (
	// processedAtOnce is how many of an account's exports Marketo works on.
	processedAtOnce = 2
	// callsPerExport are create, enqueue and the download. Polls come on top.
	callsPerExport = 3
	// callsPerSurvey add up today's exports, once for all streams.
	callsPerSurvey = 4
	// filesKept is how long a finished export can be downloaded.
	filesKept = 7 * day
)

// exportCost is one export. It is taken to last as long as the recent ones of its kind did, queue included, or else one poll.
func (c *client) exportCost(ctx context.Context, w sources.Watcher, e export) (sources.Cost, error) {
	// A sync begins by adding up today's exports, and so knows what is left of the quota.
	if err := c.exports.survey(ctx, w, e); err != nil {
		return sources.Cost{}, err
	}
	type timedJob struct{ QueuedAt, FinishedAt string }
	list := request{path: e.path + ".json", query: url.Values{"status": {string(completed)}}, permission: e.permission, mayBeGone: true}
	page, _ := fetch[timedJob](ctx, c, w, list) // The survey has warned of a list that cannot be read.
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
		polls = max(int((took[len(took)/2]+c.pollInterval-1)/c.pollInterval), 1)
	}
	takes := time.Duration(polls) * c.pollInterval
	return sources.Cost{Exports: 1, Calls: callsPerExport + polls, Wait: takes / time.Duration(min(c.exportJobs, processedAtOnce)), Takes: takes}, ctx.Err()
}

// resumeCost is what is left of a saved export, which is all of one if Marketo has no file to give for it.
func (c *client) resumeCost(ctx context.Context, w sources.Watcher, e export, id string, anew sources.Cost) (sources.Cost, error) {
	if id == "" {
		return anew, nil
	}
	j, err := fetchOne(ctx, c, w, e.step(id, "status"), func(j job) bool { return j.Status != "" })
	finished, dated := row.ParseTime([]byte(j.FinishedAt))
	switch {
	case err != nil && !unknownJob(err):
		return anew, err
	case j.is(completed) && (!dated || c.gate.Now().Sub(finished) < filesKept):
		return sources.Cost{Calls: 2}, nil
	case j.is(queued) || j.is(processing):
		anew.Exports = 0
	}
	return anew, nil
}

// priceWindows is the Price of a stream that makes one export for each window and each count.
func (c *client) priceWindows(e export) func(context.Context, sources.EstimateRequest) (sources.Estimate, error) {
	return func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		var tariff sources.Estimate
		if !c.surveyPriced {
			tariff.Once.Calls, c.surveyPriced = callsPerSurvey, true
		}
		one, err := c.exportCost(ctx, q.Watcher, e)
		tariff.Read, tariff.Count = one, one
		for i := 0; err == nil && i < len(q.Positions); i++ {
			var at exportPosition
			var rest sources.Cost
			at, err = sources.Resume(q.Positions[i], at)
			if err == nil {
				rest, err = c.resumeCost(ctx, q.Watcher, e, at.ExportID, one)
			}
			tariff.Once = tariff.Once.Plus(1, rest)
		}
		return tariff, err
	}
}

// listingCost is that of list.parents, which reads its list twice.
func listingCost(parents int) sources.Cost {
	return sources.Cost{Calls: 2 * (parents/offsetPageSize + 1)}
}

func (m *members) price(ctx context.Context, q sources.EstimateRequest) (tariff sources.Estimate, err error) {
	at := memberPosition{Selection: m.programs}
	if len(q.Positions) > 0 {
		if at, err = sources.Resume(q.Positions[0], at); err != nil {
			return tariff, err
		}
	}
	all, err := m.of.parents(ctx, m.client, q.Watcher)
	if err != nil {
		return tariff, keepIfNotFound(q.Watcher, err)
	}
	chosen, err := choose("programs", m.programs, all, func(p parent) []string { return []string{p.name, strconv.FormatInt(p.id, 10)} })
	if err != nil {
		return tariff, err
	}
	one, err := m.exportCost(ctx, q.Watcher, memberExport)
	if err == nil && at.ExportID != "" && len(at.Programs) > 0 {
		tariff.Once, err = m.resumeCost(ctx, q.Watcher, memberExport, at.ExportID, one)
		at.After = max(at.After, slices.Max(at.Programs))
	}
	if !slices.Equal(at.Selection, m.programs) {
		at.After = 0
	}
	done, _ := slices.BinarySearch(idsOf(chosen), at.After+1)
	tariff.Read = listingCost(len(all)).Plus((len(chosen)-done+programsPerExport-1)/programsPerExport, one)
	return tariff, err
}

// pricePerParent is the Price of a stream that takes at least a call for each row of a list.
func (c *client) pricePerParent(of list) func(context.Context, sources.EstimateRequest) (sources.Estimate, error) {
	return func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		parents, err := of.parents(ctx, c, q.Watcher)
		return sources.Estimate{Read: listingCost(len(parents)).Plus(len(parents), sources.Cost{Calls: 1}), AtLeast: true}, keepIfNotFound(q.Watcher, err)
	}
}

// priceFeed is a paging token and a page for each feed that the deleted leads take.
func (c *client) priceFeed(context.Context, sources.EstimateRequest) (sources.Estimate, error) {
	feed, feeds := sources.Cost{Calls: 2}, 2
	if c.exportsMerges() {
		feeds = 1
	}
	return sources.Estimate{Read: sources.Cost{}.Plus(feeds, feed), Count: feed, AtLeast: true}, nil
}
