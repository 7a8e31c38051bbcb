package sync

import (
	"context"
	"log/slog"
	"time"

	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// setup gets a stream ready for its reads: it has the connector plan them, shapes the table and opens the bookmark.
type setup struct {
	stream  sources.Stream
	dest    *destination
	watcher *progress.Watcher
	clock   serverClock
	log     *slog.Logger
	// firstPlan, if set, was made already, and is used once in place of asking the connector.
	firstPlan *sources.Plan
	// exchange, if set, copies rows to or from other tables. It is called once, when the table is first defined.
	exchange func(sources.Plan) error

	// latest is the last plan that was prepared for.
	latest sources.Plan
}

// planOf has the connector plan a pass.
func planOf(ctx context.Context, stream sources.Stream, w sources.Watcher) (ahead sources.Plan, err error) {
	if stream.Prepare != nil {
		ahead, err = stream.Prepare(ctx, w)
	}
	return ahead.WithDefaults(), err
}

// planAhead is planOf, with its time counted as work.
func planAhead(ctx context.Context, stream sources.Stream, w *progress.Watcher) (sources.Plan, error) {
	defer w.Work()()
	return planOf(ctx, stream, w)
}

// prepare asks for the plan and shapes the table for it.
func (s *setup) prepare(ctx context.Context) (ahead sources.Plan, err error) {
	if s.firstPlan != nil {
		ahead, s.firstPlan = *s.firstPlan, nil
	} else if ahead, err = planAhead(ctx, s.stream, s.watcher); err != nil {
		return ahead, err
	}
	s.latest = ahead
	if ahead.Note != "" && ahead.Note != s.dest.tables.Bookmark().Note {
		s.log.Warn(ahead.Note)
	}
	if err := s.noteSelection(ahead.SelectionHash); err != nil {
		return ahead, err
	}
	if err := s.dest.tables.NoteFields(ahead, s.dest.privacy.excluded); err != nil || s.stream.Members != nil {
		return ahead, err
	}
	if err := s.dest.defineOwn(s.stream, ahead); err != nil || s.exchange == nil {
		return ahead, err
	}
	exchange := s.exchange
	s.exchange = nil
	return ahead, exchange(ahead)
}

// noteSelection parts the rows so far from those that other settings will bring. An extract's table holds one answer, and needs no such care.
func (s *setup) noteSelection(hash string) error {
	tables := s.dest.tables
	last := tables.Bookmark().SelectionHash
	if hash == last || tables.Of.Extract {
		return nil
	}
	var now time.Time
	if last != "" {
		now = tables.Stamp(s.clock.read().Likely, true)
		s.log.Info("the settings have changed; stored rows that the new ones do not bring are kept as they are, and do not count as deleted")
	}
	return tables.Update(nil, func(b *plan.Bookmark) { b.NoteSelection(hash, now) })
}

// open saves the start of a pass, then has the source release what is no longer wanted.
func (s *setup) open(ctx context.Context, begin func(*plan.Bookmark)) error {
	err := s.dest.tables.Update(nil, begin)
	abandoned := s.dest.tables.Bookmark().Abandoned
	if err != nil || len(abandoned) == 0 {
		return err
	}
	for i := 0; s.stream.Abandon != nil && i < len(abandoned); i++ {
		if err := s.stream.Abandon(ctx, s.watcher, abandoned[i]); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.log.Warn("could not cancel work that is no longer wanted", "error", err)
		}
	}
	return s.dest.tables.Update(nil, func(b *plan.Bookmark) { b.Abandoned = nil })
}
