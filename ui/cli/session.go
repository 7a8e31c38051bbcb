package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
)

// loadConfig finds and reads the config, with --db in place of its database.
func (p *program) loadConfig() (*config.Config, error) {
	path, err := config.Find(p.configFlag)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(path, connectors)
	if err == nil && p.dbFlag != "" {
		cfg.Database = p.dbFlag
	}
	return cfg, err
}

// withEngine holds the file open for writing while use runs an engine on it.
func (p *program) withEngine(ctx context.Context, cfg *config.Config, options sync.Options, use func(*sync.Engine, *storage.DB) error) (err error) {
	db, err := p.openForWriting(ctx, cfg.Database, options.WaitForBudget)
	if err != nil {
		return fileError(err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	for _, s := range cfg.Sources {
		bind := db.Bind
		if slices.Contains(options.SameAccount, s.Name) {
			bind = db.Rebind
		}
		if err := bind(s.Name, s.Open(sources.Env{}).Host); err != nil {
			return fileError(err)
		}
		if err := p.noteSettings(db, s); err != nil {
			return fileError(err)
		}
	}
	options.Clock, options.Command, options.SpoolDir = p.Clock, p.command, filepath.Dir(cfg.Database)
	options.Timezone = cfg.Timezone
	engine, err := sync.New(db, engineSources(cfg), options)
	if err != nil {
		return err
	}
	return use(engine, db)
}

// openForWriting can wait for its turn, for as long as another tapdeck has the file.
func (p *program) openForWriting(ctx context.Context, path string, wait bool) (*storage.DB, error) {
	for said := false; ; said = true {
		db, err := storage.Open(path)
		if !wait || !errors.Is(err, storage.ErrAnotherWriter) {
			return db, err
		}
		if !said {
			p.log.Info("waiting for another tapdeck to finish writing", "database", path)
		}
		if err := p.Clock.SleepUntil(ctx, p.Clock.Now().Add(time.Second)); err != nil {
			return nil, err
		}
	}
}

func engineSources(cfg *config.Config) (configured []sync.Source) {
	for _, s := range cfg.Sources {
		configured = append(configured, sync.Source{Name: s.Name, Settings: s.Settings, Open: s.Open})
	}
	return configured
}

// fileError counts the wrong file as bad usage, and a file that is busy or full as a failure.
func fileError(err error) error {
	if errors.Is(err, storage.ErrUnavailable) {
		return err
	}
	return usageError{err}
}
