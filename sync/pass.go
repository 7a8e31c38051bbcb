package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// mostRefills ends a pass whose table is edited as fast as it is filled.
const mostRefills = 3

// pass brings a stream up to date once.
type pass struct {
	*runner
	steering
	// stream and settings are those of the pass's variant, and planned is its latest plan.
	stream   sources.Stream
	settings sources.Settings
	planned  sources.Plan
	// synced is the sync's table, in a pass that fills an extract's. exchanged is set once the two have been compared.
	synced    *commit.Tables
	exchanged bool
	// reused is the earlier answer that served a question.
	reused plan.WholeRead
	// clockNote is the one that the pass began with, so that it never confirms itself.
	clockNote plan.ClockNote
	defined   bool
	// columns is how many the table had when the models were last fitted to it.
	columns int
}

func (r *runner) pass(ctx context.Context, steer steering) error {
	v := r.source.current.Load()
	if steer.ask != nil {
		v = steer.ask.variant
	}
	p := &pass{runner: r, steering: steer, stream: v.of(r.stream), settings: v.settings, clockNote: r.tables.Bookmark().KnownClock()}
	p.progress.BeginPass()
	p.place.AwaitReset(nil)
	p.place.Work(true)
	defer p.place.Work(false)
	for _, t := range p.tables.All() {
		t.Loaded.Store(0)
		t.Added.Store(0)
	}
	if p.verify != nil {
		return p.verification(ctx)
	} else if p.ask != nil {
		return p.answering(ctx)
	}
	if err := p.checkAccount(ctx); err != nil {
		return err
	}
	p.log.Info("started")
	if err := p.fillDespiteEdits(ctx); err != nil {
		return err
	}
	var loaded, rows int64
	for _, t := range p.tables.All() {
		loaded, rows = loaded+t.Loaded.Load(), rows+t.Rows.Load()
	}
	p.log.Info(fmt.Sprintf("finished: read %s rows, table holds %s", humanize.Comma(loaded), humanize.Comma(rows)), p.progress.PassTimes()...)
	return nil
}

// checkAccount comes before any write. Only a source without rows can have changed its account.
func (p *pass) checkAccount(ctx context.Context) error {
	account, err := p.source.account.identify(ctx, p.progress.Own)
	if err != nil || account == "" || account == p.tables.Bookmark().Account {
		return err
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) {
		if b.Account != "" {
			b.Restart()
		}
		b.Account = account
	})
}

// fillDespiteEdits fills the tables again if one was edited meanwhile.
func (p *pass) fillDespiteEdits(ctx context.Context) error {
	for fills, filled := 0, false; ; fills++ {
		restarted, err := p.tables.Repair()
		switch {
		case err != nil || (filled && !restarted):
			return err
		case fills > mostRefills:
			return &problem.Problem{What: p.tables.Own.Name + " keeps being changed by another program", Next: "stop that, then retry"}
		case restarted:
			p.unwritten = nil
		}
		err = p.fill(ctx)
		if err != nil && !errors.Is(err, storage.ErrEdited) {
			return err
		}
		filled = err == nil
	}
}

func (p *pass) fill(ctx context.Context) (err error) {
	if p.stream.Kind == sources.Windowed {
		err = p.readWindows(ctx)
	} else {
		err = p.readWhole(ctx)
	}
	return p.consolidate(ctx, err)
}

// consolidate follows reads. It indexes their rows, which will be queried even if the reads failed, and otherwise lets go of those that are due.
func (p *pass) consolidate(ctx context.Context, err error) error {
	if p.defined && ctx.Err() == nil {
		over := p.progress.Own.Waiting(sources.Wait{Cause: Working, Reason: "Indexing the table"})
		err = cmp.Or(err, p.writer.CommitAlone(func(sink commit.Sink) error { return sink.Index(ctx, p.tables.Own.Name) }))
		over()
		if columns := len(p.tables.Own.Columns()); columns != p.columns {
			p.columns = columns
			p.installModels()
		}
	}
	if err != nil {
		return err
	}
	return p.tables.RemoveDue(p.accepting)
}

// planAhead has the connector plan the pass ahead.
func (p *pass) planAhead(ctx context.Context) (ahead sources.Plan, err error) {
	if p.stream.Prepare != nil {
		defer p.progress.Own.Work()()
		ahead, err = p.stream.Prepare(ctx, p.progress.Own)
	}
	return ahead.WithDefaults(), err
}

// prepare asks for the plan and shapes the table for it.
func (p *pass) prepare(ctx context.Context) (sources.Plan, error) {
	ahead, err := p.planAhead(ctx)
	if err != nil {
		return ahead, err
	}
	p.planned = ahead
	if ahead.Note != "" && ahead.Note != p.tables.Bookmark().Note {
		p.log.Warn(ahead.Note)
	}
	if err := p.tables.NoteFields(ahead, p.source.settings.Exclude); err != nil {
		return ahead, err
	}
	if p.stream.Members == nil {
		_, err = p.define(storage.Table{Stream: p.stream, Columns: ahead.Columns, Views: ahead.Views})
		p.defined, p.columns = err == nil, len(p.tables.Own.Columns())
	}
	if p.defined {
		err = p.exchange()
	}
	return ahead, err
}

func (p *pass) define(wanted storage.Table) (*commit.Table, error) {
	if err := wanted.Stream.ValidateTable(wanted.Columns...); err != nil {
		return nil, err
	}
	if err := p.screenTable(&wanted); err != nil {
		return nil, err
	}
	wanted.Source, wanted.Deletes = p.source.name, p.source.entitiesOf(wanted.Stream.Name)
	if own := p.tables.Of; own.Extract && wanted.Stream.Name == own.Stream.Name {
		wanted.Extract, wanted.Suffix, wanted.Deletes, wanted.Views = true, own.Suffix, nil, nil
	}
	t, err := p.tables.Define(wanted)
	if err == nil {
		p.installModels()
	}
	return t, err
}

