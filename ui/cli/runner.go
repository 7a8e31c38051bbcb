package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	gosync "sync"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/selection"
)

// runner runs the engine on the file, and shows how it goes.
type runner struct {
	clock clock.Clock
	log   *slog.Logger
	// bars stand in for the engine's log on a terminal. They may be nil.
	bars *bars
	// version and command are noted in the file.
	version, command string
}

func newRunner(p *program, bars *bars) runner {
	return runner{clock: p.Clock, log: p.log, bars: bars, version: p.Version, command: p.command}
}

// showProgress draws the bars, if there are any, until the first call of stop.
func (r runner) showProgress(ctx context.Context, engine *sync.Engine) (stop func()) {
	if r.bars == nil {
		return func() {}
	}
	return gosync.OnceFunc(r.bars.follow(ctx, engine))
}

func (r runner) engineLog() *slog.Logger {
	if r.bars == nil {
		return r.log
	}
	return r.bars.log()
}

// withEngine holds the file open for writing while use runs an engine on it.
func (r runner) withEngine(ctx context.Context, cfg *config.Config, options sync.Options, use func(*sync.Engine, *storage.DB) error) (err error) {
	db, err := r.openForWriting(ctx, cfg.Database, options.WaitForBudget)
	if err != nil {
		return fileError(err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	for _, s := range cfg.Sources {
		if err := r.bind(db, s, configMark(cfg.Path), slices.Contains(options.SameAccount, s.Name)); err != nil {
			return fileError(err)
		}
	}
	options.Clock, options.Command, options.SpoolDir = r.clock, r.command, filepath.Dir(cfg.Database)
	options.Timezone, options.Log = cfg.Timezone, cmp.Or(options.Log, r.engineLog())
	engine, err := sync.New(db, engineSources(cfg), options)
	if err != nil {
		return err
	}
	return use(engine, db)
}

// openForWriting can wait for its turn, for as long as another tapdeck has the file.
func (r runner) openForWriting(ctx context.Context, path string, wait bool) (*storage.DB, error) {
	for said := false; ; said = true {
		db, err := storage.Open(path)
		if !wait || !errors.Is(err, storage.ErrAnotherWriter) {
			return db, err
		}
		if !said {
			r.log.Info("waiting for another tapdeck to finish writing", "database", path)
		}
		if err := r.clock.SleepUntil(ctx, r.clock.Now().Add(time.Second)); err != nil {
			return nil, err
		}
	}
}

func engineSources(cfg *config.Config) (configured []sync.Source) {
	for _, s := range cfg.Sources {
		configured = append(configured, selection.ForEngine(s))
	}
	return configured
}

// bind ties the file to a source's host, and notes its settings.
func (r runner) bind(db *storage.DB, s config.Source, mark string, sameAccount bool) error {
	bind := db.Hosts.Bind
	if sameAccount {
		bind = db.Hosts.Rebind
	}
	if err := bind(s.Name, s.Open(sources.Env{}).Host); err != nil {
		return err
	}
	noted, err := json.Marshal(notedSettings{Version: r.version, Type: s.Type, Settings: s.Shown, Config: mark})
	if err == nil {
		err = db.Remember(s.Name, settingsMemory, noted)
	}
	if err != nil {
		return errors.Join(err, db.Rollback())
	}
	return db.Commit()
}
