package rest

import (
	"context"

	"tapdeck/sources"
)

// leastEstimate is a floor, as all estimates here are: a list may be read twice, and a child may have pages.
var leastEstimate = sources.Estimate{Read: sources.Cost{Calls: 1}, Count: sources.Cost{Calls: 1}, AtLeast: true}

// estimateWhole goes by the first page. It also returns how many records the list has at least.
func estimateWhole(ctx context.Context, l *list, a requestArgs, request sources.EstimateRequest) (estimate sources.Estimate, records int64, err error) {
	estimate = leastEstimate
	if len(request.Positions) > 0 {
		return estimate, 0, nil // Only a part of the list is due.
	}
	w := l.newWalk(request.Watcher, a, discard)
	first, err := w.readFirst(ctx)
	if err != nil || first.records == 0 {
		return estimate, 0, err
	}
	size := int64(first.records)
	total, counted := w.totalIn(first)
	if !counted || total < size || l.paging.style == noPaging {
		return estimate, size, nil
	}
	estimate.Read.Calls, estimate.Rows = int((total+size-1)/size), &total
	return estimate, total, nil
}

func (r wholeReader) estimate(ctx context.Context, request sources.EstimateRequest) (sources.Estimate, error) {
	estimate, _, err := estimateWhole(ctx, r.list, requestArgs{}, request)
	return estimate, err
}

func (r *cursorReader) estimate(ctx context.Context, request sources.EstimateRequest) (sources.Estimate, error) {
	if r.hasStart && !request.Start.IsZero() {
		return leastEstimate, nil // Only a part of the list is due.
	}
	estimate := leastEstimate
	if len(request.Positions) > 0 {
		return estimate, nil
	}
	err := r.askAll(ctx, request.Watcher, func(a requestArgs) (err error) {
		estimate, _, err = estimateWhole(ctx, r.list, a, request)
		return err
	})
	return estimate, err
}

// estimate adds a call for each record of the topmost list to those that read it.
func (c *childReader) estimate(ctx context.Context, request sources.EstimateRequest) (sources.Estimate, error) {
	top := c
	for top.aboveReader != nil {
		top = top.aboveReader
	}
	var estimate sources.Estimate
	var records int64
	err := top.above.askAll(ctx, request.Watcher, nil, func(a requestArgs) (err error) {
		estimate, records, err = estimateWhole(ctx, top.above, a, request)
		return err
	})
	estimate.Read.Calls += int(records)
	estimate.Rows = nil
	return estimate, err
}
