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

func runApp(ctx context.Context, p *program, same sameAccount, args []string) error {
	if len(args) > 0 {
		if p.dbFlag != "" || same.names != nil {
			return usagef("%s would be opened read-only, so --db and --%s do not apply; leave them out", args[0], sameAccountFlag)
		}
		return openFile(ctx, p, args[0], "")
	}
	cfg, err := p.loadConfig()
	if info, statErr := os.Stat(p.dbFlag); statErr == nil && info.Size() > 0 {
		switch {
		case errors.Is(err, config.ErrNoConfig):
			return openFile(ctx, p, p.dbFlag, "There is no config to sync it with; tapdeck init writes one.")
		case err == nil && same.names == nil && !mayFill(cfg):
			return openFile(ctx, p, p.dbFlag, "Another config or key filled it, so it is not synced.\nIf it is yours, run tapdeck sync with this --db once.")
		}
	}
	if errors.Is(err, config.ErrNoConfig) && p.onTerminal() {
		return setUp(ctx, p, same, config.FileName)
	}
	if err != nil {
		return err
	}
	if !p.onTerminal() {
		return usagef("the app needs a terminal; in scripts use `tapdeck sync`")
	}
	return showApp(ctx, p, same, cfg)
}

// showApp syncs in the background until the user quits.
func showApp(ctx context.Context, p *program, same sameAccount, cfg *config.Config) error {
	confirmed, err := same.sourcesIn(cfg)
	if err != nil {
		return err
	}
	lines, requests := ring.New[logs.Entry](keptOnScreen), ring.New[sources.Request](keptOnScreen)
	options := sync.Options{Log: slog.New(logs.NewHandler(slog.LevelDebug, lines.Add)), Observe: requests.Add, Continuous: true, SameAccount: confirmed}
	return newRunner(p, nil).withEngine(ctx, cfg, options, func(engine *sync.Engine, db *storage.DB) error {
		running, stop := context.WithCancel(ctx)
		stopped := make(chan error)
		go func() { stopped <- engine.Run(running) }()
		var addSource ui.AddSource
		if cfg.Path != "" {
			addSource = (&adder{p: p, cfg: *cfg, engine: engine, db: db, log: options.Log}).add
		}
		err := ui.Run(ctx, ui.Options{
			AddSource: addSource,
			Engine:    engine, Logs: lines, Requests: requests, Database: cfg.Database, Size: db.Size,
			Recipes: recipesFor(cfg), History: historyPath(), Timezone: cfg.Timezone, Config: cfg.Path, Demo: cfg.Path == "", Sources: cfg.Sources,
			Inputs: p.inputs(cfg.Database), SavePace: savePace, Report: func(path string) error { return saveReport(p, cfg.Database, cfg.Path, path) },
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
	return recipesNaming(names)
}

// recipesNaming gives the ready-made queries for some sources, whose names are by type.
func recipesNaming(names map[string]string) []recipes.Recipe {
	var all []recipes.Source
	for _, c := range connectors {
		all = append(all, recipes.Source{Type: c.Type, Name: names[c.Type], Book: c.Recipes})
	}
	return recipes.For(all)
}

func historyPath() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "tapdeck", "history.json")
}
