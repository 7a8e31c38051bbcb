package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tapdeck/internal/logs"
	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
)

func (p *program) syncCommand() *cobra.Command {
	var options sync.Options
	var streams []string
	var format, level string
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Make one pass without the screen",
		Long:  "Make one pass without the screen.\n\nOn a terminal it shows progress bars and warnings, unless --log-level or --log-format is given.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.chooseLog(format, level); err != nil {
				return err
			}
			cfg, err := p.loadStreams(streams, &options)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("log-level") && !cmd.Flags().Changed("log-format") {
				p.bars = barsOn(p.Err)
			}
			return p.syncOnce(cmd.Context(), cfg, options)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&streams, "stream", nil, "sync only this `stream`, such as marketo_leads; repeat it or use a glob for more")
	flags.BoolVar(&options.RestartBackfill, "restart-backfill", false, "read everything again, keeping the stored rows")
	flags.BoolVar(&options.AcceptDeletions, "accept-deletions", false, "let rows go that the source lacks, even so many that they would be withheld")
	p.offerRunFlags(cmd, &options, &format, &level, "debug")
	return cmd
}

// offerRunFlags adds what the commands that run the engine once have in common.
func (p *program) offerRunFlags(cmd *cobra.Command, options *sync.Options, format, level *string, usualLevel string) {
	flags := cmd.Flags()
	p.offerSameAccount(cmd)
	flags.BoolVar(&options.WaitForBudget, "wait", false, "sleep until a spent daily budget resets or another tapdeck leaves the file, instead of exiting")
	flags.StringVar(format, "log-format", "text", "`format` of the log: text or json")
	flags.StringVar(level, "log-level", usualLevel, "lowest `level` to log: debug (every request), info, warn or error")
	_ = cmd.RegisterFlagCompletionFunc("stream", p.completeStreams)
	offer(cmd, "log-format", "text", "json")
	offer(cmd, "log-level", "debug", "info", "warn", "error")
}

// loadStreams reads the config, narrowed to the streams if any are named, and notes the sources that are vouched for.
func (p *program) loadStreams(streams []string, options *sync.Options) (*config.Config, error) {
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, err
	}
	if options.SameAccount, err = p.vouchedFor(cfg); err != nil {
		return nil, err
	}
	return cfg, narrow(cfg, streams)
}

func (p *program) chooseLog(format, levelName string) error {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil || level > slog.LevelError {
		return usagef("--log-level is debug, info, warn or error, not %q", levelName)
	}
	switch strings.ToLower(format) {
	case "text":
		p.log = slog.New(logs.NewText(p.Err, level))
	case "json":
		p.log = slog.New(logs.NewJSON(p.Err, level))
	default:
		return usagef("--log-format is text or json, not %q", format)
	}
	return nil
}

// narrow replaces the config's streams by those named, with or without their source's prefix.
func narrow(cfg *config.Config, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var known []string
	matched := map[string]bool{}
	for i := range cfg.Sources {
		source := &cfg.Sources[i]
		streams := source.Open(sources.Env{}).Streams
		source.Settings.Streams = nil
		for _, name := range names {
			if pattern, found := config.StreamPattern(name, source.Name, streams); found && !claimedByAnother(cfg, name, source.Name) {
				source.Settings.Streams, matched[name] = append(source.Settings.Streams, pattern), true
			}
		}
		for _, stream := range streams {
			known = append(known, source.Name+"_"+stream.Name)
		}
	}
	for _, name := range names {
		if !matched[name] {
			return usagef("%.60q is not a stream; %s", name, parse.Suggest(name, known))
		}
	}
	cfg.Sources = slices.DeleteFunc(cfg.Sources, func(s config.Source) bool { return len(s.Settings.Streams) == 0 })
	return nil
}

// claimedByAnother keeps a tap, which could have any stream, from taking a name that has another source's prefix.
func claimedByAnother(cfg *config.Config, name, source string) bool {
	hasPrefix := func(of string) bool { return strings.HasPrefix(strings.ToLower(name), of+"_") }
	return !hasPrefix(source) && slices.ContainsFunc(cfg.Sources, func(s config.Source) bool { return hasPrefix(s.Name) })
}

func (p *program) syncOnce(ctx context.Context, cfg *config.Config, options sync.Options) error {
	options.Log = p.log
	if p.bars != nil {
		options.Log = p.bars.log()
	}
	began := p.Clock.Now()
	return p.withEngine(ctx, cfg, options, func(engine *sync.Engine, _ *storage.DB) error {
		err := p.runShown(ctx, engine)
		streams := engine.Snapshot().Streams
		withheld := withheldNotice(streams)
		if err != nil {
			return fmt.Errorf("%w%s", err, withheld)
		}
		var rows int64
		for _, stream := range streams {
			rows += stream.Loaded
		}
		level := slog.LevelInfo
		if withheld != "" {
			level = slog.LevelWarn
		}
		p.log.Log(ctx, level, fmt.Sprintf("sync complete: read %s rows%s", humanize.Comma(rows), withheld),
			"database", cfg.Database, "took", p.Clock.Now().Sub(began).Round(time.Millisecond))
		return nil
	})
}

func (p *program) runShown(ctx context.Context, engine *sync.Engine) error {
	if p.bars != nil {
		defer p.bars.follow(ctx, engine)()
	}
	return engine.Run(ctx)
}

// withheldNotice ends a run's last line, if any stream kept rows that its source lacks.
func withheldNotice(streams []sync.StreamStatus) string {
	var kept []string
	for _, s := range streams {
		if s.PendingDeletions.Rows > 0 {
			kept = append(kept, show.Plural(s.PendingDeletions.Rows, "row")+" of "+s.Name)
		}
	}
	if kept == nil {
		return ""
	}
	return ". Withheld the deletion of " + strings.Join(kept, ", ") + "; " + howToAccept
}

const howToAccept = "if they are really gone, run `tapdeck sync --accept-deletions`"