// installModels fits the source's models to its tables. Rows matter more, so a failure is only a warning.
func (p *pass) installModels() {
	if p.writer.File == nil {
		return
	}
	var warnings []string
	err := p.writer.CommitAlone(func(commit.Sink) (err error) {
		warnings, err = p.writer.File.InstallModels(p.source.name, p.source.Models, p.source.zone)
		return err
	})
	if err != nil {
		warnings = append(warnings, "the models could not be brought up to date: "+err.Error())
	}
	for _, warning := range warnings {
		p.log.Warn(warning)
	}
}

func (p *pass) start() sources.Start {
	if start, own := p.settings.Starts[p.stream.Name]; own {
		return start
	}
	return p.settings.Start
}

// open saves the start of a pass, then has the source release what is no longer wanted.
func (p *pass) open(ctx context.Context, begin func(*plan.Bookmark)) error {
	err := p.tables.Update(nil, begin)
	abandoned := p.tables.Bookmark().Abandoned
	if err != nil || len(abandoned) == 0 {
		return err
	}
	for i := 0; p.stream.Abandon != nil && i < len(abandoned); i++ {
		if err := p.stream.Abandon(ctx, p.progress.Own, abandoned[i]); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			p.log.Warn("could not cancel work that is no longer wanted", "error", err)
		}
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) { b.Abandoned = nil })
}

func (p *pass) readClock() plan.ClockReading { return p.clockNote.Read(p.source.Now(), p.clock.Now()) }

// checkClock is readClock with a warning, given once for all of a source's streams.
func (p *pass) checkClock() plan.ClockReading {
	r := p.readClock()
	if r.OutOfStep && !plan.Agree(r.Heard, time.Duration(p.source.leadWarnedOf.Swap(int64(r.Heard)))) {
		side := "ahead of"
		if r.Heard < 0 {
			side = "behind"
		}
		p.log.Warn(fmt.Sprintf("the server's clock is %s %s this machine's, which no earlier pass has seen; nothing stored is lost, and the next pass settles what is in doubt",
			show.Duration(r.Heard.Abs()), side))
	}
	return r
}

// readWhole is the pass of a snapshot or cursor stream.
func (p *pass) readWhole(ctx context.Context) error {
	ahead, err := p.prepare(ctx)
	if err != nil {
		return err
	}
	clock := p.readClock()
	if p.ask != nil {
		var held bool
		if err := p.open(ctx, func(b *plan.Bookmark) { held = p.holdsAnswer(b, ahead, clock.Latest) }); held || err != nil {
			return err
		}
	} else if err := p.open(ctx, func(b *plan.Bookmark) { b.Begin(ahead, p.start(), clock.Latest) }); err != nil {
		return err
	}
	// A cursor may be made of this time, and cannot be taken back.
	now, onlyChanges := clock.Sure.Truncate(time.Second), len(p.tables.Bookmark().Cursor) > 0
	if err := p.readThrough(ctx, ahead, now); err != nil || !onlyChanges || p.stream.Count == nil || !p.looksBack() {
		return err
	}
	if whole, err := p.lookBackWhole(ctx, ahead); !whole || err != nil {
		return err
	}
	p.log.Info("reading the stream whole, to find what was deleted")
	if err := p.tables.Update(nil, func(b *plan.Bookmark) { b.Cursor = nil }); err != nil {
		return err
	}
	if err := p.readThrough(ctx, ahead, now); err != nil {
		return err
	}
	return p.noteWholeRead(ctx, ahead)
}

func (p *pass) readThrough(ctx context.Context, ahead sources.Plan, now time.Time) error {
	for {
		if err := p.readOnce(ctx, ahead, now); !errors.Is(err, commit.ErrRolledBack) {
			return err
		}
	}
}

func (p *pass) readOnce(ctx context.Context, ahead sources.Plan, now time.Time) error {
	book := p.tables.Bookmark()
	pending := plan.PendingRead{ID: 1, Position: book.Cursor}
	if len(book.Pending) > 0 {
		pending = book.Pending[0]
	}
	r, calls := p.newRead(pending), p.source.calls.of(p.progress.Own.Stream())
	before := calls.Load()
	var charged atomic.Int64
	defer r.Close()
	if err := r.beginRefill(); err != nil {
		return err
	}
	task := sources.Task{
		Plan: ahead, Window: span.Range{From: book.StartAt, To: now},
		Windowed: sources.WindowedTask{ReleaseSlot: func() {}},
		Metered:  sources.MeteredTask{Charged: func(bytes int64) { charged.Add(bytes) }},
	}
	r.run(ctx, task)
	if r.err != nil {
		return r.err
	}
	if err := cmp.Or(r.endRefill(), r.unanswered(), r.separateUndelivered()); err != nil {
		return err
	}
	// Only now has a reply surely shown the server's time.
	clock := p.checkClock()
	r.stamp()
	return p.tables.Update(&r.status, func(b *plan.Bookmark) {
		plan.EndWholeRead(b, p.ask != nil, r.since, clock.Latest)
		b.NoteClock(clock, time.Time.UTC)
		b.DropPending(pending.ID)
		if len(pending.Position) == 0 {
			b.Charged = plan.Charged{Calls: int(calls.Load() - before), Bytes: charged.Load()}
		}
		r.vouch(b)
		b.Restarted, b.Refill = false, (time.Time{})
		if p.stream.Kind == sources.Cursor {
			b.Cursor = r.position
		}
	})
}
