package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"tapdeck/internal/parse"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

// outputFlags say where a result goes, and how.
type outputFlags struct {
	format, path string
	keepFormulas bool
	bom          bool
}

func (f *outputFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "", "`format`: "+english.WordSeries(export.Names(), "or")+" (default: by --output's extension, or "+export.Default.Name+")")
	flags.StringVar(&f.path, "output", "", "write to this `file`, which appears only when it is complete")
	flags.BoolVar(&f.keepFormulas, "keep-formulas", false, "in CSV, do not put ' before text that a spreadsheet would run")
	flags.BoolVar(&f.bom, "bom", false, "in CSV, start with the byte order mark that Excel needs to show accents")
	offer(cmd, "format", export.Names()...)
}

// exportOptions checks the flags against each other.
func (f *outputFlags) exportOptions(out io.Writer) (options export.Options, err error) {
	format := cmp.Or(export.FormatOf(f.path), export.Default)
	if f.format != "" {
		format = export.Named(f.format)
		if format == nil {
			return options, usagef("--format %.40q is unknown; %s", f.format, parse.Suggest(f.format, export.Names()))
		}
	}
	options = export.Options{Format: format, KeepFormulas: f.keepFormulas, BOM: f.bom}
	if f.bom && format != export.CSV {
		return options, usagef("--bom is only for CSV; add --format csv, or leave it out")
	}
	options.Terminal = isStdout(f.path) && isTerminal(out)
	options.ToKeep = isFile(out)
	if options.Terminal && !format.ForTerminal {
		return options, usagef("%s is not for a terminal; name a file with --output", strings.ToUpper(format.Name[:1])+format.Name[1:])
	}
	if f.format == "" && export.FormatOf(f.path) == nil && filepath.Ext(f.path) != "" {
		return options, usagef("the name %s does not say which format to write; add --format, one of %s", f.path, strings.Join(export.Names(), ", "))
	}
	return options, nil
}

// isFile is true where the shell has redirected the output to a file.
func isFile(out io.Writer) bool {
	file, ok := fileOf(out)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func isStdout(path string) bool { return path == "" || path == "-" || path == "/dev/stdout" }

// resultWriter runs a query on one file, and writes its rows where the flags say.
type resultWriter struct {
	out            io.Writer
	log            *slog.Logger
	database, path string
	options        export.Options
	inputs         query.Inputs
}

// newResultWriter will not replace the file, the config or any of the other inputs.
func newResultWriter(p *program, to outputFlags, database string, otherInputs ...string) (resultWriter, error) {
	options, err := to.exportOptions(p.Out)
	options.Warn = func(warning string) { p.log.Warn(warning) }
	return resultWriter{out: p.Out, log: p.log, database: database, path: to.path, options: options, inputs: p.inputs(database, otherInputs...)}, err
}

// checkPath lets a command fail before it spends any quota.
func (w resultWriter) checkPath() error {
	if isStdout(w.path) {
		return nil
	}
	if err := export.Writable(w.path, w.inputs); err != nil {
		return usageError{err}
	}
	return nil
}

// shaper makes the rows to write out of those of a result.
type shaper func(*query.Result) query.Rows

func unshaped(result *query.Result) query.Rows { return result }

func (w resultWriter) write(ctx context.Context, request query.Request, shape shaper, caveats func(*query.Result) []string) (rows int64, err error) {
	began := false
	err = query.Read(ctx, w.database, request, func(result *query.Result) (err error) {
		began = true
		warnings := caveats(result)
		if result.Note != "" {
			w.log.Info(result.Note)
		}
		rows, err = w.writeRows(shape(result), result, warnings)
		return err
	})
	err = missingTable(ctx, w.database, err)
	if _, mistaken := errors.AsType[*query.Error](err); mistaken || errors.Is(err, query.ErrInput) || (err != nil && !began) {
		return 0, fileError(err)
	}
	return rows, err
}

// writeRows takes the query that the rows are made from, if there is one.
func (w resultWriter) writeRows(rows query.Rows, from *query.Result, warnings []string) (int64, error) {
	options := w.options
	options.Result = from
	// On a terminal the rows would push warnings out of sight; a pipe may close before the rows end.
	if options.Terminal {
		defer warn(w.log, warnings)
	} else {
		warn(w.log, warnings)
	}
	if isStdout(w.path) {
		return export.Write(w.out, rows, options)
	}
	return export.ToFile(w.path, w.inputs, rows, options)
}

// writeResult runs the user's query, and writes what shape makes of its rows.
func writeResult(ctx context.Context, p *program, request query.Request, sqlFile string, to outputFlags, shape shaper) error {
	database, err := p.databasePath()
	if err != nil {
		return err
	}
	w, err := newResultWriter(p, to, database, sqlFile)
	if err != nil {
		return err
	}
	if request.Zone, err = p.zoneFor(database); err != nil {
		return fileError(err)
	}
	_, err = w.write(ctx, request, shape, func(result *query.Result) []string { return resultCaveats(result, p.Clock.Now()) })
	return err
}
