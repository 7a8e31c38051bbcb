package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// Extract asks for some of a stream's rows. Only what the file lacks is read, and the sync's table and passes are left as they were.
type Extract struct {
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
	Window span.Range
	Loaded int64
	// AsOf is set if an earlier read of the whole stream gave the answer.
	AsOf time.Time
	// Begun is set if the read of the whole stream began long before it ended, so that some rows are as of then.
	Begun time.Time
	// Status has what the source no longer keeps, and what is provisional.
	Status StreamStatus
}

// longRead is how long a read may take before its answer says so.
const longRead = 6 * time.Hour

// ErrStopped ends a Question that another command has interrupted.
var ErrStopped = errors.New("it was stopped; asking again carries on from there")

// asking is a Question on its way.
type asking struct {
	Extract
	variant *variant
	// synced is as plan.Question.Synced.
	synced *plan.Bookmark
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
func (e *Engine) Extract(ctx context.Context, stream string, q Extract) error {
	entry := e.entryOf(stream)
	if entry == nil {
		return fmt.Errorf("there is no stream %s", stream)
	}
	// A stream that is asked for may not be passed over, as one that only a wildcard picks may.
	q.Source.Settings.Streams = append(slices.Clip(q.Source.Settings.Streams), entry.stream.Name)
	a := &asking{Extract: q, variant: entry.source.vary(q.Source, true), withdrawn: ctx, ended: make(chan error, 1)}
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
	a.end(err)
	if s.policy.watched {
		s.locked(func() { s.last = before })
	}
	return s.policy.watched
}

// answering takes the place of a pass.
func (p *pass) answering(ctx context.Context) error {
	if p.stream.Members != nil || p.writer.File == nil {
		return &problem.Problem{What: "a tap cannot be asked for a part of its rows", Next: "sync it, and use `tapdeck query`", Err: sources.ErrBadChoice}
	}
	if _, err := p.source.account.identify(ctx, p.progress.Own); err != nil {
		return err
	}
	ahead, err := p.planAhead(ctx)
	if err != nil {
		return err
	}
	own, err := p.source.extracts.open(extractTable(p.tables.Of, ahead), p.runner)
	if err != nil {
		return err
	}
	p.extracting.Store(own)
	defer p.extracting.Store(nil)
	x := p.into(own, ahead)
	if err := x.checkAccount(ctx); err != nil {
		return err
	}
	if p.ask.synced, err = x.relied(p.tables); err != nil {
		return err
	}
	if err := x.followDeletions(ctx); err != nil {
		return err
	}
	if err := x.fillDespiteEdits(ctx); err != nil {
		return err
	}
	if err := x.deliver(ctx); err != nil {
		return err
	}
	return x.returnLoan()
}

// into returns the pass that fills an extract's table, and whose first plan is made already.
func (p *pass) into(own *commit.Tables, ahead sources.Plan) *pass {
	x := *p
	x.synced, x.planned = p.tables, ahead
	// Nothing waits for the user's word: an extract writes what the source sends, and the sync's rows are not at stake.
	x.runner = &runner{
		source: p.source, stream: p.runner.stream, policy: p.policy, clock: p.clock, log: p.log, writer: p.writer,
		tables: own, progress: p.progress, place: p.place, sizer: p.sizer, accepting: true,
	}
	if known := own.Bookmark().KnownClock(); known.Sure.After(x.clockNote.Sure) {
		x.clockNote = known
	}
	own.Own.Loaded.Store(0)
	own.Own.Added.Store(0)
	x.stream.Prepare = func(context.Context, sources.Watcher) (sources.Plan, error) {
		x.stream.Prepare = p.stream.Prepare
		return ahead, nil
	}
	return &x
}

func (p *pass) deliver(ctx context.Context) error {
	book := p.tables.Bookmark()
	a := Answer{Loaded: p.tables.Own.Loaded.Load(), Status: statusOf(book), AsOf: p.reused.At}
	a.Status.Name, a.Window = p.synced.Own.Name, p.bounds(book)
	a.Rows = p.excerpt(p.tables.Of, a.Window)
	switch {
	case p.reused.Synced:
		a.Rows = p.excerpt(p.synced.Of, a.Window)
	case p.stream.Kind != sources.Windowed:
		a.Rows.Since = book.WholeRead.Since
		if p.stream.Kind == sources.Snapshot && book.WholeRead.At.Sub(a.Rows.Since) > longRead {
			a.Begun = a.Rows.Since
		}
	case len(a.Status.Timeline.Gaps) > 0:
		return &problem.Problem{What: fmt.Sprint("the file still lacks ", a.Status.Timeline.Gaps), Next: "ask again"}
	case p.stream.Entity:
		a.Rows.Since = plan.FreshSince(book) // The others have been deleted, or have changed out of the window.
	}
	if p.ask.Fresh {
		if err := p.tables.Update(nil, func(b *plan.Bookmark) { b.FreshRead = plan.FreshRead{} }); err != nil {
			return err
		}
	}
	return p.ask.Deliver(ctx, a)
}

// excerpt is what a table has of the pass's selection.
func (p *pass) excerpt(of storage.Table, window span.Range) storage.Excerpt {
	of.Stream, of.Exclude = p.stream, p.source.settings.Exclude
	x := storage.Excerpt{Table: of, Window: window, Only: p.planned.Parts.Only, Without: p.planned.Parts.Without}
	if narrowsFields(p.planned) {
		x.Fields = p.planned.Columns
	}
	return x
}

// bounds is the time that the question is about, or none.
func (p *pass) bounds(book *plan.Bookmark) (window span.Range) {
	if p.ask.Dated || (p.stream.Kind == sources.Windowed && p.planned.Windows.From.IsZero()) {
		window.From = book.StartAt
	}
	window.To = p.settings.End
	if !window.From.IsZero() {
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
	p.reused, held = plan.OpenWholeExtract(b, p.ask.synced, ahead, p.start(), now, fresh, p.stream.Daily || ahead.Metered.Quota != nil)
	return held
}

// unanswered fails a question whose read of a snapshot went on without some of the source's rows, as a sync may.
// Without stored rows to miss, that is taken to mean that there are none.
func (r *read) unanswered() error {
	var unread row.Scope
	switch whole := r.planned.Selection == ""; {
	case r.ask == nil || r.stream.Kind != sources.Snapshot || (r.swept != nil && (len(r.swept.Except) == 0 || !whole)):
		return nil
	case r.swept != nil:
		unread = row.Scope{Parent: r.swept.Parent, Parents: r.swept.Except}
		fallthrough
	case whole:
		r.stamp()
		if missed, err := r.missesRows(unread); err != nil || !missed {
			return err
		}
	}
	if err := r.tables.Update(nil, func(b *plan.Bookmark) { b.DropPending(r.pending.ID) }); err != nil {
		return err
	}
	return &problem.Problem{What: "the source did not answer for all of " + r.synced.Own.Name, Next: "ask again later"}
}

// missesRows reports whether the extract's table or the sync's has rows in a scope for which the source did not answer.
func (r *read) missesRows(unread row.Scope) (bool, error) {
	absence, err := (&sweep{read: r, table: r.tables.Own, since: r.since}).absent(unread)
	if err != nil || absence.Rows() > 0 || (r.swept == nil && r.tables.Own.Loaded.Load() > 0) {
		return absence.Rows() > 0, err
	}
	stored, err := holdings{&runner{writer: r.writer, tables: r.synced}}.Rows(unread)
	return stored > 0, err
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
