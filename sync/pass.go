package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/sources"
)

// pass brings the stream up to date once. Streams that it discovers live as long as runCtx.
func (w *worker) pass(ctx, runCtx context.Context) error {
	began := w.now()
	w.locked(func() {
		w.state, w.failure, w.parked, w.nextPass, w.tally = Syncing, nil, nil, time.Time{}, tally{began: began}
		for _, t := range w.tables() {
			t.loaded.Store(0)
			t.added.Store(0)
		}
	})
	w.clockNote.Store(new(w.book.Load().clock()))
	if err := w.checkAccount(ctx); err != nil {
		return err
	}
	if w.stream.Discover != nil {
		return w.discover(ctx, runCtx)
	}
	w.log.Info("started")
	run := w.readWhole
	if w.stream.Kind == sources.Windowed {
		run = w.readWindows
	}
	err := w.despiteEdits(func() error {
		if err := w.thenIndex(ctx, run(ctx)); err != nil {
			return err
		}
		return w.retire()
	})
	if err != nil {
		return err
	}
	var loaded, rows int64
	attrs := []any{"took", w.now().Sub(began).Round(time.Millisecond)}
	w.locked(func() {
		attrs = append(attrs, w.tally.spent.attrs()...)
		for _, t := range w.tables() {
			loaded, rows = loaded+t.loaded.Load(), rows+t.rows.Load()
		}
	})
	w.log.Info(fmt.Sprintf("finished: read %s rows, table holds %s", humanize.Comma(loaded), humanize.Comma(rows)), attrs...)
	return nil
}

// checkAccount comes before any write. Only a source without rows can have changed its account.
func (w *worker) checkAccount(ctx context.Context) error {
	account, err := w.source.account.identify(ctx, w.own)
	if err != nil || account == "" || account == w.book.Load().Account {
		return err
	}
	return w.update(nil, func(b *bookmark) {
		if b.Account != "" {
			b.restart()
		}
		b.Account = account
	})
}

// thenIndex follows a pass, also one that failed or was parked: its rows will be queried too.
func (w *worker) thenIndex(ctx context.Context, passErr error) error {
	if !w.defined || ctx.Err() != nil {
		return passErr
	}
	defer w.own.Waiting(sources.Wait{Cause: Working, Reason: "Indexing the table"})()
	return cmp.Or(passErr, w.engine.writer.commitAlone(func(sink Sink) error { return sink.Index(ctx, w.name) }))
}

// prepare asks the connector about the pass ahead and shapes the table for it.
func (w *worker) prepare(ctx context.Context) (plan sources.Plan, err error) {
	if w.stream.Prepare != nil {
		defer w.own.work()()
		if plan, err = w.stream.Prepare(ctx, w.own); err != nil {
			return plan, err
		}
	}
	return plan, w.define(plan)
}

// open saves the start of a pass, then has the source release what is no longer wanted.
func (w *worker) open(ctx context.Context, plan sources.Plan, now time.Time, more func(*bookmark)) error {
	start, own := w.source.settings.Starts[w.stream.Name]
	if !own {
		start = w.source.settings.Start
	}
	if plan.Note != "" && plan.Note != w.book.Load().Note {
		w.log.Warn(plan.Note)
	}
	err := w.update(nil, func(b *bookmark) {
		b.Complete, b.Parked, b.Note, b.Selection = false, nil, plan.Note, plan.Selection
		b.resolveStart(start, now, max(plan.Windows.Align, time.Second))
		more(b)
	})
	abandoned := w.book.Load().Abandoned
	if err != nil || len(abandoned) == 0 {
		return err
	}
	for _, position := range abandoned {
		if w.stream.Abandon == nil {
			break
		}
		if err := w.stream.Abandon(ctx, w.own, position); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			w.log.Warn("could not cancel work that is no longer wanted", "error", err)
		}
	}
	return w.update(nil, func(b *bookmark) { b.Abandoned = nil })
}

// readWhole is the pass of a snapshot or cursor stream.
func (w *worker) readWhole(ctx context.Context) error {
	plan, err := w.prepare(ctx)
	if err != nil {
		return err
	}
	clock := w.readClock()
	if err := w.open(ctx, plan, clock.latest, func(*bookmark) {}); err != nil {
		return err
	}
	for {
		// A cursor may be made of this time, and cannot be taken back.
		if err := w.readOnce(ctx, plan, clock.sure.Truncate(time.Second)); !errors.Is(err, errRolledBack) {
			return err
		}
	}
}

func (w *worker) readOnce(ctx context.Context, plan sources.Plan, now time.Time) error {
	book := w.book.Load()
	f := flight{ID: w.newFlightID(), Position: book.Cursor}
	if len(book.Flights) > 0 {
		f = book.Flights[0]
	}
	r := w.newRead(f)
	defer w.forget(r)
	if err := r.beginRefill(); err != nil {
		return err
	}
	r.run(ctx, sources.Task{
		Plan:        plan,
		Window:      sources.Range{From: book.StartAt, To: now},
		ReleaseSlot: func() {},
		GiveWay:     func(ctx context.Context) error { return r.awaitQuota(ctx, plan.Windows.Quota) },
	})
	if r.err != nil {
		return r.err
	}
	if err := r.endRefill(); err != nil {
		return err
	}
	// Only now has a reply surely shown the server's time.
	clock := w.readClock()
	w.warnOfClock(clock)
	return w.update(&r.ledger, func(b *bookmark) {
		b.noteClock(clock, time.Time.UTC)
		b.dropFlight(f.ID)
		w.vouch(b)
		b.Restarted, b.Refill = false, time.Time{}
		if w.stream.Kind == sources.Cursor {
			b.Cursor = r.position
		}
	})
}
