package cli

import (
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tapdeck/internal/logs"
	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sync"
)

// logFlags say how much a command logs, and in what form.
type logFlags struct {
	format, level string
	given         func(flag string) bool
}

func (f *logFlags) addFlags(cmd *cobra.Command, usualLevel string) {
	flags := cmd.Flags()
	f.given = flags.Changed
	flags.StringVar(&f.format, "log-format", "text", "`format` of the log: text or json")
	flags.StringVar(&f.level, "log-level", usualLevel, "lowest `level` to log: debug (every request), info, warn or error")
	offer(cmd, "log-format", "text", "json")
	offer(cmd, "log-level", "debug", "info", "warn", "error")
}

// apply replaces the program's log, so that a failing run's last line has the chosen form too.
func (f *logFlags) apply(p *program) error {
	var level slog.Level
	if level.UnmarshalText([]byte(f.level)) != nil || level > slog.LevelError {
		return usagef("--log-level is debug, info, warn or error, not %q", f.level)
	}
	switch strings.ToLower(f.format) {
	case "text":
		p.log = slog.New(logs.NewText(p.Err, level))
	case "json":
		p.log, p.logIsRead = slog.New(logs.NewJSON(p.Err, level)), true
	default:
		return usagef("--log-format is text or json, not %q", f.format)
	}
	return nil
}

// bars returns nil if the user asked for a log, or if out cannot show them.
func (f *logFlags) bars(out io.Writer) *bars {
	if f.given("log-level") || f.given("log-format") {
		return nil
	}
	return barsOn(out)
}

// runFlags are shared by the commands that run the engine once on the file.
type runFlags struct {
	log         logFlags
	sameAccount sameAccount
	wait        bool
}

func (f *runFlags) addFlags(cmd *cobra.Command, usualLevel string) {
	f.log.addFlags(cmd, usualLevel)
	f.sameAccount.addFlag(cmd)
	cmd.Flags().BoolVar(&f.wait, "wait", false, "sleep until a spent daily budget resets or another tapdeck leaves the file, instead of exiting")
}

// prepare sets up the log, and returns the config, narrowed to the streams if any are named, and the engine's options.
func (f *runFlags) prepare(p *program, streams []string) (cfg *config.Config, options sync.Options, err error) {
	if err := f.log.apply(p); err != nil {
		return nil, options, err
	}
	if cfg, err = p.loadConfig(); err != nil {
		return nil, options, err
	}
	if options.SameAccount, err = f.sameAccount.sourcesIn(cfg); err != nil {
		return nil, options, err
	}
	options.WaitForBudget = f.wait
	return cfg, options, narrow(cfg, streams)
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

func offer(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
