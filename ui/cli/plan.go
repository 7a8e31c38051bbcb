package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/logs"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

type planOptions struct {
	streams         []string
	asJSON, restart bool
}

func (o *planOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.streams, "stream", nil, "estimate only this `stream`, selected or not; repeat it or use a glob for more")
	flags.BoolVar(&o.restart, "restart-backfill", false, "estimate the cost of reading everything again")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
}

func newPlanCommand(p *program) *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Say what a sync would fetch and cost, and when it would end",
		Long: `Say what a sync would fetch and cost, and when it would end.

It makes a few calls for each stream, but starts no export and writes nothing,
and it works beside a running sync. A size comes from earlier exports or from
a cheap count. Without either it is unknown, and the figures say "at least".`,
		Example: "  tapdeck plan\n  tapdeck plan --stream marketo_activities --json",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runPlan(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("stream", p.completeStreams)
	return cmd
}

func runPlan(ctx context.Context, p *program, o planOptions) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	if err := narrow(cfg, o.streams); err != nil {
		return err
	}
	return printPlan(ctx, p, cfg, sync.Options{RestartBackfill: o.restart}, o.asJSON)
}

func printPlan(ctx context.Context, p *program, cfg *config.Config, options sync.Options, asJSON bool) error {
	estimates, err := estimate(ctx, p, cfg, options)
	if err != nil {
		return err
	}
	if asJSON {
		return cmp.Or(writePlanJSON(p.Out, estimates), estimateError(estimates))
	}
	return cmp.Or(writePlan(p.Out, estimates, p.Clock.Now().In(cfg.Timezone)), estimateError(estimates))
}

// estimate only reads the file, and takes one that is not there yet for empty.
func estimate(ctx context.Context, p *program, cfg *config.Config, options sync.Options) ([]sync.Estimate, error) {
	saved, err := storedFor(cfg)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fileError(err)
	}
	options.Clock, options.Log = p.Clock, slog.New(logs.NewText(p.Err, slog.LevelWarn))
	return sync.EstimateAll(ctx, saved, engineSources(cfg), options), ctx.Err()
}

// storedFor leaves out what a sync would forget because the host has changed, and refuses what it would refuse.
func storedFor(cfg *config.Config) (storage.Saved, error) {
	saved, err := storage.Inspect(cfg.Database)
	for i := 0; err == nil && i < len(cfg.Sources); i++ {
		var moved bool
		source := cfg.Sources[i]
		moved, err = storage.Moved(cfg.Database, source.Name, source.Open(sources.Env{}).Host)
		if moved {
			delete(saved.Memory, source.Name)
			maps.DeleteFunc(saved.Bookmarks, func(_ string, b storage.Bookmark) bool { return b.Source == source.Name })
		}
	}
	return saved, err
}

func estimateError(estimates []sync.Estimate) error {
	var failed []sync.Estimate
	for _, e := range estimates {
		if e.Err != nil {
			failed = append(failed, e)
		}
	}
	if failed == nil {
		return nil
	}
	return fmt.Errorf("%s could not be estimated; %s: %w", show.Plural(int64(len(failed)), "stream"), failed[0].Stream, failed[0].Err)
}

func writePlan(out io.Writer, estimates []sync.Estimate, now time.Time) error {
	text := listing{zone: now.Location()}
	for _, e := range estimates {
		text.heading(e.Stream + ": " + wording.Estimate(e, now))
		text.ranges("fetch", e.Ranges, "")
		text.ranges("count", e.Checked, "")
	}
	total := sync.Total(estimates)
	text.heading("")
	text.heading("In all: " + wording.Estimate(total, now) + ".")
	if total.Exports > 0 && total.Bytes == nil {
		text.heading("A first export will show the unknown sizes. A large stream takes more exports, and may take days.")
	}
	if total.Resets > 0 {
		text.heading("`tapdeck sync --wait` sleeps through the resets; so does the app.")
	}
	return text.writeTo(out)
}
