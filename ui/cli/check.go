package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage"
)

func (p *program) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Test each source's credentials and permissions, and show its remaining quota",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := p.loadConfig()
			if err != nil {
				return err
			}
			return p.check(cmd.Context(), cfg)
		},
	}
}

// openAside opens a source outside any sync. It knows what the file remembers, and changes nothing there.
func (p *program) openAside(cfg *config.Config, s config.Source) (sources.Source, sources.Watcher) {
	saved, _ := storage.Inspect(cfg.Database) // There may be no file yet.
	source := s.Open(sources.Env{Name: s.Name, Streams: s.Settings.Streams, Clock: p.Clock, Memory: sources.NewScratch(saved.Memory[s.Name])})
	if source.Now == nil {
		source.Now = p.Clock.Now
	}
	return source, sources.Errand(s.Name, p.log, p.Clock)
}

// check prints a report, and returns its failures.
func (p *program) check(ctx context.Context, cfg *config.Config) (failures error) {
	line := func(verdict, subject, detail string) {
		_, _ = fmt.Fprintln(p.Out, strings.TrimRight(show.Clean(fmt.Sprintf("  %-7s%-29s%s", verdict, subject, detail)), " "))
	}
	for _, s := range cfg.Sources {
		source, w := p.openAside(cfg, s)
		_, _ = fmt.Fprintf(p.Out, "%s (%s)\n", s.Name, show.Clean(cmp.Or(source.Host, s.Type)))
		chosen, _ := sources.Select(source.Streams, s.Settings.Streams)
		findings := []sources.Finding{{Subject: "settings", Detail: "this source has no check of its own"}}
		if source.Check != nil {
			findings = source.Check(ctx, w, chosen)
		}
		for _, f := range findings {
			if f.Err == nil {
				line("ok", f.Subject, f.Detail)
				continue
			}
			line("FAILED", f.Subject, f.Err.Error())
			failures = errors.Join(failures, fmt.Errorf("%s: %w", s.Name, f.Err))
		}
		if len(findings) > 0 && findings[0].Err != nil {
			continue
		}
		if source.Survey == nil || source.Usage == nil {
			line("", "quota", "this source reports none")
			continue
		}
		if err := source.Survey(ctx, w); err != nil {
			line("", "quota", "unknown: "+err.Error())
			continue
		}
		for _, entry := range quotaReport(source.Usage(), p.Clock.Now()) {
			line("", entry[0], entry[1])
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
			entries = append(entries, [2]string{g.Name, fmt.Sprintf("%s of %s left until %s", amount(max(g.Limit-g.Used, 0)), amount(g.Limit), show.Moment(usage.Resets, now))})
		}
	}
	for _, tally := range usage.Tallies {
		for _, c := range tally.Counts {
			entries, tally.Name = append(entries, [2]string{tally.Name, c.Name + ": " + show.Count(c.Count)}), ""
		}
	}
	return entries
}
