package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"tapdeck/internal/logs"
	"tapdeck/internal/recipes"
	"tapdeck/internal/ring"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui"
)

// keptOnScreen is how many log lines, and how many requests, can be scrolled back to.
const keptOnScreen = 10_000

func (p *program) runApp(ctx context.Context) error {
	cfg, err := p.loadConfig()
	if errors.Is(err, config.ErrNoConfig) && p.onTerminal() {
		return p.setUp(ctx, config.FileName)
	}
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
	vouched, err := p.vouchedFor(cfg)
	if err != nil {
		return err
	}
	lines, requests := ring.New[logs.Entry](keptOnScreen), ring.New[sources.Request](keptOnScreen)
	options := sync.Options{Log: slog.New(logs.NewHandler(slog.LevelDebug, lines.Add)), Observe: requests.Add, Continuous: true, SameAccount: vouched}
	return p.withEngine(ctx, cfg, options, func(engine *sync.Engine, db *storage.DB) error {
		running, stop := context.WithCancel(ctx)
		stopped := make(chan error)
		go func() { stopped <- engine.Run(running) }()
		err := ui.Run(ctx, ui.Options{
			Engine: engine, Logs: lines, Requests: requests, Database: cfg.Database, Size: db.Size,
			Recipes: recipesFor(cfg), History: historyPath(), Timezone: cfg.Timezone, Config: cfg.Path, Sources: cfg.Sources,
			Inputs: p.inputs(cfg.Database), SavePace: savePace, Report: func(path string) error { return p.saveReport(cfg.Database, cfg.Path, path) },
		})
		stop()
		return errors.Join(err, <-stopped, ctx.Err())
	})
}

func recipesFor(cfg *config.Config) []recipes.Recipe {
	names := map[string]string{}
	for _, s := range slices.Backward(cfg.Sources) {
		names[s.Type] = s.Name
	}
	return recipes.For(names)
}

func historyPath() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "tapdeck", "history.json")
}
