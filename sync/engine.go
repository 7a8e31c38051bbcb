// Package sync is the engine. It plans what each stream should read, runs the
// reads in the background, takes the user's commands and offers snapshots.
// It knows no vendor and no SQL.
package sync

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"tapdeck/internal/clock"
	"tapdeck/internal/logs"
	"tapdeck/sources"
	"tapdeck/storage"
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
	// SpoolDir is where downloads wait to be verified.
	SpoolDir string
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
	// AcceptDeletions lets the first pass take rows that would be withheld.
	AcceptDeletions bool
	// SameAccount names the sources that the user vouches for, whatever their accounts look like.
	SameAccount []string
	// InOrder is for a sink that cannot tell an older copy of a row from a newer one. Entities,
	// which can be in several windows, are then read one window at a time and never from an earlier run's export.
	InOrder bool
}

// Engine syncs the selected streams of some sources into one sink.
type Engine struct {
	options Options
	writer  *writer
	saved   storage.Saved
	sources []*source
	journal journal
	running sync.WaitGroup
	// loaded counts the rows read in the whole run.
	loaded atomic.Int64

	mu      sync.Mutex
	workers []*worker
	// owners are the sources of the selected streams, by full name.
	owners map[string]string
}

// New reads the sink's bookmarks and opens the sources. Nothing runs until Run.
func New(sink Sink, configured []Source, options Options) (*Engine, error) {
	saved, err := sink.Load()
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, writer: newWriter(sink), saved: saved, journal: journal{news: make(chan struct{}, 1)}}
	e.options.Log = slog.New(slog.NewMultiHandler(options.Log.Handler(), logs.NewHandler(slog.LevelInfo, e.journal.addLog)))
	e.owners = map[string]string{}
	for _, c := range configured {
		src := e.openSource(c)
		chosen, _ := sources.Select(src.Streams, c.Settings.Streams)
		if err := e.claimNames(src, chosen); err != nil {
			return nil, err
		}
		e.sources = append(e.sources, src)
	}
	for _, src := range e.sources {
		chosen, _ := sources.Select(src.Streams, src.settings.Streams)
		workers, err := e.newWorkers(src, chosen, src.Streams)
		if err != nil {
			return nil, err
		}
		e.workers = append(e.workers, workers...)
	}
	return e, nil
}

// Run works until ctx ends or, unless Continuous, every stream has had its
// pass. All is committed when it returns. An unfinished single pass gives the
// context's error or an *Incomplete. Call it once.
func (e *Engine) Run(ctx context.Context) error {
	defer e.writer.start()()
	endJournal := e.keepJournal()
	for _, w := range e.allWorkers() {
		e.running.Go(func() { w.run(ctx) })
	}
	for _, src := range e.sources {
		if e.options.Continuous && src.Survey != nil {
			e.running.Go(func() { e.serveSurveys(ctx, src) })
		}
	}
	if e.options.Continuous {
		e.running.Go(func() { e.watchForEdits(ctx) })
	}
	e.running.Wait()
	if e.options.Continuous {
		endJournal("quit", nil)
		return nil
	}
	err := incomplete(e.Snapshot())
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	endJournal(resultOf(err), err)
	return err
}

func (e *Engine) allWorkers() []*worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.workers)
}
