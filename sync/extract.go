package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/internal/span"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// Extract asks for some of a stream's rows. Only what the file lacks is read, and the sync's table and passes are left as they were.
type Extract struct {
	// Source, if its Open is set, stands in for the configured one. Its Start and End bound the extract.
	Source Source
	// Dated means that the user gave the start. Otherwise it bounds only what is read by time, and only if not all of that is.
	Dated bool
	// Fresh reads everything again.
	Fresh bool
	// Deliver takes the answer, while nothing else writes to the table.
	Deliver func(context.Context, Answer) error
}

// Answer says which stored rows an Extract asked for.
type Answer struct {
	Rows storage.Excerpt
	// Window is empty if dates do not bound the rows. Loaded is how many rows had to be read.
	Window span.Range
	Loaded int64
	// AsOf is set if an earlier read of the whole stream gave the answer.
	AsOf time.Time
	// Begun is set if the read of the whole stream began long before it ended, so that some rows are as of then.
	Begun time.Time
	// Lacks, if set, says which values could not be had.
	Lacks string
	// Status has what the source no longer keeps, and what is provisional.
	Status StreamStatus
}

// longRead is how long a read may take before its answer says so.
const longRead = 6 * time.Hour

// ErrStopped ends an Extract that another command has interrupted.
var ErrStopped = errors.New("the extract was stopped; run it again to carry on from there")

// extractOrder is an Extract on its way.
type extractOrder struct {
	Extract
	selection *selection
	// synced is the bookmark of the sync's table, or an empty one if that cannot be relied on.
	synced *plan.Bookmark
	// withdrawn ends with the asker's patience. ended takes one result.
	withdrawn context.Context
	ended     chan error
}

func (a *extractOrder) end(err error) {
	select {
	case a.ended <- err:
	default:
	}
}

// Extract fetches and delivers rows ahead of any other work of the stream, even one that is off. Unlike a command it blocks.
func (e *Engine) Extract(ctx context.Context, stream string, q Extract) error {
	entry := e.streams.find(stream)
	if entry == nil {
		return fmt.Errorf("there is no stream %s", stream)
	}
	// A stream that is asked for may not be passed over, as one that only a wildcard picks may.
	q.Source.Settings.Streams = append(slices.Clip(q.Source.Settings.Streams), entry.runner.stream.Name)
	a := &extractOrder{Extract: q, selection: entry.runner.source.openSelection(q.Source, true), withdrawn: ctx, ended: make(chan error, 1)}
	entry.supervisor.order(true, func(o *orders) {
		if o.extract != nil {
			o.extract.end(ErrStopped)
		}
		o.extract = a
	})
	select {
	case err := <-a.ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// runExtract leaves the stream's state and next due time as they were. In a single run it is the stream's result.
func (s *supervisor) runExtract(ctx context.Context, j job, a *extractOrder) (more bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.withdrawn, cancel)()
	_, before := s.view()
	var err error
	for {
		s.locked(func() { s.last = result{state: Syncing, extracting: true} })
		err = guard.Run(func() error {
			return j.pass(ctx, steering{wake: s.wake, syncNow: func() bool { return false }, extract: a})
		})
		if errors.Is(err, errExpanded) {
			return false
		} else if ctx.Err() != nil {
			break
		}
		s.settle(unrecorded{j}, err)
		if !isBudget(err) || !s.policy.waitsForBudget {
			break
		}
		s.locked(func() { s.last.extracting = true })
		_, waiting := s.view()
		s.sleep(ctx, waiting.next)
	}
	if err != nil && ctx.Err() != nil {
		err = ErrStopped
		s.stopped()
	}
	a.end(err)
	if s.policy.watched {
		s.locked(func() { s.last = before })
	}
	return s.policy.watched
}
