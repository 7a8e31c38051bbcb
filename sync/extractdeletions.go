package sync

import (
	"context"
	"errors"
	"slices"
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
func (p *pass) followDeletions(ctx context.Context) error {
	if p.stream.DeletedBy == nil || p.stream.Kind != sources.Windowed {
		return nil
	}
	wider, err := p.source.extracts.open(extractTable(p.synced.Of, sources.Plan{}), p.runner)
	if err != nil {
		return err
	}
	tables, now := slices.Compact([]*commit.Tables{p.tables, wider}), p.readClock()
	since := now.Likely
	for _, at := range []time.Time{p.ask.synced.LastPass, p.tables.Bookmark().Followed, wider.Bookmark().Followed} {
		if !at.IsZero() && at.Before(since) {
			since = at
		}
	}
	followed := false
	if !p.ask.Fresh && now.Latest.Sub(since) >= p.interval() {
		expired, err := p.extractDeletions(ctx, since.Add(-p.planned.Windows.Lag))
		if _, refused := errors.AsType[*problem.Problem](err); refused && !isBudget(err) && !errors.Is(err, storage.ErrUnavailable) {
			p.log.Warn("cannot tell which stored rows were deleted since; --fresh leaves them out", "error", err)
		} else if err != nil {
			return err
		}
		followed = err == nil
		for _, t := range tables {
			if at := t.Bookmark().Followed; !at.IsZero() && len(expired) > 0 && at.Before(expired[len(expired)-1].To) {
				p.log.Info("the source no longer tells what was deleted since " + t.Own.Name + " was read, so its rows are not reused")
				if err := t.Update(nil, (*plan.Bookmark).Restart); err != nil {
					return err
				}
			}
		}
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) {
		if followed || b.Followed.IsZero() {
			b.Followed = now.Likely
		}
	})
}

// extractDeletions is an extract of the feed that writes no answer. It returns the time that the source no longer keeps.
func (p *pass) extractDeletions(ctx context.Context, since time.Time) (expired span.Ranges, err error) {
	at := slices.IndexFunc(p.source.Streams, func(s sources.Stream) bool { return s.Name == p.stream.DeletedBy.Stream })
	if at < 0 {
		return nil, nil
	}
	feed := p.source.Streams[at]
	r := &runner{source: p.source, stream: feed, policy: p.policy, clock: p.clock, log: p.log, writer: p.writer, progress: p.progress, place: p.place}
	if r.tables, err = p.source.extracts.open(storage.Table{Source: p.source.name, Stream: feed}, r); err != nil {
		return nil, err
	}
	of := &pass{runner: r, steering: p.steering, stream: p.ask.variant.of(feed), settings: p.settings, clockNote: p.clockNote}
	of.settings.Start, of.settings.Starts, of.settings.End = sources.Start{At: since.Truncate(time.Second)}, nil, time.Time{}
	of.ask = &asking{variant: p.ask.variant, Extract: Extract{Dated: true, Deliver: func(_ context.Context, a Answer) error {
		expired = a.Status.Timeline.Expired
		return nil
	}}}
	err = of.answering(ctx)
	return expired, err
}
