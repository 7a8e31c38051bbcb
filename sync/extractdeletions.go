package sync

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// followDeletions comes before an extract of entities, whose changes do not show which of the stored ones are gone.
// It reads their feed from when those were last known to be alive. A table that is older than the feed is read again.
func (x *extraction) followDeletions(ctx context.Context, own *commit.Tables, ahead sources.Plan, now plan.ClockReading) error {
	if x.goal.stream.DeletedBy == nil || x.goal.stream.Kind != sources.Windowed {
		return nil
	}
	wider, err := x.source.extracts.open(extractTable(x.synced.tables.Of, sources.Plan{}), x.log)
	if err != nil {
		return err
	}
	tables := slices.Compact([]*commit.Tables{own, wider})
	since := now.Likely
	for _, at := range []time.Time{x.goal.extract.synced.LastPass, own.Bookmark().Followed, wider.Bookmark().Followed} {
		if !at.IsZero() && at.Before(since) {
			since = at
		}
	}
	followed := false
	if !x.goal.extract.Fresh && now.Latest.Sub(since) >= x.goal.interval {
		expired, err := x.extractDeletions(ctx, since.Add(-ahead.Windows.Lag))
		if _, refused := errors.AsType[*problem.Problem](err); refused && !isBudget(err) && !errors.Is(err, storage.ErrUnavailable) {
			x.log.Warn("cannot tell which stored rows were deleted since; --fresh leaves them out", "error", err)
		} else if err != nil {
			return err
		}
		followed = err == nil
		for _, t := range tables {
			if at := t.Bookmark().Followed; !at.IsZero() && len(expired) > 0 && at.Before(expired[len(expired)-1].To) {
				x.log.Info("the source no longer tells what was deleted since " + t.Own.Name + " was read, so its rows are not reused")
				if err := t.Update(nil, (*plan.Bookmark).Restart); err != nil {
					return err
				}
			}
		}
	}
	return own.Update(nil, func(b *plan.Bookmark) {
		if followed || b.Followed.IsZero() {
			b.Followed = now.Likely
		}
	})
}

// extractDeletions is an extract of the feed that writes no answer. It returns the time that the source no longer keeps.
func (x *extraction) extractDeletions(ctx context.Context, since time.Time) (expired span.Ranges, err error) {
	at := slices.IndexFunc(x.source.Streams, func(s sources.Stream) bool { return s.Name == x.goal.stream.DeletedBy.Stream })
	if at < 0 {
		return nil, nil
	}
	feed := x.source.Streams[at]
	tables, err := x.source.extracts.open(storage.Table{Source: x.source.name, Stream: feed}, x.log)
	if err != nil {
		return nil, err
	}
	extract := &extractOrder{selection: x.goal.extract.selection, Extract: Extract{Dated: true, Deliver: func(_ context.Context, a Answer) error {
		expired = a.Status.Timeline.Expired
		return nil
	}}}
	g := newGoal(x.source, extract.selection, feed, x.goal.policy, extract)
	g.settings.Start, g.settings.Starts, g.settings.End = sources.Start{At: since.Truncate(time.Second)}, nil, time.Time{}
	ofFeed := &extraction{
		goal: g, source: x.source, synced: newDestination(x.source, x.synced.writer, tables, &carryOver{}, x.log),
		note: x.note, watcher: x.watcher, log: x.log, newPass: x.newPass,
		filling: new(atomic.Pointer[commit.Tables]), // The screen stays on the entities.
	}
	err = ofFeed.run(ctx)
	return expired, err
}
