package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync"
)

func (p *program) streamsCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "streams [stream]...",
		Short: "List the streams and their fields",
		Long: `List the streams, their fields as the API spells them, and their columns in the same order.
A * marks the streams that the config selects.

For those, or for the streams that you name, the account is asked for its own fields too.`,
		ValidArgsFunction: p.completeStreams,
		RunE: func(cmd *cobra.Command, names []string) error {
			cfg, err := p.loadConfig()
			if err != nil {
				return err
			}
			if err := narrow(cfg, names); err != nil {
				return err
			}
			for _, s := range cfg.Sources {
				source, w := p.openAside(cfg, s)
				var unreachable error
				for _, d := range sync.Describe(cmd.Context(), source, s.Settings.Streams, w, func(d sync.Described) bool { return d.Selected && !offline }) {
					if d.Selected || len(names) == 0 {
						_, _ = fmt.Fprint(p.Out, streamText(cfg.Database, s.Name, d, len(names) == 0))
					}
					unreachable = cmp.Or(unreachable, d.Err)
				}
				if unreachable != nil {
					w.Log().Warn("some streams show only their usual fields: " + unreachable.Error())
				}
			}
			return cmd.Context().Err()
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "make no request, and list only the fields that every account has")
	return cmd
}

func streamText(database, source string, d sync.Described, marked bool) string {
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
		columns = "Columns in SQL: " + strings.Join(storage.ColumnNames(database, source+"_"+d.Name, d.Columns), " ")
	}
	for _, paragraph := range []string{d.Doc, strings.Join(fields, " "), columns} {
		if paragraph != "" {
			text += indent + strings.ReplaceAll(ansi.Wordwrap(show.Clean(paragraph), width, ""), "\n", "\n"+indent) + "\n"
		}
	}
	return text
}

func (p *program) completeStreams(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, err := p.loadConfig(); err == nil {
		for _, s := range cfg.Sources {
			for _, stream := range s.Open(sources.Env{}).Streams {
				names = append(names, s.Name+"_"+stream.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func offer(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
