package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"tapdeck/internal/clock"
	"tapdeck/sources/config"
	"tapdeck/sync"
	"tapdeck/ui/internal/demo"
)

const demoDatabase = "tapdeck-demo.db"

func newDemoCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run the app against built-in simulators, into " + demoDatabase,
		Args:  noArguments,
		RunE:  func(cmd *cobra.Command, _ []string) error { return runDemo(cmd.Context(), p) },
	}
}

func runDemo(ctx context.Context, p *program) error {
	watched, path := p.onTerminal(), cmp.Or(p.dbFlag, demoDatabase)
	_, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		p.log.Info("giving the demo a past: syncing it as on three earlier days")
	}
	servers, err := demo.Start(p.Clock, watched, func(then clock.Clock, yaml string) error {
		if !isNew {
			return nil // The file has its past, and time in it only goes forward.
		}
		cfg, err := demoConfig(yaml, path)
		if err != nil {
			return err
		}
		quiet := newRunner(p, nil)
		quiet.clock, quiet.log = then, slog.New(slog.DiscardHandler)
		return syncOnce(ctx, quiet, cfg, sync.Options{})
	})
	if err != nil {
		return err
	}
	defer servers.Close()
	cfg, err := demoConfig(servers.Config, path)
	if err != nil {
		return err
	}
	if watched {
		return showApp(ctx, p, sameAccount{}, cfg)
	}
	return syncOnce(ctx, newRunner(p, nil), cfg, sync.Options{})
}

func demoConfig(yaml, path string) (*config.Config, error) {
	cfg, err := config.Parse([]byte(yaml), ".", connectors)
	if err == nil {
		cfg.Database = path
	}
	return cfg, err
}
