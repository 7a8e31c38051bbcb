package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/sources/config"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

// output is the flags that say where a result goes, and how.
type output struct {
	format, path string
	keepFormulas bool
	typed        bool
}

func (o *output) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", "", "`format`: "+english.WordSeries(export.Names(), "or")+" (default: by --output's extension, or "+export.Default.Name+")")
	flags.StringVar(&o.path, "output", "", "write to this `file`, which appears only when it is complete")
	flags.BoolVar(&o.keepFormulas, "keep-formulas", false, "in CSV, do not put ' before text that a spreadsheet would run")
	flags.BoolVar(&o.typed, "typed", false, "in Parquet, write timestamps, dates and booleans as such, not as text and integers")
	offer(cmd, "format", export.Names()...)
}

func (o output) toStdout() bool { return o.path == "" || o.path == "-" || o.path == "/dev/stdout" }

// exportOptions checks the flags against each other.
func (p *program) exportOptions(to output) (options export.Options, err error) {
	format := cmp.Or(export.FormatOf(to.path), export.Default)
	if to.format != "" {
		format = export.Named(to.format)
		if format == nil {
			return options, usagef("--format %.40q is unknown; %s", to.format, parse.Suggest(to.format, export.Names()))
		}
	}
	options = export.Options{Format: format, KeepFormulas: to.keepFormulas, Typed: to.typed, Warn: func(warning string) { p.log.Warn(warning) }}
	options.Terminal = to.toStdout() && isTerminal(p.Out)
	if options.Terminal && !format.ForTerminal {
		return options, usagef("%s is not for a terminal; name a file with --output", strings.ToUpper(format.Name[:1])+format.Name[1:])
	}
	if to.format == "" && export.FormatOf(to.path) == nil && filepath.Ext(to.path) != "" {
		return options, usagef("the name %s does not say which format to write; add --format, one of %s", to.path, strings.Join(export.Names(), ", "))
	}
	return options, nil
}

// inputs are what no output of this run may replace. The config counts even where --db makes it needless.
func (p *program) inputs(database string) query.Inputs {
	path, _ := config.Find(p.configFlag)
	in := query.Inputs{Databases: []string{database}, Config: path, Others: append(config.FilesOf(path), p.sqlFile)}
	if configured, _ := config.DatabaseOf(path); configured != "" {
		in.Databases = append(in.Databases, configured)
	}
	if stdin, isFile := fileOf(p.In); isFile {
		in.Others = append(in.Others, stdin.Name())
	}
	return in
}

func unshaped(rows query.Rows) query.Rows { return rows }

// answer runs the user's query and writes what shape makes of its rows.
func (p *program) answer(ctx context.Context, sql string, to output, shape func(query.Rows) query.Rows) error {
	if _, err := p.exportOptions(to); err != nil {
		return err
	}
	path, err := p.databasePath()
	if err == nil {
		_, err = p.write(ctx, path, sql, to, shape, p.caveats)
	}
	return err
}

func (p *program) write(ctx context.Context, path, sql string, to output, shape func(query.Rows) query.Rows, caveats func(*query.Result) []string) (rows int64, err error) {
	options, err := p.exportOptions(to)
	if err != nil {
		return 0, err
	}
	began := false
	err = p.read(ctx, path, sql, func(result *query.Result) (err error) {
		began, options.Result = true, result
		warnings := caveats(result)
		// On a terminal the rows would push warnings out of sight; a pipe may close before the rows end.
		if options.Terminal {
			defer p.warn(warnings)
		} else {
			p.warn(warnings)
		}
		if to.toStdout() {
			rows, err = export.Write(p.Out, shape(result), options)
		} else {
			rows, err = export.ToFile(to.path, p.inputs(path), shape(result), options)
		}
		return err
	})
	if _, mistaken := errors.AsType[*query.Error](err); mistaken || errors.Is(err, query.ErrInput) || (err != nil && !began) {
		return 0, fileError(err)
	}
	return rows, err
}
