// Package enginetest runs the real engine on a real file, for the tests of connectors.
package enginetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	gosync "sync"
	"testing"

	"tapdeck/internal/clock"
	"tapdeck/internal/logs"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/sync/internal/commit"
)

// Harness is one database file and the config that fills it.
type Harness struct {
	// Path is the database file.
	Path string
	// Options are those of the next run.
	Options sync.Options
	// Wrap, if set, stands between the engine and the file.
	Wrap func(*storage.DB) commit.Sink

	tb         testing.TB
	connectors []sources.Connector
	sources    []sync.Source
	log        lockedBuffer
}

// New returns a harness with an empty folder. The end of the log is shown if the test fails.
func New(tb testing.TB, clk clock.Clock, connectors ...sources.Connector) *Harness {
	dir := tb.TempDir()
	r := &Harness{Path: filepath.Join(dir, "test.db"), tb: tb, connectors: connectors}
	r.Options = sync.Options{Clock: clk, Log: slog.New(logs.NewText(&r.log, slog.LevelDebug)), SpoolDir: dir}
	tb.Cleanup(func() {
		const shown = 8000
		if log := r.Log(); tb.Failed() {
			tb.Log("end of the log:\n" + log[max(len(log)-shown, 0):])
		}
	})
	return r
}

// Configure sets the config for later runs.
func (r *Harness) Configure(yaml string) {
	r.tb.Helper()
	cfg, err := config.Parse([]byte(yaml), filepath.Dir(r.Path), r.connectors)
	if err != nil {
		r.tb.Fatal(err)
	}
	r.sources, r.Options.Timezone = nil, cfg.Timezone
	for _, s := range cfg.Sources {
		r.sources = append(r.sources, sync.Source{Name: s.Name, Settings: s.Settings, Open: s.Open})
	}
}

// Start opens the file and runs an engine on it, as a new process would.
// Wait returns the run's result once the file is closed.
func (r *Harness) Start(ctx context.Context) (engine *sync.Engine, wait func() error) {
	r.tb.Helper()
	db, err := storage.Open(r.Path)
	if err != nil {
		r.tb.Fatal(err)
	}
	var sink commit.Sink = db
	if r.Wrap != nil {
		sink = r.Wrap(db)
	}
	if engine, err = sync.New(sink, r.sources, r.Options); err != nil {
		r.tb.Fatal(errors.Join(err, db.Close()))
	}
	result := make(chan error, 1)
	go func() {
		err := engine.Run(ctx)
		result <- errors.Join(err, db.Close())
	}()
	wait = gosync.OnceValue(func() error { return <-result })
	r.tb.Cleanup(func() { _ = wait() })
	return engine, wait
}

// Refusal is why no engine can be made for the file and the config, if there is a reason.
func (r *Harness) Refusal() error {
	db, err := storage.Open(r.Path)
	if err != nil {
		return err
	}
	_, err = sync.New(db, r.sources, r.Options)
	return errors.Join(err, db.Close())
}

// Sync makes one pass, as `tapdeck sync` does. An unfinished one gives a *sync.Incomplete.
func (r *Harness) Sync() error {
	r.tb.Helper()
	_, wait := r.Start(r.tb.Context())
	return wait()
}

// MustSync fails the test unless the pass is complete.
func (r *Harness) MustSync() {
	r.tb.Helper()
	if err := r.Sync(); err != nil {
		r.tb.Fatalf("sync: %v", err)
	}
}

// Log is all that the runs have logged.
func (r *Harness) Log() string {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return r.log.buffer.String()
}

type lockedBuffer struct {
	mu     gosync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

// Describe opens a source without any I/O, to list its streams. The keys are those that it requires.
func Describe(tb testing.TB, connector sources.Connector, keys string) sources.Source {
	tb.Helper()
	cfg, err := config.Parse(fmt.Appendf(nil, "sources: {%s: {%s}}", connector.Type, keys), ".", []sources.Connector{connector})
	if err != nil {
		tb.Fatal(err)
	}
	return cfg.Sources[0].Open(sources.Env{})
}
