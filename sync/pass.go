package sync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// mostRefills ends a pass whose table is edited as fast as it is filled.
const mostRefills = 3

// pass brings a stream's tables up to date once. It puts together the parts that do so.
type pass struct {
	goal     goal
	steer    steering
	account  *account
	dest     *destination
	extracts *extractTables
	setup    *setup
	reader   *reader
	clock    serverClock
	turn     quotaTurn
	progress *progress.Stream
	watcher  *progress.Watcher
	calls    *atomic.Int64
	log      *slog.Logger
	// looksBack is false of a repair, which has just compared, and of a sink that holds nothing to compare.
	looksBack bool
	// synced is the sync's table, in a pass that fills an extract's.
	synced *commit.Tables

	// reused is the earlier read that served an extract.
	reused plan.WholeRead
}

// sync is an ordinary pass, as opposed to an extract or a verification.
func (p *pass) sync(ctx context.Context) error {
	if err := p.checkAccount(ctx); err != nil {
		return err
	}
	p.log.Info("started")
	began := p.clock.local.Now()
	p.dest.start = new(p.goal.start())
	if p.dest.writer.File != nil {
		p.setup.exchange = p.exchangeWithExtracts
	}
	if err := p.fillDespiteEdits(ctx); err != nil {
		return err
	}
	if err := p.dest.finishPass(began, p.clock.local.Now()); err != nil {
		return err
	}
	var loaded, rows int64
	for _, t := range p.dest.tables.All() {
		loaded, rows = loaded+t.Loaded.Load(), rows+t.Rows.Load()
	}
	p.log.Info(fmt.Sprintf("finished: read %s rows, table holds %s", humanize.Comma(loaded), humanize.Comma(rows)), p.progress.PassTimes()...)
	return nil
}

func (p *pass) exchangeWithExtracts(ahead sources.Plan) error {
	old := separation{goal: p.goal, ahead: ahead, dest: p.dest, extracts: p.extracts}
	if err := old.run(p.clock.read()); err != nil {
		return err
	}
	return p.copier(ahead).takeExtracted()
}

func (p *pass) copier(ahead sources.Plan) copier {
	return copier{goal: p.goal, ahead: ahead, dest: p.dest, extracts: p.extracts, clock: p.clock}
}

// checkAccount comes before any write. Only a source without rows can have changed its account.
func (p *pass) checkAccount(ctx context.Context) error {
	account, err := p.account.identify(ctx, p.watcher)
	if err != nil || account == "" || account == p.dest.tables.Bookmark().Account {
		return err
	}
	return p.dest.tables.Update(nil, func(b *plan.Bookmark) {
		if b.Account != "" {
			b.Restart()
		}
		b.Account = account
	})
}

// fillDespiteEdits fills the tables again if one was edited meanwhile.
func (p *pass) fillDespiteEdits(ctx context.Context) error {
	for fills, filled := 0, false; ; fills++ {
		restarted, err := p.dest.tables.Repair()
		switch {
		case err != nil || (filled && !restarted):
			return err
		case fills > mostRefills:
			return &problem.Problem{What: p.dest.tables.Own.Name + " keeps being changed by another program", Next: "stop that, then retry"}
		case restarted:
			p.dest.carried.unwritten = nil
		}
		err = p.fill(ctx)
		if err != nil && !errors.Is(err, storage.ErrEdited) {
			return err
		}
		filled = err == nil
	}
}

func (p *pass) fill(ctx context.Context) error {
	read := p.readWhole
	if p.goal.stream.Kind == sources.Windowed {
		read = p.readWindows
	}
	return p.dest.consolidate(ctx, p.watcher, read(ctx))
}

func (p *pass) readWhole(ctx context.Context) error {
	w := &wholePass{
		goal: p.goal, setup: p.setup, reader: p.reader, dest: p.dest, tables: p.dest.tables, clock: p.clock, log: p.log,
		extracts: p.extracts, calls: p.calls, looksBack: p.looksBack, synced: p.synced,
	}
	err := w.run(ctx)
	p.reused = w.reused
	return err
}

func (p *pass) readWindows(ctx context.Context) error {
	w := &windowedPass{
		goal: p.goal, steer: p.steer, setup: p.setup, reader: p.reader, tables: p.dest.tables, carried: p.dest.carried,
		clock: p.clock, turn: p.turn, progress: p.progress, fallback: fallback{clock: p.clock.local, log: p.log},
		planner: plan.NewPass(p.goal.rules(), &p.dest.carried.sizer), reads: map[int]*read{}, ended: make(chan *read),
	}
	back := &lookback{
		stream: p.goal.stream, ahead: &w.ahead, planner: w.planner, reader: p.reader, dest: p.dest, tables: p.dest.tables,
		clock: p.clock, watcher: p.watcher, log: p.log, readDue: w.readDue,
	}
	err := w.run(ctx, func(ctx context.Context) error {
		switch {
		case p.goal.extract != nil:
			return back.checkDoubted(ctx)
		case p.looksBack:
			return back.run(ctx)
		default:
			return nil
		}
	})
	p.reused.At = w.earlierRound
	return err
}
