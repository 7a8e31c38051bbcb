package sync

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"tapdeck/internal/clock"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
	"tapdeck/sync/internal/quota"
)

// runner is the job of a real stream. It brings together the parts that its passes use.
type runner struct {
	source *source
	stream sources.Stream
	// selected means by the config.
	selected bool
	policy   policy
	clock    clock.Clock
	log      *slog.Logger
	writer   *commit.Writer
	tables   *commit.Tables
	progress *progress.Stream
	place    *quota.Place

	carried carryOver
	// The screen reads verdict, and extracting, which is set while an extract fills its own table.
	verdict    atomic.Pointer[Verdict]
	extracting atomic.Pointer[commit.Tables]
}

func (r *runner) save(ctx context.Context, given orders) error {
	// Another account's orders must leave the file as it is.
	var refused error
	if given.rereads() {
		r.place.AwaitReset(nil)
		_, refused = r.source.account.identify(ctx, r.progress.Own)
		if refused != nil {
			given = given.standing()
		}
	}
	if news := r.apply(given, r.tables.Bookmark().Clone()); news != nil {
		if err := r.tables.Update(nil, func(b *plan.Bookmark) { r.apply(given, b) }); err != nil {
			return err
		}
		for _, what := range news {
			r.log.Info(what)
		}
	}
	r.carried.accepting = r.carried.accepting || given.accept
	return refused
}

// apply changes a bookmark as the orders say, and returns what is new in it.
func (r *runner) apply(given orders, b *plan.Bookmark) (news []string) {
	if r.policy.watched && given.paused != b.Paused {
		b.Paused, news = given.paused, append(news, "resumed")
		if given.paused {
			news[0] = "paused"
		}
	}
	choice := plan.SwitchedOn
	if given.off {
		choice = plan.SwitchedOff
	}
	kept := choice
	if given.off != r.selected {
		kept = "" // It is what the config says.
	}
	if r.policy.watched && kept != b.Switch {
		b.Switch, news = kept, append(news, "switched "+string(choice))
	}
	if given.refetch != nil {
		b.ReadAgain(given.refetch)
		news = append(news, fmt.Sprint("refetching ", given.refetch))
	}
	if given.accept && len(b.PendingDeletions) > 0 {
		b.RecheckDeletions()
		news = append(news, "deletions accepted; reading again to carry them out")
	}
	if given.restart {
		b.Restart()
		news = append(news, "backfill restarted; stored rows are kept unless the source has deleted them")
	}
	return news
}

func (r *runner) record(ended result) (err error) {
	if ended.failure == nil || !ended.failure.OtherAccount {
		err = r.tables.Update(nil, func(b *plan.Bookmark) {
			b.Complete, b.Failure, b.BudgetWait = ended.state == Done, ended.failure, ended.budgetWait
			if b.Complete {
				b.LastPass, b.Edited, b.Restarting = ended.at, "", false
			}
		})
	}
	r.carried.accepting = r.carried.accepting && (ended.state != Done || err != nil)
	if rows, reason := r.tables.Bookmark().AwaitingUser(); rows > 0 {
		r.log.Warn(fmt.Sprintf("%s; kept %s, because a narrowed permission looks just like a deletion. To let them go, use --accept-deletions, or A in the app",
			reason, show.Plural(rows, "row")))
	}
	r.place.AwaitReset(ended.budgetWait)
	if ended.budgetWait == nil {
		r.place.Expect(0)
	}
	return err
}

func (r *runner) rest(given orders) (over func()) {
	if given.paused || given.off {
		r.place.Expect(0)
	} else if budgetWait := r.tables.Bookmark().BudgetWait; budgetWait != nil {
		return r.progress.Own.Waiting(budgetWait.Wait())
	}
	return func() {}
}

func (r *runner) pass(ctx context.Context, steer steering) error {
	v := r.source.current.Load()
	if steer.extract != nil {
		v = steer.extract.selection
	}
	g, note := newGoal(r.source, v, r.stream, r.policy, steer.extract), r.tables.Bookmark().KnownClock()
	dest := newDestination(r.source, r.writer, r.tables, &r.carried, r.log)
	r.progress.BeginPass()
	r.place.AwaitReset(nil)
	r.place.Work(true)
	defer r.place.Work(false)
	for _, t := range r.tables.All() {
		t.Loaded.Store(0)
		t.Added.Store(0)
	}
	switch {
	case steer.verify != nil:
		return r.verify(ctx, *steer.verify, r.newPass(g, steer, dest, note))
	case steer.extract != nil:
		x := &extraction{
			goal: g, source: r.source, synced: dest, note: note, watcher: r.progress.Own, log: r.log, filling: &r.extracting,
			newPass: func(g goal, dest *destination, note plan.ClockNote) *pass { return r.newPass(g, steer, dest, note) },
		}
		return x.run(ctx)
	default:
		return r.newPass(g, steer, dest, note).sync(ctx)
	}
}

func (r *runner) newPass(g goal, steer steering, dest *destination, note plan.ClockNote) *pass {
	if file := dest.writer.File; file != nil {
		file.Versions.BeginPass(r.clock.Now)
	}
	server := serverClock{note: note, server: r.source.Now, local: r.clock, leadWarnedOf: &r.source.leadWarnedOf, log: r.log}
	turn := quotaTurn{place: r.place, queue: &r.source.backlogs, clock: r.clock, waits: r.policy.waitsForBudget}
	return &pass{
		goal: g, steer: steer, account: r.source.account, dest: dest, extracts: &r.source.extracts, clock: server, turn: turn,
		progress: r.progress, watcher: r.progress.Own, calls: r.source.calls.of(r.progress.Own.Stream()), log: r.log,
		looksBack: steer.verify == nil && r.writer.File != nil,
		setup:     &setup{stream: g.stream, dest: dest, watcher: r.progress.Own, clock: server, log: r.log},
		reader:    &reader{stream: g.stream, inOrder: r.policy.inOrder, dest: dest, clock: server, turn: turn, progress: r.progress, wake: steer.wake},
	}
}

func (r *runner) verify(ctx context.Context, asked Verification, p *pass) error {
	v := &verifier{
		asked: asked, stream: p.goal.stream, account: p.account, writer: r.writer, tables: r.tables,
		reader: p.reader, clock: p.clock, watcher: p.watcher, log: r.log, verdict: &r.verdict,
		readForRepair: func(ctx context.Context) error {
			if err := p.fillDespiteEdits(ctx); err != nil {
				return err
			}
			return r.record(result{state: Done, at: r.clock.Now()})
		},
	}
	return v.run(ctx)
}
