package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/sources/config"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/verdict"
)

// errDiffers ends a verify that found the file and a source to disagree.
var errDiffers = errors.New("the file differs from the source")

// verifyFlags are the flags of `verify` that are not the engine's options.
type verifyFlags struct {
	streams        []string
	since          string
	repair, asJSON bool
}

func (p *program) verifyCommand() *cobra.Command {
	var options sync.Options
	var asked verifyFlags
	var format, level string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Compare what the file holds with the sources' own counts",
		Long: `Compare what the file holds with the sources' own counts, range by range.

It says what it will cost before it starts: at most a fifth of the export bytes of
reading the same span. A stream that cannot be counted is listed as unchecked.

Exit codes: 0 all that was checked agrees, 4 something differs, 1 a stream failed,
2 bad usage or config, 3 stopped by a daily budget.`,
		Example: "  tapdeck verify --stream pendo_guide_events --since 30d --repair",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := p.chooseLog(format, level); err != nil {
				return err
			}
			options.Verify = &sync.Verification{Repair: asked.repair}
			cfg, err := p.loadStreams(asked.streams, &options)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("since") {
				if options.Verify.Since, err = parseSince(asked.since, p.Clock.Now().In(cfg.Timezone)); err != nil {
					return err
				}
			}
			return p.verify(cmd.Context(), cfg, options, asked)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&asked.streams, "stream", nil, "verify only this `stream`; repeat it or use a glob for more")
	flags.StringVar(&asked.since, "since", "", "leave out what is older than this `date`, or age such as 30d")
	flags.BoolVar(&asked.repair, "repair", false, "read again the ranges that differ")
	flags.BoolVar(&asked.asJSON, "json", false, "print JSON")
	p.offerRunFlags(cmd, &options, &format, &level, "info")
	return cmd
}

func parseSince(text string, now time.Time) (time.Time, error) {
	since, err := parse.Since(text, now)
	if err != nil && parse.IsAge(text) {
		return since, usagef("--since %v", err)
	} else if err != nil {
		return since, usagef("--since %v, or an age such as 30d", err)
	}
	if !since.Before(now) {
		return since, usagef("--since %.40q is not in the past; give an earlier date, or an age such as 30d", text)
	}
	return since, nil
}

func (p *program) verify(ctx context.Context, cfg *config.Config, options sync.Options, asked verifyFlags) error {
	// Reading comes first, because opening for writing would create the file.
	stored, err := p.stored(cfg.Database)
	if err != nil {
		return err
	}
	options.Log = p.log
	return p.withEngine(ctx, cfg, options, func(engine *sync.Engine, _ *storage.DB) error {
		priced, _ := selectedIn(engine.Snapshot(), stored.Streams)
		p.sayPrice(priced, asked.repair)
		err := engine.Run(ctx)

		after := engine.Snapshot()
		report := newVerifyReport(cfg.Database, after.Streams, options.Verify.Since, verdict.MostBytes(priced...))
		if _, others := selectedIn(after, stored.Streams); len(asked.streams) == 0 {
			report.addUnselected(others)
		}
		write := func(out io.Writer) error { return report.writeText(out, cfg.Timezone) }
		if asked.asJSON {
			write = report.writeJSON
		}
		if err := cmp.Or(write(p.Out), report.failure(err, asked.repair)); err != nil {
			return fmt.Errorf("%w%s", err, withheldNotice(after.Streams))
		}
		level := slog.LevelInfo
		if report.Result == verdict.Unchecked {
			level = slog.LevelWarn
		}
		p.log.Log(ctx, level, "verify complete: "+report.tally(), "database", cfg.Database)
		return nil
	})
}

// selectedIn parts the stored streams into those that a run has, by name or by wildcard, and the others.
func selectedIn(run sync.Snapshot, stored []sync.StreamStatus) (selected, others []sync.StreamStatus) {
	for _, s := range stored {
		if at := slices.IndexFunc(run.Streams, func(in sync.StreamStatus) bool {
			matches, _ := path.Match(in.Name, s.Name)
			return in.Source == s.Source && (matches || in.Name == s.Name || in.Shared)
		}); at >= 0 {
			// An edited table is stored as holding nothing, yet all of it is counted.
			s.ReadBytes = max(s.ReadBytes, run.Streams[at].ReadBytes)
			selected = append(selected, s)
		} else {
			others = append(others, s)
		}
	}
	return selected, others
}

func (p *program) sayPrice(streams []sync.StreamStatus, repair bool) {
	text := "verifying costs " + verdict.Price(streams...)
	if verdict.MostBytes(streams...) == 0 {
		text += ", and 0 bytes of exports"
	} else {
		text += ", a fifth of reading again, besides calls"
		for _, s := range streams {
			if s.ReadBytes > 0 {
				text += "; " + s.Name + " " + verdict.Price(s)
			}
		}
	}
	if repair {
		text += ". Reading again what differs comes on top"
	}
	p.log.Info(text)
}
