package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tapdeck/internal/config"
	"tapdeck/internal/tap"
	"tapdeck/sources/singer"
	"tapdeck/sync"
)

func (p *program) tapCommand() *cobra.Command {
	var discover bool
	var catalogPath, statePath string
	cmd := &cobra.Command{
		Use:     "tap",
		Short:   "Act as a Singer tap: write messages to stdout, with no database",
		Example: "  tapdeck tap --config tapdeck.yaml --state state.json | target-jsonl > next-state.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := p.loadConfig()
			if err != nil {
				return err
			}
			if cfg.Database = ""; discover {
				return p.discover(cmd.Context(), cfg)
			}
			var state tap.State
			if statePath != "" {
				if state, err = tap.LoadState(statePath); err != nil {
					return usagef("cannot read --state %s: %v", statePath, err)
				}
			}
			fields, err := applyCatalog(cfg, catalogPath)
			if err != nil {
				return err
			}
			return p.runTap(cmd.Context(), cfg, state, fields)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&discover, "discover", false, "print the catalog")
	flags.StringVar(&catalogPath, "catalog", "", "catalog `file` that selects streams and fields (default: the config's streams)")
	flags.StringVar(&catalogPath, "properties", "", "the older name of --catalog")
	flags.StringVar(&statePath, "state", "", "state `file` to resume from")
	return cmd
}

func (p *program) discover(ctx context.Context, cfg *config.Config) error {
	var catalog struct {
		Streams []tap.Entry `json:"streams"`
	}
	for _, s := range cfg.Sources {
		source, w := p.openAside(cfg, s)
		for _, d := range sync.Describe(ctx, source, s.Settings.Streams, w, func(sync.Described) bool { return true }) {
			switch {
			case d.Err == nil:
				catalog.Streams = append(catalog.Streams, tap.NewEntry(s.Name, d))
			case d.Selected:
				return fmt.Errorf("%s_%s: %w", s.Name, d.Name, d.Err)
			default:
				w.Log().Warn(fmt.Sprintf("%s is left out of the catalog: %v", d.Name, d.Err))
			}
		}
	}
	encoder := json.NewEncoder(p.Out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(catalog)
}

// applyCatalog replaces the config's streams by the catalog's, and returns the fields of those that it narrows.
func applyCatalog(cfg *config.Config, path string) (fields map[string]map[string]bool, err error) {
	if path == "" {
		return nil, nil
	}
	catalog, err := singer.LoadCatalog(path)
	if err != nil {
		return nil, usagef("cannot read --catalog %s: %v", path, err)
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

func (p *program) runTap(ctx context.Context, cfg *config.Config, state tap.State, fields map[string]map[string]bool) error {
	if len(cfg.Sources) == 0 {
		p.log.Warn("the catalog selects no stream")
	}
	ctx, out, stop := tap.Watch(ctx, p.Out)
	defer stop()
	sink := tap.NewSink(out, state, fields)
	engine, err := sync.New(sink, engineSources(cfg), sync.Options{Clock: p.Clock, Log: p.log, SpoolDir: os.TempDir(), InOrder: true})
	if err != nil {
		return usagef("cannot resume from --state: %v", cmp.Or(errors.Unwrap(err), err))
	}
	err = engine.Run(ctx)
	// A reader that leaves once it has everything has lost nothing.
	if err = errors.Join(err, sink.Finish()); err != nil && errors.Is(context.Cause(ctx), tap.ErrClosed) {
		return tap.ErrClosed
	}
	return err
}
