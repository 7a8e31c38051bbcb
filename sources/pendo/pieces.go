package pendo

import (
	"context"
	"fmt"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// timeoutsBeforeNarrowing allows for a timeout that was mere chance.
	timeoutsBeforeNarrowing = 2
	// smallestLimit is the least that can tell a piece of one row from a full one.
	smallestLimit = 2
	// mostSplits in a row get past some 40 characters that all ids share.
	mostSplits = 300
	// mostSampled ids of a full reply choose where to split it.
	mostSampled = 1000
)

func lowered(limit int) int { return max(limit/8, smallestLimit) }

// pieces reads what was too much for one query. Which smaller query helps is not documented, so
// it tries them all: app by app, no sort, lower limits, and ever narrower ranges of an id.
type pieces struct {
	client  *client
	watcher sources.Watcher
	query   query
	// ids are the text fields to split by, each where the one before can split no further.
	ids []string
	to  receiver
	// limit falls until a query is answered.
	limit int
	// rangesHelp means that no limit was low enough, but a filter that keeps nothing was answered.
	rangesHelp bool
}

func (p *pieces) read(ctx context.Context) error {
	p.watcher.Log().Warn(fmt.Sprintf("a query of %s was too much for Pendo; asking for it in pieces", p.query.source))
	// What was too much is not empty, so an empty piece is asked for twice.
	p.query.sort, p.query.timeouts, p.query.doubtEmpty = nil, 1, true
	selections := []*sourceParams{p.query.params}
	if whole := p.query.params; len(whole.apps) > 1 {
		selections = nil
		for _, app := range whole.apps {
			one := inApps([]string{app}, whole.Identified)
			one.PageID, one.FeatureID = whole.PageID, whole.FeatureID
			selections = append(selections, one)
		}
	}
	for _, p.query.params = range selections {
		if err := p.readRange(ctx, idRange{}, 0); tooMuch(err) {
			return p.failure(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *pieces) failure(err error) error {
	next := "retry later, and if it lasts, ask Pendo's support to raise the limit on queries"
	if len(p.query.params.apps) == 0 {
		next = "retry later, and if it lasts, list the apps in app_ids so that each can be asked alone"
	}
	return &problem.Problem{What: fmt.Sprintf("even the smallest query of %s failed: %s", p.query.source, problem.WhatOf(err)), Next: next}
}

func (p *pieces) readRange(ctx context.Context, r idRange, splits int) error {
	sample, full, err := p.fetch(ctx, r, p.limit)
	for tooMuch(err) && !p.rangesHelp && p.limit > smallestLimit {
		p.limit = lowered(p.limit)
		sample, full, err = p.fetch(ctx, r, p.limit)
	}
	var parts []idRange
	switch {
	case tooMuch(err):
		if err := p.tryRanges(ctx); err != nil {
			return err
		}
		parts = r.halves()
	case err != nil || !full:
		return err
	default:
		parts = r.aroundOneOf(sample)
	}
	if parts == nil || splits == mostSplits {
		return p.readUnsplittable(ctx, r, err)
	}
	for _, part := range parts {
		if err := p.readRange(ctx, part, splits+1); err != nil {
			return err
		}
	}
	return nil
}

// readUnsplittable goes on with the next field or, after the last, raises the limit until the range fits.
func (p *pieces) readUnsplittable(ctx context.Context, r idRange, err error) error {
	if len(p.ids) > 1 {
		within := *p
		within.ids, within.query.filter = p.ids[1:], allOf(p.query.filter, r.filter(p.ids[0]))
		return within.readRange(ctx, idRange{}, 0)
	}
	for limit, full := 2*p.limit, true; err == nil && full; limit *= 2 {
		_, full, err = p.fetch(ctx, r, limit)
	}
	return err
}

// tryRanges fails if even a range that holds nothing is too much.
func (p *pieces) tryRanges(ctx context.Context) error {
	if p.rangesHelp {
		return nil
	}
	_, _, err := p.fetch(ctx, idRange{from: &cut{id: "0"}, to: &cut{id: "0"}}, p.limit)
	p.rangesHelp, p.limit = true, max(p.client.pageLimit, smallestLimit)
	return err
}

func (p *pieces) fetch(ctx context.Context, r idRange, limit int) (sample []string, full bool, err error) {
	q, to := p.query, p.to
	q.filter, q.limit = allOf(q.filter, r.filter(p.ids[0])), limit
	to.row = func(object []byte) error {
		if len(sample) < mostSampled {
			id, _ := jsonrow.Text(object, p.ids[0])
			sample = append(sample, id)
		}
		return p.to.row(object)
	}
	got, err := p.client.aggregate(ctx, p.watcher, q, to)
	return sample, got.rows >= limit, err
}
