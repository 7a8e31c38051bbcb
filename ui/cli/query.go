package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage"
	"tapdeck/ui/internal/export"
	"tapdeck/ui/internal/rolling"
)

// output is the flags that say where a result goes, and how.
type output struct {
	format, path string
	keepFormulas bool
}

func (o *output) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", "", "`format`: "+english.WordSeries(export.Names(), "or")+" (default: by --output's extension, or "+export.Default.Name+")")
	flags.StringVar(&o.path, "output", "", "write to this `file`, which appears only when it is complete")
	flags.BoolVar(&o.keepFormulas, "keep-formulas", false, "in CSV, do not put ' before text that a spreadsheet would run")
	offer(cmd, "format", export.Names()...)
}

func (p *program) queryCommand() *cobra.Command {
	var to output
	cmd := &cobra.Command{
		Use:     "query SQL",
		Short:   "Run read-only SQL on the file, even during a sync",
		Example: `  tapdeck query "SELECT * FROM marketo_leads" --output leads.parquet`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.answer(cmd.Context(), args[0], to, func(rows storage.Rows) storage.Rows { return rows })
		},
	}
	to.addFlags(cmd)
	return cmd
}

func (p *program) rollingCommand() *cobra.Command {
	var to output
	var window int
	var every, period string
	cmd := &cobra.Command{
		Use:   "rolling SQL (--window N | --every D --period D)",
		Short: "Find the rolling min and max of a query's last column",
		Long: `Find the rolling min and max of a query's last column. Nulls are skipped.

With --window, each row gains those of the last N rows. With --every and --period, the
first column is the time, in order, and there is one row for each window of time.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch byRows := cmd.Flags().Changed("window"); {
			case byRows == (every != "" || period != "") || (every == "") != (period == ""):
				return usagef("give either --window, or both --every and --period")
			case byRows && (window < 1 || window > rolling.MaxWindow):
				return usagef("--window is from 1 to %d rows", rolling.MaxWindow)
			case byRows:
				return p.answer(cmd.Context(), args[0], to, func(rows storage.Rows) storage.Rows { return rolling.OverRows(rows, window) })
			}
			step, everyErr := lengthOf("--every", every)
			length, periodErr := lengthOf("--period", period)
			if err := cmp.Or(everyErr, periodErr); err != nil {
				return err
			}
			return p.answer(cmd.Context(), args[0], to, func(rows storage.Rows) storage.Rows { return rolling.OverTime(rows, step, length) })
		},
	}
	to.addFlags(cmd)
	cmd.Flags().IntVar(&window, "window", 0, "`number` of rows in a window")
	_ = cmd.Flags().SetAnnotation("window", forTime, []string{"it counts rows, so for a window of time use --every and --period, as in --every 1d --period 7d"})
	cmd.Flags().StringVar(&every, "every", "", "`time` from one window's start to the next, such as 1h")
	cmd.Flags().StringVar(&period, "period", "", "`time` that a window lasts, such as 5d")
	return cmd
}

// shieldComments keeps SQL that starts with a comment from being read as a flag, whose name has no space.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \n") && strings.Contains(arg, "\n") {
			arg = " " + arg
		}
		shielded[i] = arg
	}
	return shielded
}

func lengthOf(flag, text string) (time.Duration, error) {
	length, err := parse.Duration(text)
	if err != nil {
		return 0, usagef("%s %v", flag, err)
	}
	if length <= 0 || length%time.Millisecond != 0 {
		return 0, usagef("%s must be whole milliseconds, and more than none", flag)
	}
	return length, nil
}

// answer runs a query and writes what shape makes of its rows.
func (p *program) answer(ctx context.Context, query string, to output, shape func(storage.Rows) storage.Rows) error {
	format := cmp.Or(export.FormatOf(to.path), export.Default)
	if to.format != "" {
		if format = export.Named(to.format); format == nil {
			return usagef("--format %.40q is unknown; %s", to.format, parse.Suggest(to.format, export.Names()))
		}
	}
	options := export.Options{Format: format, KeepFormulas: to.keepFormulas}
	toStdout := to.path == "" || to.path == "-" || to.path == "/dev/stdout"
	if options.Terminal = toStdout && isTerminal(p.Out); options.Terminal && !format.ForTerminal {
		return usagef("%s is not for a terminal; name a file with --output", strings.ToUpper(format.Name[:1])+format.Name[1:])
	}
	if to.format == "" && export.FormatOf(to.path) == nil && filepath.Ext(to.path) != "" {
		return usagef("the name %s does not say which format to write; add --format, one of %s", to.path, strings.Join(export.Names(), ", "))
	}
	path, err := p.databasePath()
	if err != nil {
		return err
	}
	began := false
	err = storage.Read(ctx, path, query, func(result *storage.Result) (err error) {
		began = true
		warnings := p.caveats(result)
		// On a terminal the rows would push warnings out of sight; a pipe may close before the rows end.
		if options.Terminal {
			defer p.warn(warnings)
		} else {
			p.warn(warnings)
		}
		if toStdout {
			_, err = export.Write(p.Out, shape(result), options)
		} else {
			_, err = export.ToFile(to.path, path, shape(result), options)
		}
		return err
	})
	err = missingTable(ctx, path, err)
	if _, mistaken := errors.AsType[*storage.QueryError](err); mistaken || errors.Is(err, export.ErrOwnFile) || (err != nil && !began) {
		return fileError(err)
	}
	return err
}
