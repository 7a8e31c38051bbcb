package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/storage/answers"
	"tapdeck/sync"
)

type syncOptions struct {
	run                      runFlags
	streams                  []string
	restart, acceptDeletions bool
}

func (o *syncOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.streams, "stream", nil, "sync only this `stream`, such as marketo_leads; repeat it or use a glob for more")
	flags.BoolVar(&o.restart, "restart-backfill", false, "read everything again, keeping the stored rows")
	flags.BoolVar(&o.acceptDeletions, "accept-deletions", false, "let rows go that the source lacks, however many are pending deletion")
	o.run.addFlags(cmd, "debug")
}

func newSyncCommand(p *program) *cobra.Command {
	var o syncOptions
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Bring the file up to date once, without the app",
		Long:  "Bring the file up to date once, without the app.\n\nOn a terminal it shows progress bars and warnings, unless --log-level or --log-format is given.",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runSync(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("stream", p.completeStreams)
	return cmd
}

func runSync(ctx context.Context, p *program, o syncOptions) error {
	cfg, options, err := o.run.prepare(p, o.streams)
	if err != nil {
		return err
	}
	options.RestartBackfill, options.AcceptDeletions = o.restart, o.acceptDeletions
	return syncOnce(ctx, newRunner(p, o.run.log.bars(p.Err)), cfg, options)
}

func syncOnce(ctx context.Context, r runner, cfg *config.Config, options sync.Options) error {
	began := r.clock.Now()
	tuneForLoading()
	return r.withEngine(ctx, cfg, options, func(engine *sync.Engine, _ *storage.DB) error {
		stop := r.showProgress(ctx, engine)
		err := engine.Run(ctx)
		stop()
		logAlerts(ctx, r.log, answers.File{Path: cfg.Database, Now: r.clock.Now()})
		streams := engine.Snapshot().Streams
		pending := pendingNotice(streams)
		if err != nil {
			return fmt.Errorf("%w%s", err, pending)
		}
		var rows int64
		for _, stream := range streams {
			rows += stream.Loaded
		}
		level := slog.LevelInfo
		if pending != "" {
			level = slog.LevelWarn
		}
		r.log.Log(ctx, level, fmt.Sprintf("sync complete: read %s rows%s", humanize.Comma(rows), pending),
			"database", cfg.Database, "took", r.clock.Now().Sub(began).Round(time.Millisecond))
		return nil
	})
}

// logAlerts leaves the exit code to the pass.
func logAlerts(ctx context.Context, log *slog.Logger, file answers.File) {
	if ctx.Err() != nil {
		return
	}
	raised, err := file.Alerts(ctx)
	if err != nil {
		log.Warn("the alerts were not run: " + err.Error())
	}
	for _, alert := range raised {
		log.Warn(alert.String())
	}
}

// pendingNotice ends a run's last line, if any stream kept rows that its source lacks.
func pendingNotice(streams []sync.StreamStatus) string {
	var kept []string
	for _, s := range streams {
		if s.PendingDeletions.Rows > 0 {
			kept = append(kept, show.Plural(s.PendingDeletions.Rows, "row")+" of "+s.Name)
		}
	}
	if kept == nil {
		return ""
	}
	return ". Pending deletion: " + strings.Join(kept, ", ") + "; " + howToAccept
}

const howToAccept = "if they are really gone, run `tapdeck sync --accept-deletions`"
