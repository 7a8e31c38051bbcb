package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// Question asks for some of a stream's rows. Only what the file lacks is read, and the stream's own passes are left as they were.
type Question struct {
	// Source, if its Open is set, stands in for the configured one. Its Start and End bound the question.
	Source Source
	// Dated means that the user gave the start. Otherwise it bounds only what is read by time, and only if not all of that is.
	Dated bool
	// Fresh reads everything again.
	Fresh bool
	// Deliver takes the answer, while nothing else writes to the table.
	Deliver func(context.Context, Answer) error
}

// Answer says which stored rows a Question asked for.
type Answer struct {
	Rows storage.Excerpt
	// Window is empty if dates do not bound the rows. Loaded is how many rows had to be read.
	Window sources.Range
	Loaded int64
	// AsOf is set if an earlier read of the whole stream gave the answer.
	AsOf time.Time
	// Begun is set if the read of the whole stream began long before it ended, so that some rows are as of then.
	Begun time.Time
	// Status has what the source no longer keeps, and what is provisional or withheld.
	Status StreamStatus
}

// longRead is how long a read may take before its answer says so.
const longRead = 6 * time.Hour

// ErrStopped ends a Question that another command has interrupted.
var ErrStopped = errors.New("it was stopped; asking again carries on from there")

// asking is a Question on its way.
type asking struct {
	Question
	variant *variant
	// withdrawn ends with the asker's patience. ended takes one result.
	withdrawn context.Context
	ended     chan error
}

func (a *asking) end(err error) {
	select {
	case a.ended <- err:
	default:
	}
}

