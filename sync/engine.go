// Package sync is the engine. It plans what each stream should read, runs the
// reads in the background, takes the user's commands and offers snapshots.
// It knows no vendor and no SQL.
package sync

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/logs"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// Source is one configured source.
type Source struct {
	Name     string
	Settings sources.Settings
	Open     sources.Opener
}

// Options says how the engine runs.
type Options struct {
	Clock clock.Clock
	Log   *slog.Logger
	// SpoolDir is where downloads wait to be verified, and rows to be sorted.
	SpoolDir string
	// Timezone sets the days of the models, and is UTC if nil.
	Timezone *time.Location
	// Command names the run in `_runs`.
	Command string
	// Observe, if set, hears of every request. It must not block.
	Observe func(sources.Request)
	// Continuous repeats passes until the context ends, and obeys saved pauses.
	// Otherwise each stream makes one pass.
	Continuous bool
	// WaitForBudget sleeps through a spent daily budget, as Continuous always does.
	WaitForBudget bool
	// RestartBackfill restarts every stream before its first pass.
	RestartBackfill bool
	// AcceptDeletions lets the first pass remove rows that would stay pending deletion.
	AcceptDeletions bool
	// SameAccount names the sources that the user says lead to the file's accounts, whatever those look like.
	SameAccount []string
	// Verify, if set, takes the place of each stream's pass. The results are in the snapshot.
	Verify *Verification
	// Extract, if set, takes the place of the pass of the one stream that is selected.
	Extract *Extract
	// InOrder is for a sink that cannot tell an older copy of a row from a newer one. Entities,
	// which can be in several windows, are then read one window at a time and never from an earlier run's export.
	InOrder bool
}

const day = 24 * time.Hour

// policy is what the kind of run means for each stream.
type policy struct {
	// watched runs repeat their passes, list the streams that are off, and obey and save pauses and switches.
	watched bool
	// waitsForBudget sleeps through a spent budget. betweenRounds spaces out the streams that are read all again.
	waitsForBudget, inOrder bool
	betweenRounds           time.Duration
}

func (o Options) policy() policy {
	if o.Continuous {
		return policy{watched: true, waitsForBudget: true, inOrder: o.InOrder, betweenRounds: day}
	}
	return policy{waitsForBudget: o.WaitForBudget, inOrder: o.InOrder}
}

// Engine syncs the selected streams of some sources into one sink.
type Engine struct {
	options Options
	policy  policy
	writer  *commit.Writer
	saved   storage.Saved
	// sources grow by additions.
	sources   atomic.Pointer[[]*source]
	additions chan addition
	journal   *commit.Journal
	running   sync.WaitGroup
	streams   streamList
	owners    *tableOwners
	maker     entryMaker
}

// New reads the sink's bookmarks and opens the sources. Nothing runs until Run.
func New(sink commit.Sink, configured []Source, options Options) (*Engine, error) {
	saved, err := sink.Load()
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, policy: options.policy(), writer: commit.NewWriter(sink, options.SpoolDir), saved: saved, journal: commit.NewJournal()}
	e.options.Log = slog.New(slog.NewMultiHandler(options.Log.Handler(), logs.NewHandler(slog.LevelInfo, e.journal.AddLog)))
	e.owners = &tableOwners{saved: saved, selected: map[string]string{}}
	e.maker = entryMaker{options: e.options, policy: e.policy, writer: e.writer, saved: saved, owners: e.owners}
	var opened []*source
	chosen := make([][]sources.Stream, len(configured))
	for i, c := range configured {
		src := openSource(c, e.options, e.writer, e.journal, saved, e.held)
		chosen[i], _ = sources.Select(src.Streams, c.Settings.Streams)
		if err := e.owners.admit(src, chosen[i]); err != nil {
			return nil, err
		}
		opened = append(opened, src)
	}
	e.sources.Store(&opened)
	e.additions = make(chan addition)
	for i, src := range opened {
		src.account.secondName.configured = opened
		entries, err := e.maker.newEntries(src, chosen[i], src.Streams, nil)
		if err != nil {
			return nil, err
		}
		e.streams.add(entries)
	}
	return e, nil
}

// Run works until ctx ends or, unless Continuous, every stream has had its
// pass. All is committed when it returns. An unfinished single pass gives the
// context's error or an *Incomplete. Call it once.
func (e *Engine) Run(ctx context.Context) error {
	defer e.writer.Start()()
	endJournal := e.journal.Keep(e.writer, e.options.Command, e.options.Clock)
	if e.writer.File != nil && e.options.Extract == nil && e.options.Verify == nil {
		separateUnsynced(ctx, e.opened(), e.saved, e.destinationOf, e.options.Log)
	}
	e.start(ctx, e.streams.all())
	if e.policy.watched {
		for _, src := range e.opened() {
			e.serveUsage(ctx, src)
		}
		e.watch(ctx)
		e.running.Wait()
		endJournal("quit", nil)
		return nil
	}
	e.running.Wait()
	err := incomplete(e.Snapshot())
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	e.recap(ctx)
	endJournal(resultOf(err), err)
	return err
}

func (e *Engine) start(ctx context.Context, entries []*entry) {
	for _, entry := range entries {
		e.running.Go(func() {
			if entry.runner.stream.Discover == nil {
				entry.supervisor.run(ctx, entry.runner)
			} else {
				entry.supervisor.run(ctx, newWildcard(entry.runner, func(found []sources.Stream) error { return e.expand(ctx, entry, found) }))
			}
		})
	}
}

func (e *Engine) opened() []*source { return *e.sources.Load() }

func (e *Engine) serveUsage(ctx context.Context, src *source) {
	if src.RefreshUsage != nil {
		e.running.Go(func() { src.usage.serve(ctx, src.RefreshUsage, e.logWatcher(src), e.options.Clock) })
	}
}

// watch takes in new sources, and starts a pass of any stream at rest whose table is edited, until ctx ends.
func (e *Engine) watch(ctx context.Context) {
	const every = 2 * time.Second
	for {
		select {
		case <-ctx.Done():
			return
		case a := <-e.additions:
			a.done <- e.add(ctx, a)
		case <-time.After(every):
			tables, err := e.writer.Edited()
			for _, entry := range e.streams.all() {
				// If the file itself is gone, a pass will say so.
				if err != nil || slices.ContainsFunc(tables, entry.runner.tables.Has) {
					entry.supervisor.retryIf(Done)
				}
			}
		}
	}
}

// resultOf is the word for a run in `_runs`.
func resultOf(err error) string {
	incomplete, _ := errors.AsType[*Incomplete](err)
	switch {
	case err == nil:
		return "complete"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case incomplete != nil && len(incomplete.Failed) == 0:
		return "budget"
	default:
		return "failed"
	}
}

// logWatcher is for a source's calls that belong to no stream.
func (e *Engine) logWatcher(src *source) sources.Watcher {
	return sources.LogWatcher(src.name, e.options.Log, e.options.Clock)
}
