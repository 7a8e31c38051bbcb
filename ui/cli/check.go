package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/clock"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
)

type checkOptions struct {
	asJSON bool
}

func newCheckCommand(p *program) *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test each source's credentials and permissions, and show its remaining quota",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runCheck(cmd.Context(), p, o)
		},
	}
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	return cmd
}

func runCheck(ctx context.Context, p *program, o checkOptions) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	ch := checker{out: p.Out, log: p.log, clock: p.Clock}
	if o.asJSON {
		return ch.writeJSON(ctx, cfg)
	}
	return ch.writeText(ctx, cfg)
}

// openAside opens a source outside any sync. It knows what the file remembers, and changes nothing there.
func openAside(cfg *config.Config, s config.Source, clk clock.Clock, log *slog.Logger) (sources.Source, sources.Watcher) {
	saved, _ := storage.Inspect(cfg.Database) // There may be no file yet.
	source := s.Open(sources.Env{
		Name: s.Name, Streams: s.Settings.Streams, Clock: clk, Memory: sources.NewScratch(saved.Memory[s.Name]),
		SampleKeys: func(stream string, most int) []string {
			return storage.SampleKeys(cfg.Database, s.Name+"_"+stream, most)
		},
	})
	if source.Now == nil {
		source.Now = clk.Now
	}
	return source, sources.LogWatcher(s.Name, log, clk)
}

// checker tests sources, for `check` and for set-up.
type checker struct {
	out   io.Writer
	log   *slog.Logger
	clock clock.Clock
}

// checkup is what checking one source found.
type checkup struct {
	source   config.Source
	host     string
	findings []sources.Finding
	// usage is nil if the source was not reached, or for the reason in noUsage.
	usage   *sources.Usage
	noUsage string
}

func (ch checker) examine(ctx context.Context, cfg *config.Config, s config.Source) checkup {
	source, w := openAside(cfg, s, ch.clock, ch.log)
	chosen, _ := sources.Select(source.Streams, s.Settings.Streams)
	c := checkup{source: s, host: source.Host, findings: []sources.Finding{{Subject: "settings", Detail: "this source has no check of its own"}}}
	if source.Check != nil {
		c.findings = source.Check(ctx, w, chosen)
	}
	if len(c.findings) > 0 && c.findings[0].Err != nil {
		return c
	}
	if source.RefreshUsage == nil || source.Usage == nil {
		c.noUsage = "this source reports none"
	} else if err := source.RefreshUsage(ctx, w); err != nil {
		c.noUsage = "unknown: " + err.Error()
	} else {
		c.usage = new(source.Usage())
	}
	return c
}

func (c checkup) failures() (all error) {
	for _, f := range c.findings {
		if f.Err != nil {
			all = errors.Join(all, fmt.Errorf("%s: %w", c.source.Name, f.Err))
		}
	}
	return all
}

// writeText prints a report, and returns its failures.
func (ch checker) writeText(ctx context.Context, cfg *config.Config) (failures error) {
	line := func(verdict, subject, detail string) {
		writeBeside(ch.out, fmt.Sprintf("  %-6s %-28s ", verdict, subject), detail)
	}
	for _, s := range cfg.Sources {
		// The heading comes first, as a host that does not answer takes a while.
		_, _ = fmt.Fprintf(ch.out, "%s (%s)\n", s.Name, show.Clean(cmp.Or(s.Open(sources.Env{}).Host, s.Type)))
		c := ch.examine(ctx, cfg, s)
		failures = errors.Join(failures, c.failures())
		for _, f := range c.findings {
			switch {
			case f.Err != nil:
				line("FAILED", f.Subject, f.Err.Error())
			case f.Warning:
				line("WARN", f.Subject, f.Detail)
			default:
				line("ok", f.Subject, f.Detail)
			}
		}
		if c.noUsage != "" {
			line("", "quota", c.noUsage)
		}
		if c.usage != nil {
			for _, entry := range quotaReport(*c.usage, ch.clock.Now()) {
				line("", entry[0], entry[1])
			}
		}
	}
	return failures
}

func quotaReport(usage sources.Usage, now time.Time) (entries [][2]string) {
	for _, g := range usage.Gauges {
		amount := show.Count
		if g.Bytes {
			amount = show.Bytes
		}
		if g.Daily {
			g.Resets = usage.Resets
		}
		if g.Daily || !g.Resets.IsZero() {
			entries = append(entries, [2]string{g.Name, fmt.Sprintf("%s of %s left until %s", amount(max(g.Limit-g.Used, 0)), amount(g.Limit), show.Moment(g.Resets, now))})
		}
	}
	for _, tally := range usage.Tallies {
		for _, c := range tally.Counts {
			entries, tally.Name = append(entries, [2]string{tally.Name, c.Name + ": " + show.Count(c.Count)}), ""
		}
	}
	return entries
}
