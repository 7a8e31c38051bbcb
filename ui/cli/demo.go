package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"tapdeck/sources/config"
	"tapdeck/sync"
	"tapdeck/ui/internal/demo"
)

const demoDatabase = "tapdeck-demo.db"

func newDemoCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run the app against built-in simulators, into " + demoDatabase,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return runDemo(cmd.Context(), p) },
	}
}

func runDemo(ctx context.Context, p *program) error {
	watched := p.onTerminal()
	servers, err := demo.Start(p.Clock, watched)
	if err != nil {
		return err
	}
	defer servers.Close()
	cfg, err := config.Parse([]byte(servers.Config), ".", connectors)
	if err != nil {
		return err
	}
	cfg.Database = cmp.Or(p.dbFlag, demoDatabase)
	if watched {
		return showApp(ctx, p, appOptions{}, cfg)
	}
	return syncOnce(ctx, newRunner(p, nil), cfg, sync.Options{})
}
