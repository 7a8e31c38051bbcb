package cli

import (
	"context"
	"slices"
	stdsync "sync"

	"github.com/spf13/cobra"

	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/storage/export"
	"tapdeck/sync"
	"tapdeck/ui/internal/advice"
	"tapdeck/ui/internal/question"
)

func (p *program) extractCommand() *cobra.Command {
	var asked question.Asked
	var assignments []string
	var to output
	var options sync.Options
	var logFormat, logLevel string
	var priceOnly bool
	cmd := &cobra.Command{
		Use:   "extract STREAM",
		Short: "Fetch and write exactly the rows of one question",
		Long: `Fetch and write exactly the rows of one question.

The config's streams, dates and selections play no part. Only what the file lacks is
fetched. It is kept in a table of its own, so the sync's tables stay as they
are. Days are in the config's timezone. A stream that is read by time goes back
90 days unless --since is given. If it is interrupted, the same command carries on.`,
		Example: `  tapdeck extract marketo_activities --since 2026-11-01 --until 2026-11-30 \
    --set "activity_types=Click Email" --output clicks.xlsx
  tapdeck extract marketo_leads --set "static_list=Webinar guests" --output guests.csv`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeStreams,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := p.chooseLog(logFormat, logLevel); err != nil {
				return err
			}
			if asked.Set, err = question.Assignments(assignments); err != nil {
				return usagef("--set %v", err)
			}
			cfg, put, err := p.putQuestion(args[0], asked, &options)
			if err != nil {
				return err
			}
			options.Extract = &put.Extract
			if priceOnly {
				return p.printPrice(cmd.Context(), cfg, options, false)
			}
			if !cmd.Flags().Changed("log-level") && !cmd.Flags().Changed("log-format") {
				p.bars = barsOn(p.Err)
			}
			return p.extract(cmd.Context(), cfg, options, to)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&asked.Since, "since", "", "the first `day`, a time, or an age such as 30d or 3mo")
	flags.StringVar(&asked.Until, "until", "", "the last `day`, which is included, or a time, which is not")
	flags.StringArrayVar(&assignments, "set", nil, "`key=value` for one of the source's config keys; repeat it for more keys, or for a list")
	flags.BoolVar(&asked.Fresh, "fresh", false, "fetch it all, even what the file holds")
	flags.BoolVar(&priceOnly, "plan", false, "only say what it would cost")
	to.addFlags(cmd)
	p.offerRunFlags(cmd, &options, &logFormat, &logLevel, "info")
	return cmd
}

// putQuestion returns a config whose one source is the question's.
func (p *program) putQuestion(stream string, asked question.Asked, options *sync.Options) (cfg *config.Config, put question.Put, err error) {
	if cfg, err = p.loadStreams([]string{stream}, options); err != nil {
		return nil, put, err
	}
	if len(cfg.Sources) > 1 {
		return nil, put, usagef("%.60q could be a stream of %s or of %s; put the source's name before it", stream, cfg.Sources[0].Name, cfg.Sources[1].Name)
	}
	if put, err = asked.Of(cfg.Sources[0], cfg.Sources[0].Settings.Streams[0], p.Clock.Now()); err != nil {
		return nil, put, usageError{err}
	}
	cfg.Sources[0] = put.Config
	return cfg, put, nil
}

func (p *program) extract(ctx context.Context, cfg *config.Config, options sync.Options, to output) error {
	// Before anything is spent.
	if _, err := p.exportOptions(to); err != nil {
		return err
	}
	if !to.toStdout() {
		if err := export.Writable(to.path, p.inputs(cfg.Database)); err != nil {
			return usageError{err}
		}
	}
	options.Log = p.log
	if p.bars != nil {
		options.Log = p.bars.log()
		if quotes, err := p.quotes(ctx, cfg, options); err == nil && len(quotes) == 1 && quotes[0].Err == nil {
			p.log.Info(quotes[0].Stream + ": " + advice.Estimate(quotes[0], p.Clock.Now().In(cfg.Timezone)))
		}
	}
	// It is written before the engine ends, which gives back the rows that were copied from the sync's table.
	var unwritten error
	var summary string
	endBars := func() {}
	options.Extract.Deliver = func(ctx context.Context, answer sync.Answer) error {
		endBars()
		summary, unwritten = p.writeAnswer(ctx, cfg, answer, to)
		return nil
	}
	return p.withEngine(ctx, cfg, options, func(engine *sync.Engine, _ *storage.DB) error {
		if p.bars != nil {
			endBars = stdsync.OnceFunc(p.bars.follow(ctx, engine))
		}
		err := engine.Run(ctx)
		endBars()
		switch {
		case unwritten != nil:
			return unwritten
		case summary != "":
			p.log.Info("wrote " + summary)
			return nil
		case slices.ContainsFunc(engine.Snapshot().Streams, func(s sync.StreamStatus) bool { return s.Failure != nil && s.Failure.BadChoice }):
			return usageError{err}
		}
		return err
	})
}

// writeAnswer returns the summary of what it wrote.
func (p *program) writeAnswer(ctx context.Context, cfg *config.Config, answer sync.Answer, to output) (string, error) {
	query, err := answer.Rows.SQL(cfg.Database)
	if err != nil {
		return "", fileError(err)
	}
	rows, err := p.write(ctx, cfg.Database, query, to, unshaped, func(*storage.Result) []string { return question.Caveats(answer, cfg.Timezone) })
	return question.Summary(answer, rows, p.Clock.Now().In(cfg.Timezone)), err
}
