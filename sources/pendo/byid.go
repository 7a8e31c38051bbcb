package pendo

import (
	"context"
	"fmt"
	"sync"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
)

// byID pages through a source whose rows have an id of their own.
type byID struct {
	source, id string
	params     *sourceParams
	// changedSince, if set, leaves out the rows that were last updated before it.
	changedSince time.Time
	// limit falls if a page is too much.
	limit int
	// unsorted means that the last page was all the rest, in no order.
	unsorted bool
}

// changedFilter keeps the rows that lack the field, whichever way Pendo compares a missing value.
const changedFilter = "(metadata.auto.lastupdated >= %d || !(metadata.auto.lastupdated < %[1]d))"

// each passes on the rows whose id follows after, which is an id as a filter spells it, or "".
// done, if set, follows each page with where the next one starts, or "" if there is none.
func (b *byID) each(ctx context.Context, c *client, w sources.Watcher, after string, use func(object []byte) error, done func(next string) error) error {
	fetch := func(after string) (string, error) { return b.page(ctx, c, w, after, use) }
	return paging.Chain{Fetch: fetch, Done: done, Stuck: b.stuck()}.Follow(after)
}

func (b *byID) stuck() error {
	return &problem.Problem{What: fmt.Sprintf("Pendo's pages of %s do not advance", b.source), Next: "retry, with a higher page_limit if it happens again"}
}

// rest asks for all the rows whose id follows after.
func (b *byID) rest(after string) query {
	q := query{source: b.source, params: b.params}
	if !b.changedSince.IsZero() {
		q.filter = fmt.Sprintf(changedFilter, b.changedSince.UnixMilli())
	}
	if after != "" {
		q.filter = allOf(b.id+" > "+after, q.filter)
	}
	return q
}

func (b *byID) page(ctx context.Context, c *client, w sources.Watcher, after string, use func(object []byte) error) (next string, err error) {
	q := b.rest(after)
	// A false end would lose the rest for good, since later reads ask only for changes.
	q.sort, q.limit, q.doubtEmpty, q.timeouts = []string{b.id}, b.limit, true, timeoutsBeforeNarrowing
	warn := sync.OnceFunc(func() { w.Log().Warn(fmt.Sprintf("skipped %s that have no %s", b.source, b.id)) })
	to := receiver{row: func(object []byte) error {
		id := literalOf(object, b.id)
		if id == "" {
			warn()
			return nil
		}
		next = id
		return use(object)
	}}
	p, err := c.aggregate(ctx, w, q, to)
	for tooMuch(err) && q.limit > smallestLimit {
		q.limit, q.timeouts = lowered(q.limit), 1
		w.Log().Warn(fmt.Sprintf("a page of %s was too much for Pendo; trying %d rows", b.source, q.limit))
		p, err = c.aggregate(ctx, w, q, to)
	}
	if tooMuch(err) {
		b.unsorted = true
		return "", (&pieces{client: c, watcher: w, query: q, ids: []string{b.id}, to: to, limit: max(b.limit, smallestLimit)}).read(ctx)
	}
	b.limit = q.limit
	if err != nil || p.rows < b.limit {
		return "", err
	}
	// The server's order decides, so the place comes from the last row and is never compared here.
	if next == "" {
		return "", b.stuck()
	}
	return next, nil
}

// literalOf spells a member for a filter, or is "" if it is neither text nor a whole number.
func literalOf(object []byte, name string) string {
	if text, isText := jsonrow.Text(object, name); isText {
		return quoted(text)
	}
	if n, isNumber := jsonrow.Int(object, name); isNumber {
		return fmt.Sprint(n)
	}
	return ""
}
