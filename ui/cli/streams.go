package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/storage"
	"tapdeck/sync"
)

type streamsOptions struct {
	offline bool
}

func newStreamsCommand(p *program) *cobra.Command {
	var o streamsOptions
	cmd := &cobra.Command{
		Use:   "streams [stream]...",
		Short: "List the streams and their fields",
		Long: `List the streams, their fields as the API spells them, and their columns in the same order.
A * marks the streams that the config selects.

For those, or for the streams that you name, the account is asked for its own fields too.`,
		ValidArgsFunction: p.completeStreams,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runStreams(cmd.Context(), p, o, args)
		},
	}
	cmd.Flags().BoolVar(&o.offline, "offline", false, "make no request, and list only the fields that every account has")
	return cmd
}

func runStreams(ctx context.Context, p *program, o streamsOptions, names []string) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	if err := narrow(cfg, names); err != nil {
		return err
	}
	columnNames := storage.OpenColumnNames(cfg.Database)
	defer columnNames.Close()
	for _, s := range cfg.Sources {
		source, w := openAside(cfg, s, p.Clock, p.log)
		var unreachable error
		for _, d := range sync.Describe(ctx, source, s.Settings.Streams, w, func(d sync.Described) bool { return d.Selected && !o.offline }) {
			if d.Selected || len(names) == 0 {
				_, _ = fmt.Fprint(p.Out, streamText(columnNames, s.Name, d, len(names) == 0))
			}
			unreachable = cmp.Or(unreachable, d.Err)
		}
		if unreachable != nil {
			w.Log().Warn("some streams show only their usual fields: " + unreachable.Error())
		}
	}
	return ctx.Err()
}

func streamText(columnNames storage.ColumnNames, source string, d sync.Described, marked bool) string {
	const indent, width = "    ", 76
	fields := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		fields[i] = c.Name + ":" + string(c.Type)
		if slices.Contains(d.Key, c.Name) {
			fields[i] += "(key)"
		}
	}
	mark := " "
	if d.Selected && marked {
		mark = "*"
	}
	text := fmt.Sprintf("%s %s_%s (%s)\n", mark, source, show.Clean(d.Name), d.Kind)
	var columns string
	if len(fields) > 0 {
		columns = "Columns in SQL: " + strings.Join(columnNames.Of(source+"_"+d.Name, d.Columns), " ")
	}
	for _, paragraph := range []string{d.Doc, strings.Join(fields, " "), columns} {
		if paragraph != "" {
			text += indent + strings.ReplaceAll(ansi.Wordwrap(show.Clean(paragraph), width, ""), "\n", "\n"+indent) + "\n"
		}
	}
	return text
}
