package cli

import (
	"context"
	"errors"
	"log/slog"

	"tapdeck/internal/config"
	"tapdeck/internal/logs"
	"tapdeck/internal/ring"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui"
)

const logLinesOnScreen = 10_000

func (p *program) runApp(ctx context.Context) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	if !p.onTerminal() {
		return usagef("the app needs a terminal; in scripts use `tapdeck sync`")
	}
	return p.showApp(ctx, cfg)
}

// showApp syncs in the background until the user quits.
func (p *program) showApp(ctx context.Context, cfg *config.Config) error {
	lines := ring.New[logs.Entry](logLinesOnScreen)
	options := sync.Options{Log: slog.New(logs.NewHandler(slog.LevelDebug, lines.Add)), Continuous: true}
	return p.withEngine(cfg, options, func(engine *sync.Engine, db *storage.DB) error {
		running, stop := context.WithCancel(ctx)
		stopped := make(chan error)
		go func() { stopped <- engine.Run(running) }()
		err := ui.Run(ctx, ui.Options{Engine: engine, Logs: lines, Database: cfg.Database, Size: db.Size})
		stop()
		return errors.Join(err, <-stopped, ctx.Err())
	})
}
