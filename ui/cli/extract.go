package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/selection"
	"tapdeck/ui/internal/wording"
)

type extractOptions struct {
	run         runFlags
	to          outputFlags
	request     selection.Form
	during      periodFlag
	assignments []string
	planOnly    bool
}

func (o *extractOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.request.Since, "since", "", "the first `day`, a time, or an age such as 30d or 3mo")
	flags.StringVar(&o.request.Until, "until", "", "the last `day`, which is included, or a time, which is not")
	flags.StringArrayVar(&o.assignments, "set", nil, "`key=value` for one of the source's config keys; repeat it for more keys, or for a list")
	flags.BoolVar(&o.request.Fresh, "fresh", false, "fetch it all, even what the file holds")
	flags.BoolVar(&o.planOnly, "plan", false, "only say what it would cost")
	o.during.addFlag(cmd)
	o.to.addFlags(cmd)
	o.run.addFlags(cmd, "info")
}

func newExtractCommand(p *program) *cobra.Command {
	var o extractOptions
	cmd := &cobra.Command{
		Use:   "extract STREAM",
		Short: "Fetch and write exactly the rows that you ask for, from one stream",
		Long: `Fetch and write exactly the rows that you ask for, from one stream.

The config's streams, dates and selections play no part. Only what the file lacks is
fetched. It is kept in a table of its own, so the sync's tables stay as they
are. Days are in the config's timezone. A stream that is read by time goes back
90 days unless --since is given. If it is interrupted, the same command carries on.`,
		Example: `  tapdeck extract marketo_activities --since 2026-11-01 --until 2026-11-30 \
    --set "activity_types=Click Email" --output clicks.xlsx
  tapdeck extract marketo_leads --set "static_list=Webinar guests" --output guests.csv`,
		Args:              oneArgument("a stream, as in `tapdeck extract marketo_leads --since 7d`"),
		ValidArgsFunction: p.completeStreams,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runExtract(cmd.Context(), p, o, args[0])
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runExtract(ctx context.Context, p *program, o extractOptions, stream string) error {
	cfg, options, err := o.run.prepare(p, []string{stream})
	if err != nil {
		return err
	}
	if len(cfg.Sources) > 1 {
		return usagef("%.60q could be a stream of %s or of %s; put the source's name before it", stream, cfg.Sources[0].Name, cfg.Sources[1].Name)
	}
	if o.request.Set, err = selection.Assignments(o.assignments); err != nil {
		return usagef("--set %v", err)
	}
	if o.during.given && o.request.Since+o.request.Until != "" {
		return errDuringAndDates
	} else if o.during.given {
		now := p.Clock.Now().In(cfg.Timezone)
		during, err := o.during.read(now)
		if err != nil {
			return err
		}
		o.request.Since = during.From.Format(time.RFC3339)
		if during.To.Before(now.Truncate(time.Second)) {
			o.request.Until = during.To.Format(time.RFC3339)
		}
	}
	checked, err := o.request.Check(cfg.Sources[0], cfg.Sources[0].Settings.Streams[0], p.Clock.Now())
	if err != nil {
		return usageError{err}
	}
	cfg.Sources[0], options.Extract = checked.Config, &checked.Extract
	if o.planOnly {
		return printPlan(ctx, p, cfg, options, false)
	}
	return fetchAndWrite(ctx, p, o, cfg, options)
}

func fetchAndWrite(ctx context.Context, p *program, o extractOptions, cfg *config.Config, options sync.Options) error {
	w, err := newResultWriter(p, o.to, cfg.Database)
	if err != nil {
		return err
	}
	if err := w.checkPath(); err != nil {
		return err
	}
	r := newRunner(p, o.run.log.bars(p.Err))
	if r.bars != nil {
		if estimates, err := estimate(ctx, p, cfg, options); err == nil && len(estimates) == 1 && estimates[0].Err == nil {
			p.log.Info(estimates[0].Stream + ": " + wording.Estimate(estimates[0], p.Clock.Now().In(cfg.Timezone)))
		}
	}
	// It is written before the engine ends, which gives back the rows that were copied from the sync's table.
	var unwritten error
	var summary string
	endBars := func() {}
	options.Extract.Deliver = func(ctx context.Context, answer sync.Answer) error {
		endBars()
		summary, unwritten = writeExtract(ctx, p, cfg, answer, w)
		return nil
	}
	err = r.withEngine(ctx, cfg, options, func(engine *sync.Engine, _ *storage.DB) error {
		endBars = r.showProgress(ctx, engine)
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
	if errors.Is(err, storage.ErrAnotherWriter) {
		return writeStored(ctx, p, cfg, options, w)
	}
	return err
}

// writeStored serves an extract while another tapdeck writes to the file.
func writeStored(ctx context.Context, p *program, cfg *config.Config, options sync.Options, w resultWriter) error {
	saved, err := storedFor(cfg)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileError(err)
	}
	options.Clock, options.Log = p.Clock, p.log
	answer, err := sync.ExtractStored(ctx, cfg.Database, saved, engineSources(cfg)[0], options)
	switch {
	case errors.Is(err, sync.ErrNotFetched):
		return fmt.Errorf("this extract has to fetch rows, and another tapdeck is already writing to %s; use view 5 in that app, or add --wait", cfg.Database)
	case errors.Is(err, sources.ErrBadChoice):
		return usageError{err}
	case err != nil:
		return err
	}
	summary, err := writeExtract(ctx, p, cfg, answer, w)
	if err == nil {
		p.log.Info("wrote " + summary)
	}
	return err
}

// writeExtract returns the summary of what it wrote.
func writeExtract(ctx context.Context, p *program, cfg *config.Config, answer sync.Answer, w resultWriter) (string, error) {
	sql, err := answer.Rows.SQL(cfg.Database)
	if err != nil {
		return "", fileError(err)
	}
	zone, err := p.zoneFor(cfg.Database)
	if err != nil {
		return "", fileError(err)
	}
	rows, err := w.write(ctx, query.Request{SQL: sql, Zone: zone}, unshaped, func(*query.Result) []string { return wording.ExtractCaveats(answer, cfg.Timezone) })
	return wording.ExtractSummary(answer, rows, p.Clock.Now().In(cfg.Timezone)), err
}
