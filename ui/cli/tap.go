package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	gosync "sync"

	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources/config"
	"tapdeck/sources/singer"
	"tapdeck/sync"
	"tapdeck/sync/tap"
)

type tapOptions struct {
	log                       logFlags
	discover, acceptDeletions bool
	catalogPath, statePath    string
}

func (o *tapOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.discover, "discover", false, "print the catalog")
	flags.StringVar(&o.catalogPath, "catalog", "", "catalog `file` that selects streams and fields (default: the config's streams)")
	flags.StringVar(&o.catalogPath, "properties", "", "the older name of --catalog")
	flags.StringVar(&o.statePath, "state", "", "state `file` to resume from")
	flags.BoolVar(&o.acceptDeletions, "accept-deletions", false, "send the deletion of rows that the source lacks, however many are pending deletion")
	o.log.addFlags(cmd, "debug")
	flags.Lookup("log-level").Usage = "lowest `level` to log: debug (every request), info (metrics), warn or error"
}

func newTapCommand(p *program) *cobra.Command {
	var o tapOptions
	cmd := &cobra.Command{
		Use:     "tap",
		Short:   "Act as a Singer tap: write messages to stdout, with no database",
		Example: "  tapdeck tap --config tapdeck.yaml --state state.json | target-jsonl > next-state.json",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runTap(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runTap(ctx context.Context, p *program, o tapOptions) error {
	// The log and the metrics share it.
	p.Err = &lockedWriter{out: p.Err}
	if err := o.log.apply(p); err != nil {
		return err
	}
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	cfg.Database = ""
	if o.discover {
		return writeCatalog(ctx, p, cfg)
	}
	var state tap.State
	if o.statePath != "" {
		if state, err = tap.LoadState(o.statePath); err != nil {
			return usagef("cannot read --state %s: %v; give the file in which the target saved the last state", o.statePath, err)
		}
	}
	fields, err := applyCatalog(cfg, o.catalogPath)
	if err != nil {
		return err
	}
	return sendMessages(ctx, p, o, cfg, state, fields)
}

type lockedWriter struct {
	mu  gosync.Mutex
	out io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(p)
}

// tapMetrics go out bare in a text log, because singer-python's parser wants the level first.
func tapMetrics(ctx context.Context, p *program, format string) tap.Metrics {
	if strings.EqualFold(format, "json") || !p.log.Enabled(ctx, slog.LevelInfo) {
		return func(line string) { p.log.Info(line) }
	}
	return func(line string) { _, _ = fmt.Fprintln(show.JSONWriter(p.Err), "INFO", line) }
}

func writeCatalog(ctx context.Context, p *program, cfg *config.Config) error {
	var catalog struct {
		Streams []tap.Entry `json:"streams"`
	}
	for _, s := range cfg.Sources {
		source, w := openAside(cfg, s, p.Clock, p.log)
		for _, d := range sync.Describe(ctx, source, s.Settings.Streams, w, func(sync.Described) bool { return true }) {
			switch {
			case d.Skipped != "":
				w.Log().Warn(fmt.Sprintf("%s is left out of the catalog: %s", d.Name, d.Skipped))
			case d.Err == nil:
				d.Columns = s.Settings.Exclude.Without(d.Columns)
				catalog.Streams = append(catalog.Streams, tap.NewEntry(s.Name, d))
			case d.Selected:
				return fmt.Errorf("%s_%s: %w", s.Name, d.Name, d.Err)
			default:
				w.Log().Warn(fmt.Sprintf("%s is left out of the catalog: %v", d.Name, d.Err))
			}
		}
	}
	return writeJSON(p.Out, catalog)
}

// applyCatalog replaces the config's streams by the catalog's, and returns the fields of those that it narrows.
func applyCatalog(cfg *config.Config, path string) (fields map[string]map[string]bool, err error) {
	if path == "" {
		return nil, nil
	}
	catalog, err := singer.LoadCatalog(path)
	if err != nil {
		return nil, usagef("cannot read --catalog %s: %v; `tapdeck tap --discover` prints a catalog", path, err)
	}
	fields = map[string]map[string]bool{}
	var names []string
	for _, e := range catalog.Streams {
		if name := cmp.Or(e.ID, e.Stream); e.Selected() {
			names, fields[name] = append(names, name), e.Fields()
		}
	}
	if names == nil {
		cfg.Sources = nil
	}
	return fields, narrow(cfg, names)
}

func sendMessages(ctx context.Context, p *program, o tapOptions, cfg *config.Config, state tap.State, fields map[string]map[string]bool) error {
	metrics := tapMetrics(ctx, p, o.log.format)
	if len(cfg.Sources) == 0 {
		p.log.Warn(`the catalog selects no stream; set "selected" to true in the metadata of those that you want`)
	}
	stdout := p.Out
	if isTerminal(stdout) {
		stdout = show.JSONWriter(stdout)
	} else if file, isFile := fileOf(stdout); isFile {
		stdout = file // Watch sees from a pipe that its reader has left.
	}
	ctx, out, stop := tap.Watch(ctx, stdout)
	defer stop()
	sink, configured, began := tap.NewSink(out, p.log, state, fields), engineSources(cfg), p.Clock.Now()
	sink.Follow(configured)
	options := sync.Options{Clock: p.Clock, Log: p.log, Observe: metrics.Request, SpoolDir: os.TempDir(), InOrder: true, AcceptDeletions: o.acceptDeletions}
	engine, err := sync.New(sink, configured, options)
	if err != nil {
		return usagef("cannot resume from --state: %v", cmp.Or(errors.Unwrap(err), err))
	}
	err = errors.Join(sink.Excuse(engine.Run(ctx)), sink.Finish())
	end := engine.Snapshot()
	metrics.Totals(sink, began, end)
	for _, s := range end.Streams {
		if s.PendingDeletions.Rows > 0 {
			p.log.Warn(fmt.Sprintf("pending deletion: %s; if they are really gone, run `tapdeck tap` with --accept-deletions", show.Plural(s.PendingDeletions.Rows, "row")), "stream", s.Name)
		}
	}
	// A reader that leaves once it has everything has lost nothing.
	if err != nil && errors.Is(context.Cause(ctx), tap.ErrClosed) {
		return tap.ErrClosed
	}
	return err
}
