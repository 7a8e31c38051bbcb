// Package sync is the engine. It plans what each stream should read, runs the
// reads in the background, takes the user's commands and offers snapshots.
// It knows no vendor and no SQL.
package sync

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"tapdeck/internal/clock"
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
	// Continuous repeats passes until the context ends, and obeys saved pauses.
	// Otherwise each stream makes one pass.
	Continuous bool
	// WaitForBudget sleeps through a spent daily budget, as Continuous always does.
	WaitForBudget bool
	// RestartBackfill restarts every stream before its first pass.
	RestartBackfill bool
}

// Engine syncs the selected streams of some sources into one sink.
type Engine struct {
	options Options
	writer  *writer
	saved   storage.Saved
	running sync.WaitGroup

	mu      sync.Mutex
	workers []*worker
}

// source is an open Source.
type source struct {
	sources.Source
	name     string
	settings sources.Settings
	// backlogChanged wakes the streams that are leaving quota to others.
	backlogChanged signal
}

// New reads the sink's bookmarks and opens the sources. Nothing runs until Run.
func New(sink Sink, configured []Source, options Options) (*Engine, error) {
	saved, err := sink.Load()
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, writer: newWriter(sink), saved: saved}
	for _, c := range configured {
		env := sources.Env{
			Name:     c.Name,
			Clock:    options.Clock,
			SpoolDir: options.SpoolDir,
			Memory:   newMemory(e.writer, c.Name, saved.Memory[c.Name]),
		}
		src := &source{Source: c.Open(env), name: c.Name, settings: c.Settings}
		chosen, _ := sources.Select(src.Streams, c.Settings.Streams)
		for _, stream := range chosen {
			w, err := e.newWorker(src, stream)
			if err != nil {
				return nil, err
			}
			e.workers = append(e.workers, w)
		}
	}
	return e, nil
}

// Run works until ctx ends or, unless Continuous, every stream has had its
// pass. All is committed when it returns. An unfinished single pass gives the
// context's error or an *Incomplete. Call it once.
func (e *Engine) Run(ctx context.Context) error {
	stopWriter := e.writer.start()
	for _, w := range e.allWorkers() {
		e.running.Go(func() { w.run(ctx) })
	}
	e.running.Wait()
	stopWriter()
	if e.options.Continuous {
		return nil
	}
	err := incomplete(e.Snapshot())
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (e *Engine) allWorkers() []*worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.workers)
}