// Extract answers a question ahead of any other work of the stream, even one that is off. Unlike a command it blocks.
func (e *Engine) Extract(ctx context.Context, stream string, q Question) error {
	entry := e.entryOf(stream)
	if entry == nil {
		return fmt.Errorf("there is no stream %s", stream)
	}
	// A stream that is asked for may not be passed over, as one that only a wildcard picks may.
	q.Source.Settings.Streams = append(slices.Clip(q.Source.Settings.Streams), entry.stream.Name)
	a := &asking{Question: q, variant: entry.source.vary(q.Source), withdrawn: ctx, ended: make(chan error, 1)}
	entry.supervisor.order(true, func(o *orders) {
		if o.ask != nil {
			o.ask.end(ErrStopped)
		}
		o.ask = a
	})
	select {
	case err := <-a.ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *Engine) entryOf(stream string) *entry {
	entries := e.allEntries()
	if at := slices.IndexFunc(entries, func(one *entry) bool { return one.tables.Has(stream) }); at >= 0 {
		return entries[at]
	}
	return nil
}

// answer leaves the stream's state and next due time as they were. In a single run it is the stream's result.
func (s *supervisor) answer(ctx context.Context, j job, a *asking) (more bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.withdrawn, cancel)()
	_, before := s.view()
	var err error
	for {
		s.locked(func() { s.last = result{state: Syncing, asked: true} })
		err = guard.Run(func() error {
			return j.pass(ctx, steering{wake: s.wake, syncNow: func() bool { return false }, ask: a})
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
		s.locked(func() { s.last.asked = true })
		_, parked := s.view()
		s.sleep(ctx, parked.next)
	}
	if err != nil && ctx.Err() != nil {
		err = ErrStopped
		s.stopped()
	}
	if a.end(err); s.policy.watched {
		s.locked(func() { s.last = before })
	}
	return s.policy.watched
}

// answering takes the place of a pass.
func (p *pass) answering(ctx context.Context) error {
	if p.stream.Members != nil || p.writer.Keeper == nil {
		return &sources.Problem{What: "a tap cannot be asked for a part of its rows", Next: "sync it, and use `tapdeck query`", Err: sources.ErrBadChoice}
	}
	defer p.tables.Ask()()
	if err := p.checkAccount(ctx); err != nil {
		return err
	}
	if err := p.fillDespiteEdits(ctx); err != nil {
		return err
	}
	book := p.tables.Bookmark()
	a := Answer{Loaded: p.tables.Own.Loaded.Load(), Status: statusOf(book), AsOf: p.reused.At}
	a.Status.Name, a.Window = p.tables.Own.Name, p.bounds(book)
	a.Rows = storage.Excerpt{Table: storage.Table{Source: p.source.name, Stream: p.stream}, Window: a.Window}
	switch {
	case p.stream.Kind != sources.Windowed:
		if a.Rows.Since = book.Answer.Since; p.stream.Kind == sources.Snapshot && book.Answer.At.Sub(a.Rows.Since) > longRead {
			a.Begun = a.Rows.Since
		}
	case len(a.Status.Timeline.Gaps) > 0:
		return &sources.Problem{What: fmt.Sprint("the file still lacks ", a.Status.Timeline.Gaps), Next: "ask again"}
	case p.stream.Entity:
		a.Rows.Since = book.FreshSince() // The others have been deleted, or have changed out of the window.
	}
	if p.ask.Fresh {
		if err := p.tables.Update(nil, func(b *plan.Bookmark) { b.Afresh = plan.Afresh{} }); err != nil {
			return err
		}
	}
	if a.Rows.Only, a.Rows.Without = p.planned.Only, p.planned.Without; p.planned.Offered != nil && p.planned.Selection != "" {
		a.Rows.Fields = p.planned.Columns
	}
	return p.ask.Deliver(ctx, a)
}

// bounds is the time that the question is about, or none.
func (p *pass) bounds(book *plan.Bookmark) (window sources.Range) {
	if p.ask.Dated || (p.stream.Kind == sources.Windowed && p.planned.From.IsZero()) {
		window.From = book.StartAt
	}
	if window.To = p.settings.End; !window.From.IsZero() {
		window.To = cmp.Or(window.To, storage.EndOfTime)
	}
	return window
}

// holdsAnswer opens a question about a stream that is not windowed, and reports whether the file has the answer.
func (p *pass) holdsAnswer(b *plan.Bookmark, ahead sources.Plan, now time.Time) (held bool) {
	fresh := p.interval()
	if p.ask.Fresh {
		fresh = 0
	}
	p.reused, held = b.Ask(ahead, p.start(), now, fresh, p.stream.Daily || ahead.Windows.Quota != nil)
	return held
}

// unanswered fails a question whose read of a snapshot went on without some of the source's rows, as a sync may.
// Without stored rows to miss, that is taken to mean that there are none.
func (r *read) unanswered() error {
	var unread sources.Scope
	switch whole := r.planned.Selection == ""; {
	case r.ask == nil || r.stream.Kind != sources.Snapshot || (r.swept != nil && (len(r.swept.Except) == 0 || !whole)):
		return nil
	case r.swept != nil:
		unread = sources.Scope{Parent: r.swept.Parent, Parents: r.swept.Except}
		fallthrough
	case whole:
		r.stamp()
		if absence, err := (&sweep{read: r, table: r.tables.Own, since: r.since}).absent(unread); err != nil || absence.Rows() == 0 {
			return err
		}
	}
	if err := r.tables.Update(nil, func(b *plan.Bookmark) { b.DropPending(r.pending.ID) }); err != nil {
		return err
	}
	return &sources.Problem{What: "the source did not answer for all of " + r.tables.Own.Name, Next: "ask again later; `tapdeck query` has the stored rows"}
}

// checkDoubted is a question's looking back. It leaves revisions to the standing passes, which know all that is held.
func (p *windowedPass) checkDoubted(ctx context.Context) error {
	doubted := p.planner.Doubted(p.tables.Bookmark())
	if len(doubted) == 0 || p.stream.Count == nil {
		return nil
	}
	if err := p.consolidate(ctx, nil); err != nil {
		return err
	}
	differing, err := p.repair(ctx, doubted)
	if errors.Is(err, sources.ErrUncountable) {
		return p.readAgain(ctx, func(b *plan.Bookmark) { b.ReadAgain(doubted) })
	} else if err != nil {
		return err
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) { p.planner.Checked(b, doubted.Without(differing...)) })
}
