package pendo

import (
	"context"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
)

const (
	// cheapCount is how long an estimate waits for a stream's counts. Any longer and they are not cheap.
	cheapCount = 10 * time.Second
	// countedAtOnce keeps a count from timing out.
	countedAtOnce = 28 * day
)

var oneCall = sources.Cost{Calls: 1}

// countCheaply adds up the rows of some queries, or returns nil if Pendo does not readily say.
func (c *client) countCheaply(ctx context.Context, w sources.Watcher, queries ...query) *int64 {
	ctx, cancel := context.WithTimeout(ctx, cheapCount)
	defer cancel()
	var total int64
	for _, q := range queries {
		q.timeouts = 1
		rows, err := c.countRows(ctx, w, q, countStep)
		if err != nil {
			w.Log().Info("the rows cannot be counted, so the calls are only a minimum", "error", problem.WhatOf(err))
			return nil
		}
		total += rows
	}
	return &total
}

// paged estimates reads that take a call each, and one more for each full page.
func (c *client) paged(rows *int64) sources.Estimate {
	estimate := sources.Estimate{Read: oneCall, Count: oneCall, Rows: rows, AtLeast: rows == nil}
	if rows != nil {
		estimate.Once.Calls = int(*rows / int64(c.pageLimit))
	}
	return estimate
}

func (s *eventStream) estimate(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	var queries []query
	for _, due := range q.Due {
		for !due.Empty() {
			piece := due.Until(due.From.Add(countedAtOnce))
			queries, due = append(queries, s.query(q.Plan.Parts.Names, piece.From.UnixMilli(), piece.To.UnixMilli())), due.Since(piece.To)
		}
	}
	estimate := s.client.paged(s.client.countCheaply(ctx, q.Watcher, queries...))
	estimate.Once.Calls += len(q.Positions)
	if !s.client.hasCounted(s.name) && estimate.Rows != nil && *estimate.Rows == 0 {
		estimate.Read.Calls++ // An empty window is asked for twice.
	}
	return estimate, ctx.Err()
}

func (p people) estimate(ctx context.Context, c *client, q sources.EstimateRequest) (sources.Estimate, error) {
	params, selection := p.scope(c)
	pages := byID{source: p.kind + "s", id: p.kind + "Id", params: params}
	var after string
	for _, position := range q.Positions {
		at, err := sources.Resume(position, peoplePosition{})
		if err != nil {
			return sources.Estimate{}, err
		}
		if at.Selection != selection {
			continue
		}
		after = at.After
		if !at.Previous.IsZero() {
			pages.changedSince = at.Previous.Add(-c.Lag)
		}
	}
	return c.paged(c.countCheaply(ctx, q.Watcher, pages.rest(after))), ctx.Err()
}

// estimateHistory counts the visitors that a day's read would ask about, which are more the older the day is, in the middle of what is due.
func (c *client) estimateHistory(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
	kept := q.Due.Without(span.Range{To: c.historyKeptFrom()})
	if len(kept) == 0 {
		return sources.Estimate{}, nil
	}
	var calls int
	for _, due := range kept {
		days := int((due.Length() + day - 1) / day)
		middle := due.From.Add(time.Duration(days-1) * day / 2)
		visitors := byID{source: "visitors", id: "visitorId", params: inApps(c.apps, !c.anonymous), changedSince: middle.Add(-c.Lag)}
		count := c.countCheaply(ctx, q.Watcher, visitors.rest(""))
		if count == nil {
			return c.paged(nil), ctx.Err()
		}
		calls += days * int(*count+1)
	}
	return sources.Estimate{Once: sources.Cost{Calls: calls}}, nil
}
