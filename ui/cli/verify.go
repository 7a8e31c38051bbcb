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
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/ui/internal/wording"
)

// errDiffers ends a verify that found the file and a source to disagree.
var errDiffers = errors.New("the file differs from the source")

type verifyOptions struct {
	run            runFlags
	streams        []string
	since          string
	hasSince       bool
	repair, asJSON bool
}

func (o *verifyOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.streams, "stream", nil, "verify only this `stream`; repeat it or use a glob for more")
	flags.StringVar(&o.since, "since", "", "leave out what is older than this `date`, or age such as 30d")
	flags.BoolVar(&o.repair, "repair", false, "read again the ranges that differ")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	o.run.addFlags(cmd, "info")
}

func newVerifyCommand(p *program) *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Compare what the file holds with the sources' own counts",
		Long: `Compare what the file holds with the sources' own counts, range by range.

It says what it will cost before it starts: at most a fifth of the export bytes of
reading the same span. A stream that cannot be counted is listed as unchecked.

Exit codes: 0 all that was checked agrees, 4 something differs, 1 a stream failed,
2 bad usage or config, 3 stopped by a daily budget.`,
		Example: "  tapdeck verify --stream pendo_guide_events --since 30d --repair",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.hasSince = cmd.Flags().Changed("since")
			return runVerify(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("stream", p.completeStreams)
	return cmd
}

func runVerify(ctx context.Context, p *program, o verifyOptions) error {
	cfg, options, err := o.run.prepare(p, o.streams)
	if err != nil {
		return err
	}
	options.Verify = &sync.Verification{Repair: o.repair}
	if o.hasSince {
		if options.Verify.Since, err = parseSince(o.since, p.Clock.Now().In(cfg.Timezone)); err != nil {
			return err
		}
	}
	// Reading comes first, because opening for writing would create the file.
	stored, err := p.stored(cfg.Database)
	if err != nil {
		return err
	}
	return newRunner(p, nil).withEngine(ctx, cfg, options, func(engine *sync.Engine, _ *storage.DB) error {
		selected, _ := selectedIn(engine.Snapshot(), stored.Streams)
		p.log.Info(verifyCost(selected, o.repair))
		err := engine.Run(ctx)

		after := engine.Snapshot()
		report := newVerifyReport(cfg.Database, after.Streams, options.Verify.Since, wording.MostVerifyBytes(selected...))
		if _, others := selectedIn(after, stored.Streams); len(o.streams) == 0 {
			report.addUnselected(others)
		}
		write := func(out io.Writer) error { return report.writeText(out, cfg.Timezone) }
		if o.asJSON {
			write = func(out io.Writer) error { return writeJSON(out, report) }
		}
		if err := cmp.Or(write(p.Out), report.failure(err, o.repair)); err != nil {
			return fmt.Errorf("%w%s", err, pendingNotice(after.Streams))
		}
		level := slog.LevelInfo
		if report.Result == wording.Unchecked {
			level = slog.LevelWarn
		}
		p.log.Log(ctx, level, "verify complete: "+report.summary(), "database", cfg.Database)
		return nil
	})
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

func verifyCost(streams []sync.StreamStatus, repair bool) string {
	text := "verifying costs " + wording.VerifyCost(streams...)
	if wording.MostVerifyBytes(streams...) == 0 {
		text += ", and 0 bytes of exports"
	} else {
		text += ", a fifth of reading again, besides calls"
		for _, s := range streams {
			if s.ReadBytes > 0 {
				text += "; " + s.Name + " " + wording.VerifyCost(s)
			}
		}
	}
	if repair {
		text += ". Reading again what differs comes on top"
	}
	return text
}
