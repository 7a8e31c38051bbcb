package sync

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// extraction carries out an extract, in place of a pass: it fills a table of its own and delivers the rows.
type extraction struct {
	goal   goal
	source *source
	// synced is the sync's table, which is only read.
	synced *destination
	// note is the latest that is known of the server's clock.
	note    plan.ClockNote
	watcher *progress.Watcher
	log     *slog.Logger
	newPass func(goal, *destination, plan.ClockNote) *pass
	// filling tells the screen which table is being filled.
	filling *atomic.Pointer[commit.Tables]
}

func (x *extraction) run(ctx context.Context) error {
	if x.goal.stream.Members != nil || x.synced.writer.File == nil {
		return &problem.Problem{What: "a tap cannot be asked for a part of its rows", Next: "sync it, and use `tapdeck query`", Err: sources.ErrBadChoice}
	}
	if _, err := x.source.account.identify(ctx, x.watcher); err != nil {
		return err
	}
	ahead, err := planAhead(ctx, x.goal.stream, x.watcher)
	if err != nil {
		return err
	}
	synced := x.synced.tables
	own, err := x.source.extracts.open(extractTable(synced.Of, ahead), x.log)
	if err != nil {
		return err
	}
	x.filling.Store(own)
	defer x.filling.Store(nil)
	if known := own.Bookmark().KnownClock(); known.Sure.After(x.note.Sure) {
		x.note = known
	}
	p := x.newPass(x.goal, x.synced.forExtract(own), x.note)
	p.synced, p.setup.firstPlan = synced, &ahead
	p.setup.exchange = func(ahead sources.Plan) error { return p.copier(ahead).borrow(synced) }
	if err := p.checkAccount(ctx); err != nil {
		return err
	}
	if x.goal.extract.synced, err = p.copier(ahead).relied(synced); err != nil {
		return err
	}
	if err := x.followDeletions(ctx, own, ahead, p.clock.read()); err != nil {
		return err
	}
	if err := p.fillDespiteEdits(ctx); err != nil {
		return err
	}
	if err := x.deliver(ctx, p); err != nil {
		return err
	}
	return p.copier(p.setup.latest).returnLoan()
}

func (x *extraction) deliver(ctx context.Context, p *pass) error {
	own, ahead := p.dest.tables, p.setup.latest
	book := own.Bookmark()
	a := Answer{Loaded: own.Own.Loaded.Load(), Status: statusOf(book), AsOf: p.reused.At}
	a.Status.Name, a.Window = x.synced.tables.Own.Name, x.goal.bounds(ahead, book)
	a.Rows = x.goal.excerpt(ahead, own.Of, a.Window)
	switch {
	case p.reused.Synced:
		a.Rows = x.goal.excerpt(ahead, x.synced.tables.Of, a.Window)
	case x.goal.stream.Kind != sources.Windowed:
		a.Rows.Since = book.WholeRead.Since
		if x.goal.stream.Kind == sources.Snapshot && book.WholeRead.At.Sub(a.Rows.Since) > longRead {
			a.Begun = a.Rows.Since
		}
	case len(a.Status.Timeline.Gaps) > 0:
		return &problem.Problem{What: fmt.Sprint("the file still lacks ", a.Status.Timeline.Gaps), Next: "run the extract again"}
	case x.goal.stream.Entity:
		a.Rows.Since = plan.FreshSince(book) // The others have been deleted, or have changed out of the window.
	}
	if err := a.widen(ctx, x.source, ahead, x.synced.writer.File.Path(), x.watcher); err != nil {
		return err
	}
	if x.goal.extract.Fresh {
		if err := own.Update(nil, func(b *plan.Bookmark) { b.FreshRead = plan.FreshRead{} }); err != nil {
			return err
		}
	}
	return x.goal.extract.Deliver(ctx, a)
}
