package pendo

import (
	"context"
	"fmt"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// upgrade keeps a position of format 1, unless naming no app hid visitors that reading on would not bring.
func upgrade(ctx context.Context, c *client, w sources.Watcher, at peoplePosition, selection string) (peoplePosition, error) {
	identified := at.Selection == identifiedOnly
	if identified && c.anonymous {
		return peoplePosition{}, nil
	}
	q := query{source: "visitors", summary: countStep, doubtEmpty: true, timeouts: timeoutsBeforeNarrowing}
	if !at.Previous.IsZero() {
		q.filter = fmt.Sprintf("metadata.auto.lastupdated < %d", at.Previous.Add(-c.Lag).UnixMilli())
	}
	var counts [2]int64
	var err error
	for i, params := range []*sourceParams{{Identified: identified}, inApps(nil, identified)} {
		q.params = params
		if err == nil {
			_, err = c.aggregate(ctx, w, q, receiver{row: func(object []byte) error {
				counts[i], _ = jsonrow.Int(object, "count")
				return nil
			}})
		}
	}
	switch {
	case declined(err) || tooMuch(err):
		w.Log().Warn("cannot tell whether an earlier version missed the visitors of other apps; restart the backfill to be sure", "error", problem.WhatOf(err))
	case err != nil:
		return at, err
	case counts[1] > counts[0]:
		w.Log().Warn("an earlier version read the default app's visitors only, so all are read once more")
		return peoplePosition{}, nil
	}
	at.Selection = selection
	return at, nil
}
